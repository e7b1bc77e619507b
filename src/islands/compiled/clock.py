"""How long this process has spent on compiling kernels, waiting for them and loading them."""

import contextlib
import time
from collections.abc import Callable, Iterator

_finished_seconds = 0.0
_began_at: float | None = None
_listeners: list[Callable[[], None]] = []


def compile_seconds() -> float:
    """So far, with any that is under way."""
    began_at = _began_at
    return _finished_seconds + (0 if began_at is None else time.monotonic() - began_at)


@contextlib.contextmanager
def timing() -> Iterator[None]:
    """Counts the block as compiling. One that begins within another adds nothing."""
    global _began_at, _finished_seconds
    if _began_at is not None:
        yield
        return
    _began_at = time.monotonic()
    try:
        yield
    finally:
        _finished_seconds, _began_at = compile_seconds(), None


@contextlib.contextmanager
def announcing(announce: Callable[[], None]) -> Iterator[None]:
    """Calls it once, as soon as a kernel turns out not to be in the cache."""
    _listeners.append(announce)
    try:
        yield
    finally:
        _listeners.clear()


def note_cache_miss() -> None:
    while _listeners:
        _listeners.pop()()
