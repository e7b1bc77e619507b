"""The two kinds of compiled function: kernels, and the helpers that they inline.

Each compiles on first use, and a kernel does so once for all the processes that share a disk.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numba
from numba.extending import register_jitable

from islands.compiled.frozen import frozen_digest
from islands.compiled.numba_internals.cache import cache_on_disk, compile_ahead, separate_cache
from islands.compiled.numba_internals.compiler import jit
from islands.compiled.numba_internals.entries import (
    Kernel,
    Pointer,
    c_function,
    compile_for,
    compile_for_types,
    pointer_type,
)

__all__ = [
    "Kernel",
    "Pointer",
    "c_function",
    "compile_ahead",
    "compile_for",
    "compile_for_types",
    "either_way",
    "helper",
    "kernel",
    "kernel_around",
    "pointer_type",
    "separate_cache",
]

# LLVM's flags that let it fuse a multiplication with an addition, regroup sums, and ignore the sign
# of zero. Unlike the whole of `fastmath`, they leave NaN and infinity as they are.
_REORDERING = {"contract", "reassoc", "nsz"}
_FOLDER_DIGITS = 20  # of a digest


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


def kernel_around(closure: Callable, users_function: Kernel) -> Kernel:
    """Compiles a closure over a user's compiled function, and caches it beside that one's file.

    It has Numba's usual options, since the function inherits any that it leaves out.
    """
    compiled = numba.njit(closure, nogil=True)
    enclosed = [cell.cell_contents for cell in closure.__closure__ or ()]
    source = Path(users_function.py_func.__code__.co_filename)
    if source.is_file() and (digest := frozen_digest([closure.__qualname__, *enclosed])):
        with separate_cache(source.parent, digest[:_FOLDER_DIGITS]):
            cache_on_disk(compiled, digest)
    return compiled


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
