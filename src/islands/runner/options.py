"""How a run is carried out. These never change its result."""

from collections.abc import Mapping
from typing import Any, Self

from islands.catalogue import Count, File, Settings
from islands.config.resolve import OPTIONS
from islands.errors import InputError
from islands.usercode.code import Code


class Options(Settings):
    """The top-level keys that say how a run is carried out. They never change its result.

    Attributes:
        output: The HDF5 file to write. One that exists is kept, unless you `overwrite` or `resume`
            it.
        overwrite: Whether to replace an `output` that exists.
        resume: Whether to continue the run in an `output` that exists.
        backend: "auto", "serial", "processes" or "mpi".
        workers: The number of processes.
        comm: From Python, the mpi4py communicator to run on.
        callback: Called after each generation. It stops the run by returning True.
        quiet: Hides the progress. The command line shows it by default.
    """

    output: File | None = None
    overwrite: bool = False
    resume: bool = False
    backend: str = "auto"
    workers: Count | None = None
    comm: Any = None
    callback: Code | None = None
    quiet: bool = True

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Self:
        """The options among the keys of a config."""
        return cls(**{key: config[key] for key in OPTIONS if config.get(key) is not None})

    def check(self) -> None:
        if self.resume and (self.overwrite or not self.output):
            raise InputError("needs an output file, and cannot go with overwrite", "resume")
