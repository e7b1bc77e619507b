"""Threads that speak and act while the main one is stuck.

They are kernels that call the C library, because a kernel needs no GIL. A user's compiled fitness
holds the GIL, and so does MPI while it starts.
"""

import contextlib
import os
import select
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types

from islands.arrays import Array
from islands.compiled.kernels import Kernel, c_function, compile_for, helper, kernel
from islands.errors import EXIT_RESUMABLE
from islands.system import signals
from islands.system.signals import OVERDUE, SHIELDED
from islands.system.threads import on_main_thread

# After INT or TERM, the generation has a while to end by itself. Then an exception is raised in
# the fitness, and if that has no effect either, the process exits.
_RAISE_AFTER_MS = 3000
_EXIT_AFTER_MS = 8000
_TICK_MS = 250
_STOPPING = f"Stopping. The work under way has up to {_RAISE_AFTER_MS // 1000} s to end."
_EXITING = "The fitness does not give way. Ending now; any file holds its last save."

_CLEAN_UP_MS = 1000  # for an orphaned worker to remove its files, if its Python still runs
_MOST_EARLY_SIGNALS = 9  # repeats add nothing, and must not fill the pipe
_QUIT = 0  # the byte that ends a thread. No signal has this number.

# The C library. Kernels take plain numbers, and pass pointers as `uintp`.
_read = c_function("read", types.intp(types.intc, types.uintp, types.uintp))
_write = c_function("write", types.intp(types.intc, types.uintp, types.uintp))
_poll = c_function("poll", types.intc(types.uintp, types.ulong, types.intc))
_kill = c_function("kill", types.intc(types.intc, types.intc))
_pthread_kill = c_function("pthread_kill", types.intc(types.uintp, types.intc))
_exit = c_function("_exit", types.void(types.intc))
_POLLFD = np.dtype([("fd", np.intc), ("events", np.short), ("revents", np.short)])
_FOR_EVER = -1
_STDERR = 2
_SIGINT = int(signal.SIGINT)
_SIGTERM = int(signal.SIGTERM)
_SIGUSR1 = int(signal.SIGUSR1)
_SIGKILL = int(signal.SIGKILL)

_is_watched = False


@contextlib.contextmanager
def watching(is_on_duty: bool) -> Iterator[None]:
    """Announces INT and TERM at once, and sees that they end the run.

    USR1, a scheduler's early warning, waits for as long as the generation takes.

    Args:
        is_on_duty: Whether this worker is the one that watches for all. Where calls are nested,
            as in a sweep, the outermost decides.
    """
    global _is_watched
    if _is_watched or not on_main_thread():
        yield
        return
    if not is_on_duty:  # to sleep while that compiles, where MPI's start would spin
        compile_for(_watch, _poll_request(0), 0, *_watch_arguments())
    _is_watched = True
    try:
        with _watching_signals() if is_on_duty else contextlib.nullcontext():
            yield
    finally:
        _is_watched = False


def saying_if_slow(text: str, seconds: float) -> contextlib.AbstractContextManager[Any]:
    """Prints the text if the context lasts that long."""
    return _running(_say_later, _as_line(text), int(1000 * seconds))


def end_group_after(descriptor: int) -> None:
    """Kills this process and its group soon after the other end of the descriptor closes."""
    _start(_end_group, _poll_request(descriptor))


@contextlib.contextmanager
def _watching_signals() -> Iterator[None]:
    """Python writes each signal's number to its wake-up descriptor, which `_watch` then reads."""
    users_pipe = signal.set_wakeup_fd(-1)
    try:
        with _running(_watch, users_pipe, *_watch_arguments()) as pipe:
            signal.set_wakeup_fd(pipe, warn_on_full_buffer=False)
            came_while_starting = signals.received()[:_MOST_EARLY_SIGNALS]
            os.write(pipe, bytes(came_while_starting))
            try:
                yield
            finally:
                signal.set_wakeup_fd(-1)  # before the pipe closes
    finally:
        signal.set_wakeup_fd(users_pipe)


