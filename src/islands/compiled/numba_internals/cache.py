"""The cache of compiled code on disk."""

import contextlib
import itertools
import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numba
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.core.typing.templates import builtin_registry

from islands.compiled import clock
from islands.compiled.numba_internals.compiler import replaced
from islands.compiled.numba_internals.entries import Kernel
from islands.compiled.sources import digest_of_sources
from islands.system.locks import FileLock
from islands.system.worker import worker

_HANDICAP_SECONDS = 0.3  # so that a process with a core takes the lock first

_may_wait = ContextVar("may_wait", default=True)


class _Taken(Exception):
    """Another process is compiling that kernel."""


def compile_ahead(*jobs: Callable[[], object]) -> None:
    """Makes calls that only compile, but skips any that another process is busy with.

    So processes that need the same kernels compile different ones at once. The longest go first.
    """
    if _lacks_a_core():
        return
    with _may_wait.set(False):
        for job in jobs:
            with contextlib.suppress(_Taken):
                job()


def _lacks_a_core() -> bool:
    """Each process that compiles has a slow start at it, which only pays on a core of its own."""
    return worker().number_on_node >= (os.cpu_count() or 1)


def has_foreign_overloads() -> bool:
    """Whether somebody has taught Numba a function, in code that we know nothing about."""
    functions = (getattr(each, "_overload_func", None) for each in builtin_registry.functions)
    homes = {str(function.__module__).partition(".")[0] for function in functions if function}
    return not homes <= {"islands", "numba", "None"}  # Numba generates some, in no module


def cache_on_disk(function: Kernel, digest: str | None = None) -> None:
    """Makes a kernel keep its machine code on disk, for other processes and later runs.

    A closure needs a `digest` of what it encloses, in hexadecimal digits.
    """
    try:
        cache = _SharedCache(function.py_func, digest)
    except RuntimeError:  # Numba has tried each of its folders
        _warn_of_no_cache("no folder for it is writable")
        return
    load_or_compile = function.compile
    numbers = _symbol_numbers(digest)

    def compile_and_unlock(signature: Any) -> Any:
        with global_compiler_lock, replaced(FunctionIdentity, "_unique_ids", numbers):
            try:
                return load_or_compile(signature)
            finally:  # after an error or Ctrl-C too, or other processes would wait for ever
                cache.unlock()

    function._cache = cache
    function.compile = compile_and_unlock


def _symbol_numbers(digest: str | None) -> Iterator[int]:
    """Numba tells namesakes apart by a count in each process, so two from the disk could clash."""
    return itertools.count(int(digest[:15], 16)) if digest else FunctionIdentity._unique_ids


@contextlib.contextmanager
def separate_cache(folder: Path, module: str) -> Iterator[None]:
    """Functions defined in here with `cache=True` keep their code apart from the user's own cache.

    Numba's cache names the module, which the user may import under another name than we do.
    """
    config: Any = numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = os.path.join(usual or folder / "__pycache__", "islands", module)
    try:
        yield
    finally:
        config.CACHE_DIR = usual


class _SharedCache(FunctionCache):
    """Numba's cache, with two changes.

    A process holds a lock while it compiles, so that the others wait and load its work. And an
    entry is keyed on every file that the kernel can draw on, where Numba looks at the kernel's own.
    """

    def __init__(self, function: Callable, digest: str | None) -> None:
        super().__init__(function)
        self._digest = digest
        self._lock: FileLock | None = None

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """The compiled code, or None, upon which Numba compiles it and calls `save_overload`."""
        # Numba's own method first imports its whole compiler, which is a third of our start-up.
        # Code that is compiled already needs only the runtime.
        rtsys.initialize(target_context)
        try:
            found = self._load_if_current(sig, target_context)
            if found is None and self._lock is None:
                clock.note_cache_miss()
                self._wait_for_lock()
                found = self._load_if_current(sig, target_context)  # the last holder may have saved
        except OSError as error:
            _warn_of_no_cache(str(error))
            return None
        return found

    def _load_if_current(self, sig: Any, target_context: Any) -> Any:
        try:
            return self._load_overload(sig, target_context)
        except ImportError, AttributeError:  # another release's index names a type that has gone
            if self._lock is not None:  # or this might wipe what another process has just saved
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError as error:
            _warn_of_no_cache(str(error))

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        file = Path(self._py_func.__code__.co_filename)
        return sig, codegen.magic_tuple(), digest_of_sources(file), self._digest

    def _wait_for_lock(self) -> None:
        self._impl.locator.ensure_cache_path()
        if _lacks_a_core():
            time.sleep(_HANDICAP_SECONDS)
        try:
            self._lock = FileLock(self._cache_file._index_path + ".lock", _may_wait.get())
        except BlockingIOError:
            raise _Taken from None

    def unlock(self) -> None:
        if self._lock is not None:
            self._lock.release()
            self._lock = None


_has_warned = False


def _warn_of_no_cache(cause: str) -> None:
    """Once in a process, since every kernel meets the same trouble."""
    global _has_warned
    if _has_warned:
        return
    _has_warned = True
    warnings.warn(
        f"islands cannot use its cache of compiled code ({cause}), so each process compiles for "
        "itself and starts slowly. Set NUMBA_CACHE_DIR to a folder that you can write to.",
        RuntimeWarning,
        stacklevel=1,
    )
