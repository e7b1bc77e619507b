"""Reads our own docstrings, which are in Google's style."""

import inspect
import re
from typing import NamedTuple

_HEADING = re.compile(r"^([A-Z][\w ]*):\n", re.MULTILINE)
_ENTRY_START = re.compile(r"^    (?=\S)", re.MULTILINE)


class Docstring(NamedTuple):
    """Each paragraph and each entry is on one line."""

    paragraphs: list[str]
    sections: dict[str, list[str]]  # such as the entries under "Args"

    @classmethod
    def of(cls, owner: object) -> Docstring:
        """Never an inherited one."""
        prose, *rest = _HEADING.split(inspect.cleandoc(owner.__doc__ or ""))
        sections = {
            heading: _lines(_ENTRY_START.split(body))
            for heading, body in zip(rest[::2], rest[1::2], strict=True)
        }
        return cls(_lines(prose.split("\n\n")), sections)

    def named(self, heading: str) -> dict[str, str]:
        """The entries of a section by their names."""
        parts = (entry.partition(": ") for entry in self.sections.get(heading, []))
        return {name: text for name, _, text in parts}


def _lines(pieces: list[str]) -> list[str]:
    return [" ".join(piece.split()) for piece in pieces if piece.strip()]