def _watch_arguments() -> tuple:
    flags = np.frombuffer(signals.flags, np.uint8)
    main_thread = np.uintp(threading.get_ident())
    may_exit = not is_interactive()
    return flags, main_thread, may_exit, _as_line(_STOPPING), _as_line(_EXITING)


def is_interactive() -> bool:
    """A notebook or a prompt holds more than this run, so its process is never ended."""
    return hasattr(sys, "ps1") or bool(sys.flags.interactive) or "ipykernel" in sys.modules


@contextlib.contextmanager
def _running(target: Kernel, *arguments: Any) -> Iterator[int]:
    """Runs a kernel in a thread, and yields a pipe to it. The kernel must return on `_QUIT`."""
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    thread = _start(target, _poll_request(read_end), *arguments)
    try:
        yield write_end
    finally:
        with signals.shielded():
            os.write(write_end, bytes([_QUIT]))
            thread.join()
            os.close(read_end)
            os.close(write_end)
            signals.flags[OVERDUE] = False


def _start(target: Kernel, *arguments: Any) -> threading.Thread:
    # Compiling needs the GIL, so it cannot be left to the thread. Each kernel here is always given
    # the same types, and working them out again would cost more than starting the thread.
    if not target.signatures:
        compile_for(target, *arguments)
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    with signals.held_back():  # so that a signal always wakes the main thread
        thread.start()
    return thread


def _as_line(text: str) -> Array:
    return np.frombuffer(f"{text}\n".encode(), np.uint8)


def _poll_request(descriptor: int) -> Array:
    return np.array([(descriptor, select.POLLIN, 0)], _POLLFD)


@helper
def _wait_for(request: Array, milliseconds: int) -> int:
    """Positive if the descriptor can be read, 0 if the time ran out, and negative on an error."""
    return _poll(request.ctypes.data, 1, milliseconds)


@helper
def _say(line: Array) -> None:
    _write(_STDERR, line.ctypes.data, line.size)


@kernel
def _watch(
    pipe: Array,
    users_pipe: int,
    flags: Array,
    main_thread: int,
    may_exit: bool,
    stopping_notice: Array,
    exiting_notice: Array,
) -> None:
    """Sleeps until INT or TERM comes, and then counts the time until it is told to quit.

    Time in shielded work, such as a save, does not count.
    """
    byte = np.zeros(1, np.uint8)
    urgent_signal = 0
    waited_ms = 0
    while True:
        if _wait_for(pipe, _TICK_MS if urgent_signal else _FOR_EVER) > 0:
            _read(pipe[0].fd, byte.ctypes.data, 1)
            number = byte[0]
            if number == _QUIT:
                return
            if number in (_SIGINT, _SIGTERM):
                if not urgent_signal:
                    urgent_signal = number
                    _say(stopping_notice)
            elif number != _SIGUSR1:
                _write(users_pipe, byte.ctypes.data, 1)  # asyncio hears of its signals in this way
        elif urgent_signal and not flags[SHIELDED]:
            waited_ms += _TICK_MS
            if waited_ms >= _EXIT_AFTER_MS and may_exit:
                _say(exiting_notice)
                _exit(EXIT_RESUMABLE)
            if waited_ms >= _RAISE_AFTER_MS:
                flags[OVERDUE] = 1
                _pthread_kill(main_thread, urgent_signal)  # this time its handler raises


@kernel
def _say_later(pipe: Array, line: Array, milliseconds: int) -> None:
    """Prints the line, unless it is told to quit first."""
    if _wait_for(pipe, milliseconds) == 0:
        _say(line)


@kernel
def _end_group(connection: Array) -> None:
    """Waits for the connection to close, and then kills this process's group."""
    while _wait_for(connection, _FOR_EVER) <= 0:
        pass
    _poll(0, 0, _CLEAN_UP_MS)  # with no descriptors, it only sleeps
    _kill(0, _SIGKILL)
