"""A digest of all that Numba freezes into a user's compiled functions, as a key for their code.

Numba's own cache misses an edit to a helper or a constant in another file. A fingerprint for a
resume may miss one too. This must not, so it gives up on anything that it does not know.
"""

import builtins
import hashlib
import types
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from islands.compiled.numba_internals.cache import has_foreign_overloads
from islands.compiled.numba_internals.entries import Kernel

_PLAIN = (bool, int, float, complex, str, bytes, types.NoneType, np.number, np.bool_)
_LIBRARIES = ("builtins", "cmath", "math", "numba", "numpy", "random")
_MOST_ARRAY_BYTES = 10**6  # Numba links a larger one by its address, which no cache can keep


class _Unknown(Exception):
    pass


def frozen_digest(values: list[Any]) -> str | None:
    """Of compiled functions and constants. None if their code might depend on something else."""
    if has_foreign_overloads():
        return None
    try:
        parts = list(_parts_of(tuple(values), seen=[]))
    except _Unknown:
        return None
    surroundings = (np.__version__, vars(numba.config)["BOUNDSCHECK"])
    return hashlib.sha256(repr([parts, surroundings]).encode()).hexdigest()


def _parts_of(value: Any, seen: list[Kernel]) -> Iterator[object]:
    if is_jitted(value):
        yield from _parts_of_function(value, seen)
    elif type(value) is tuple:
        yield len(value)
        for item in value:
            yield from _parts_of(item, seen)
    elif isinstance(value, _PLAIN):
        yield type(value).__name__, value.tobytes() if isinstance(value, np.generic) else value
    elif _is_embedded(value):
        content = hashlib.sha256(value.tobytes()).digest()
        yield value.dtype.str, value.shape, value.strides, content
    elif isinstance(value, types.CodeType):
        yield value.co_code, value.co_exceptiontable, value.co_argcount, value.co_names
        yield from _parts_of(value.co_consts, seen)
    else:
        yield _name_in_a_library(value)


def _is_embedded(value: Any) -> bool:
    if type(value) is not np.ndarray or value.dtype.kind not in "biufc":
        return False
    return value.flags.forc and value.nbytes <= _MOST_ARRAY_BYTES


def _parts_of_function(compiled: Kernel, seen: list[Kernel]) -> Iterator[object]:
    if compiled in seen:
        yield seen.index(compiled)
        return
    seen.append(compiled)
    function = compiled.py_func
    names = _names_in(function.__code__)
    # One that is compiled already has frozen what its variables held then.
    if compiled.signatures or "objmode" in names:
        raise _Unknown
    yield function.__module__, repr(compiled.targetoptions), repr(compiled.locals)

    visible = vars(builtins) | function.__globals__
    used = tuple((name, visible[name]) for name in names if name in visible)
    enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _parts_of((function.__code__, function.__defaults__, enclosed, used), seen)


def _names_in(code: types.CodeType) -> list[str]:
    inner = [each for each in code.co_consts if isinstance(each, types.CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _name_in_a_library(value: Any) -> str:
    """Of a module, or of one of its functions or classes."""
    is_module = isinstance(value, types.ModuleType)
    home = value.__name__ if is_module else getattr(value, "__module__", None)
    name = "" if is_module else getattr(value, "__qualname__", None)
    if name is None or str(home).partition(".")[0] not in _LIBRARIES:
        raise _Unknown
    return f"{home}.{name}"
