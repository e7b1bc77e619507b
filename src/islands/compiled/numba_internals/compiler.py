"""How Numba compiles our own functions."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from numba.core.compiler_lock import global_compiler_lock

from islands.compiled.numba_internals.entries import Kernel


def reference_counting(enabled: bool) -> dict[str, Any]:
    """The option of `numba.njit` that turns the reference counts of arrays on or off."""
    return {"_nrt": enabled}


def without_c_wrapper() -> dict[str, Any]:
    """The option of `numba.njit` that spares compiling an entry for C, which nothing calls."""
    return {"no_cfunc_wrapper": True}


_subroutines: defaultdict[Hashable, dict] = defaultdict(dict)


def share_subroutines_within(group: Hashable, function: Kernel) -> None:
    """Makes a function share Numba's own subroutines, such as `x ** 2`, with its group alone.

    Numba compiles each once, with its first caller's rules for rounding, and gives that to all.
    """
    context = function.targetctx
    compile_as_usual = function.compile

    def compile_in_group(signature: Any) -> Any:
        with global_compiler_lock:
            usual = context.cached_internal_func
            context.cached_internal_func = _subroutines[group]
            try:
                return compile_as_usual(signature)
            finally:
                context.cached_internal_func = usual

    function.compile = compile_in_group
