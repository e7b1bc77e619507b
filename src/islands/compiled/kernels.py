"""The two kinds of compiled function: kernels, and the helpers that they inline.

Each compiles on first use, and a kernel does so once for all the processes that share a disk.
"""

from collections.abc import Callable
from functools import partial

from numba.extending import register_jitable

from islands.compiled.numba_internals.cache import cache_on_disk, separate_cache
from islands.compiled.numba_internals.compiler import jit
from islands.compiled.numba_internals.entries import (
    Kernel,
    Pointer,
    c_function,
    compile_for,
    compile_for_types,
)

__all__ = [
    "Kernel",
    "Pointer",
    "c_function",
    "compile_for",
    "compile_for_types",
    "either_way",
    "helper",
    "kernel",
    "separate_cache",
]

# LLVM's flags that let it fuse a multiplication with an addition, regroup sums, and ignore the sign
# of zero. Unlike the whole of `fastmath`, they leave NaN and infinity as they are.
_REORDERING = {"contract", "reassoc", "nsz"}


def kernel(
    function: Callable | None = None, /, *, reorder: bool = False, borrows: bool = False
) -> Kernel:
    """Compiles a function like `numba.njit`, with a disk cache. It runs without the GIL.

    Args:
        function: Left out when there are options, as in `@kernel(reorder=True)`.
        reorder: Lets sums be regrouped, so that they vectorise.
        borrows: Skips Numba's atomic reference counts. Such a kernel uses only the arrays that it
            is given. It must not make an array, get one back from a call, or return one.
    """
    if function is None:
        return partial(kernel, reorder=reorder, borrows=borrows)
    compiled = _jit(function, reorder=reorder, borrows=borrows, inline=False)
    cache_on_disk(compiled)
    return compiled


def helper(function: Callable | None = None, /, *, reorder: bool = False) -> Kernel:
    """Compiles a few lines that kernels inline. A helper always `borrows`: see `kernel`."""
    if function is None:
        return partial(helper, reorder=reorder)
    return _jit(function, reorder=reorder, borrows=True, inline=True)


def either_way[F: Callable](function: F) -> F:
    """Leaves a function as it is for Python, and lets kernels inline it."""
    return register_jitable(forceinline=True)(function)


def _jit(function: Callable, *, reorder: bool, borrows: bool, inline: bool) -> Kernel:
    # Every option is stated. Numba takes one that is left out from the first caller, so rounding
    # would depend on the order in which kernels happened to compile.
    return jit(
        function,
        counts_references=not borrows,
        group=reorder,
        fastmath=_REORDERING if reorder else False,
        forceinline=inline,
        error_model="numpy",  # a division by zero gives infinity, and needs no check
        nogil=True,
    )
