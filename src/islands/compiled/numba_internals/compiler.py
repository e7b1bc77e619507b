"""How Numba compiles our own functions: as usual, but with none of its work done twice.

Numba optimises each function three times and turns it into machine code, with an entry for Python,
and then does all that again within every function that calls it. Here, one that is only called by
others stops at LLVM's intermediate form. The outermost is optimised once, with all that it calls.
"""

import contextlib
import gc
import inspect
from annotationlib import Format
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property, partial
from typing import Any

from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from islands.compiled import clock
from islands.compiled.numba_internals.entries import Kernel

_subroutines: defaultdict[Hashable, dict] = defaultdict(dict)


def jit(function: Callable, counts_references: bool, group: Hashable, **options: Any) -> Kernel:
    """Like `numba.njit`.

    Args:
        function: What is compiled.
        counts_references: Of arrays. Without that, it can neither make nor return one.
        group: It shares Numba's own subroutines, such as `x ** 2`, with this group alone. Numba
            compiles each once, with its first caller's rules for rounding, and gives that to all.
        options: Those of `numba.njit`.
    """
    ours = {"nopython": True, "_nrt": counts_references, "no_cfunc_wrapper": True}
    return _Outer(function, group, options | ours)


class _Dispatcher(CPUDispatcher):
    def __init__(self, function: Callable, group: Hashable, options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options)
        self.group = group

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock, clock.timing(), _compiling_our_way(self.targetctx, self.group):
            return super().compile(sig)


class _Inner(_Dispatcher):
    """What compiled code calls."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile it again for each constant, and for each width of an `int`."""
        signature = inspect.signature(self.py_func, annotation_format=Format.STRING)
        plain = [types.unliteral(each) for each in args]
        annotations = [each.annotation for each in signature.parameters.values()]
        for place, own in enumerate(plain):
            if annotations[place] == "int" and own in types.signed_domain:
                plain[place] = types.intp
        return super().get_call_template(plain, kws)


class _Outer(_Dispatcher):
    """What Python calls. Compiled code that names it gets a twin without an entry for Python."""

    @cached_property
    def _numba_type_(self) -> types.Dispatcher:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        self.twin = _Inner(self.py_func, self.group, options)  # the type does not keep it
        return types.Dispatcher(self.twin)


@contextlib.contextmanager
def _compiling_our_way(context: Any, group: Hashable) -> Iterator[None]:
    rtsys.initialize(context)  # the runtime needs its machine code, though nobody asks for it
    codegen = context.codegen()
    with (
        _without_collecting(),
        replaced(context, "cached_internal_func", _subroutines[group]),
        replaced(codegen, "_library_class", _LazyLibrary),
        replaced(codegen, "set_env", partial(_set_environment, codegen)),
    ):
        yield


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """The compiler makes a great many objects that last, which each collection would look at."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    usual = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, usual)


def _set_environment(codegen: Any, name: str, environment: object) -> None:
    """A function without machine code has no place for it. Ours use no Python objects anyway."""
    if codegen._engine.is_symbol_defined(name):
        type(codegen).set_env(codegen, name, environment)


class _LazyLibrary(JITCodeLibrary):
    """It is optimised and made into machine code only when the address of a function is wanted."""

    _has_machine_code = False

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        if self._object_caching_enabled and self._compiled_object:  # it comes from the disk
            self._make_machine_code()

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        if not self._has_machine_code:
            if all(function.name != name for function in self._final_module.functions):
                return 0
            super()._optimize_final_module()
            self._make_machine_code()
        return super().get_pointer_to_function(name)

    def _make_machine_code(self) -> None:
        self._has_machine_code = True
        super()._finalize_final_module()
