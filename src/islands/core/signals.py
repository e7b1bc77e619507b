"""Turns INT, TERM and USR1 into a request to stop. Repeats change nothing: Slurm sends TERM several times."""

import contextlib
import signal
import threading
from collections.abc import Iterator

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)

_received: list[int] = []


def stop_requested() -> bool:
    return bool(_received)


def _note(number: int, _: object) -> None:
    _received.append(number)


def listen() -> None:
    """For the rest of this process."""
    for number in STOP_SIGNALS:
        signal.signal(number, _note)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


@contextlib.contextmanager
def listening() -> Iterator[None]:
    """For one run. Only the main thread can handle signals."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGUSR1) is _note:
        yield
        return
    earlier = {number: signal.signal(number, _note) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        _received.clear()


@contextlib.contextmanager
def held_back() -> Iterator[None]:
    """A process started in here receives no stop signal until it calls `listen`."""
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
