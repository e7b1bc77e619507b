"""Ways into compiled code that are quicker than Numba's usual call."""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils, types
from numba.experimental.function_type import FunctionModel
from numba.extending import NativeValue, register_model, unbox

Kernel = Any  # Numba's dispatcher: a function that compiles itself for the types that it is given


def compile_for(function: Kernel, *arguments: object) -> Callable:
    """Compiles or loads now what a call with these arguments would, and returns that code.

    It checks no types, which makes it quicker to call than `function`. So give it only arguments
    of the same types as these.
    """
    return compile_for_types(function, tuple(map(function.typeof_pyval, arguments)))


def compile_for_types(function: Kernel, argument_types: tuple) -> Callable:
    """Like `compile_for`, with Numba's types in place of the arguments."""
    return _overload(function, argument_types).entry_point


def _overload(function: Kernel, argument_types: tuple) -> Any:
    if argument_types not in function.overloads:
        function.compile(argument_types)
    return function.overloads[argument_types]


def c_function(name: str, signature: Any) -> Any:
    """A function of the C library, for kernels to call.

    It is linked by name. A `ctypes` function is linked by address, so its callers cannot be cached.
    """
    return types.ExternalFunction(name, signature)


class Pointer:
    """A kernel as an argument for another kernel.

    Its type is its signature alone, so the other kernel compiles once for all that share it.
    """

    def __init__(self, function: Kernel, argument_types: tuple) -> None:
        self._code = _overload(function, argument_types)
        self._address = self._code.library.get_pointer_to_function(self._code.fndesc.llvm_func_name)
        self._numba_type_ = _PointerType(self._code.signature)

    def __index__(self) -> int:
        return self._address


def pointer_type(returned: Any, argument_types: tuple) -> Any:
    """That of a `Pointer` to a kernel which need not be compiled yet."""
    return _PointerType(returned(*argument_types))


class _PointerType(types.FunctionType):
    """Numba's own type looks the address up in each call, which can outlast a generation."""


register_model(_PointerType)(FunctionModel)


@unbox(_PointerType)
def _unbox_pointer(own_type: _PointerType, pointer: Any, c: Any) -> NativeValue:
    native = cgutils.create_struct_proxy(own_type)(c.context, c.builder)
    native.jit_addr = c.builder.inttoptr(c.pyapi.number_as_ssize_t(pointer), cgutils.voidptr_t)
    return NativeValue(native._getvalue())
