"""The base of the problems whose data may come from a file."""

from collections.abc import Sequence

import numpy as np

from islands.arrays import Array
from islands.catalogue import File
from islands.errors import InputError
from islands.problems.reading.text import unpacked_path
from islands.search.problem import BaseProblem


def text_labels(names: Sequence[str]) -> dict[str, Array]:
    """Names as a problem's `labels`: in bytes, which HDF5 stores as a plain array."""
    return {"names": np.array([name.encode() for name in names], bytes)}


class FileProblem(BaseProblem):
    """A problem that can be read from a file.

    Attributes:
        path: The instance's file.
    """

    path: File | None = None

    @property
    def title(self) -> str:
        return self.name or (unpacked_path(self.path).stem if self.path else self.kind)

    def one_source(self, *names: str) -> None:
        """Refuses more than one of `path` and these other settings that can give the data."""
        given = [name for name in ("path", *names) if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(f"give {given[0]} or {given[1]}, not both")
