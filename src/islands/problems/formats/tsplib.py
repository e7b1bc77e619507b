"""TSPLIB's TSP, ATSP and tour files (Reinelt, 1991)."""

import re
from collections import defaultdict

import numpy as np

from islands.core.arrays import Array, Floats
from islands.core.cities import EXPLICIT, GEO, METRICS, Cities
from islands.problems.formats.text import Line, Text

_SECTION = re.compile(r"([a-z_]+_section)\b\s*:?(.*)", re.IGNORECASE)
_WEIGHT_TYPES = (*METRICS[: GEO + 1], "EXPLICIT")
# Listing one triangle by columns is listing the other by rows.
_UPPER = {"UPPER_ROW": 1, "LOWER_COL": 1, "UPPER_DIAG_ROW": 0, "LOWER_DIAG_COL": 0}
_LOWER = {"LOWER_ROW": 1, "UPPER_COL": 1, "LOWER_DIAG_ROW": 0, "UPPER_DIAG_COL": 0}


def is_tsplib(text: Text) -> bool:
    return any(line.upper().startswith(("DIMENSION", "EDGE_WEIGHT_", "NODE_COORD")) for _, line in text.lines[:200])


class _Parts:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.keys: dict[str, Line] = {}
        self.sections: defaultdict[str, list[Line]] = defaultdict(list)
        section = None
        for number, line in text.lines:
            if line.upper() == "EOF":
                break
            if line[0].isalpha() and (opening := _SECTION.match(line)):
                section = opening[1].upper()
                self.sections[section] += [(number, opening[2])] if opening[2].strip() else []
            elif section and not (line[0].isalpha() and ":" in line):
                self.sections[section].append((number, line))
            else:
                key, *value = re.split(r"\s*:\s*|\s+", line, maxsplit=1)
                self.keys[key.upper()] = number, (value[0].upper().split() or [""])[0] if value else ""

    def choice(self, key: str, options: tuple[str, ...]) -> str:
        line, value = self.key(key)
        if value not in options:
            raise self.text.error(f"{key} is '{value}', but only these are read: {', '.join(options)}", line)
        return value

    def key(self, key: str) -> Line:
        if key not in self.keys:
            raise self.text.error(f"has no {key}")
        return self.keys[key]

    def points(self, section: str, size: int) -> Floats:
        lines = self.sections[section]
        for number, line in lines:
            if len(line.split()) != 3:
                raise self.text.error(f"expected a city's number, x and y, got {line!r:.60}", number)
        if len(lines) != size:
            raise self.text.error(f"has {len(lines)} cities in its {section}, but its DIMENSION is {size}")
        return np.ascontiguousarray(self.text.numbers(lines).reshape(size, 3)[:, 1:])

    def matrix(self, size: int) -> Floats:
        layout = self.choice("EDGE_WEIGHT_FORMAT", ("FULL_MATRIX", *_UPPER, *_LOWER))
        gap = (_UPPER | _LOWER).get(layout)
        expected = size * size if gap is None else size * (size + 1 - 2 * gap) // 2
        weights = self.text.numbers(self.sections["EDGE_WEIGHT_SECTION"])
        if len(weights) != expected:
            raise self.text.error(f"has {len(weights)} edge weights, but {size} cities as {layout} need {expected}")
        if gap is None:
            matrix = weights.reshape(size, size)
        else:
            matrix = np.zeros((size, size))
            rows, columns = np.triu_indices(size, gap) if layout in _UPPER else np.tril_indices(size, -gap)
            matrix[rows, columns] = matrix[columns, rows] = weights
        np.fill_diagonal(matrix, 0)
        return matrix


def read_tsplib(text: Text) -> Cities:
    parts = _Parts(text)
    if "TYPE" in parts.keys:
        parts.choice("TYPE", ("TSP", "ATSP"))
    if "FIXED_EDGES_SECTION" in parts.sections:
        raise text.error("has a FIXED_EDGES_SECTION, and fixed edges are not supported. Remove it to free them.")
    line, word = parts.key("DIMENSION")
    size = text.count(word, "cities", line)
    metric = METRICS.index(parts.choice("EDGE_WEIGHT_TYPE", _WEIGHT_TYPES))
    if metric != EXPLICIT:
        return Cities(metric, parts.points("NODE_COORD_SECTION", size), np.empty((0, 0)))
    drawn = next((name for name in ("DISPLAY_DATA_SECTION", "NODE_COORD_SECTION") if name in parts.sections), None)
    return Cities(EXPLICIT, parts.points(drawn, size) if drawn else np.empty((0, 2)), parts.matrix(size))


def read_tour(text: Text) -> Array:
    """Counted from 0."""
    cities = text.numbers(_Parts(text).sections["TOUR_SECTION"]).astype(np.int64)
    return cities[cities > 0] - 1
