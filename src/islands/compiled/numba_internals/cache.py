"""The cache of compiled code on disk."""

import contextlib
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from islands.compiled import clock
from islands.compiled.numba_internals.entries import Kernel
from islands.compiled.sources import digest_of_sources
from islands.system.locks import FileLock


def cache_on_disk(function: Kernel) -> None:
    """Makes a kernel keep its machine code on disk, for other processes and later runs."""
    try:
        cache = _SharedCache(function.py_func)
    except RuntimeError:  # Numba has tried each of its folders
        _warn_of_no_cache("no folder for it is writable")
        return
    load_or_compile = function.compile

    def compile_and_unlock(signature: Any) -> Any:
        with global_compiler_lock:
            try:
                return load_or_compile(signature)
            finally:  # after an error or Ctrl-C too, or other processes would wait for ever
                cache.unlock()

    function._cache = cache
    function.compile = compile_and_unlock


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

    _lock: FileLock | None = None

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
        return super()._index_key(sig, codegen), digest_of_sources(file)

    def _wait_for_lock(self) -> None:
        self._impl.locator.ensure_cache_path()
        self._lock = FileLock(self._cache_file._index_path + ".lock", wait=True)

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
