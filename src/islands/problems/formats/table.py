"""CSV tables as people save them: any usual separator, letter case or column order, a title, empty rows."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

import numpy as np

from islands.core.arrays import Floats
from islands.problems.formats.text import Text

Row = tuple[int, list[str]]
SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50
_TOTALS = {"total", "totals", "sum", "subtotal", "grand total"}
_COMMA_DECIMAL = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")
_ALIASES = {
    "lat": "latitude", "lon": "longitude", "lng": "longitude", "long": "longitude", "profit": "value",
    "values": "value", "weights": "weight", "city": "name", "item": "name", "label": "name", "id": "number",
}  # fmt: skip


def rows_of(text: Text, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text.content), delimiter=separator, skipinitialspace=separator != "\t")
    try:
        for cells in reader:
            cells = [cell.strip(" \t\x1a\xa0") for cell in cells]
            if any(cells) and not cells[0].startswith(("# ", "sep=")):
                yield reader.line_num, cells
    except csv.Error as error:
        raise text.error(str(error), reader.line_num) from None


def column_name(cell: str) -> str:
    """`Weight (kg)` is `weight`."""
    name = re.sub(r"\s*[(\[].*", "", cell.lower())
    return _ALIASES.get(name, name)


def parse_numbers(text: Text, cells: Sequence[tuple[int, str]], separator: str) -> Floats:
    """Reads a decimal comma as such, but refuses a number whose mark may as well group thousands."""
    marked = [(line, cell) for line, cell in cells if "," in cell or "." in cell]
    commas = [(line, cell) for line, cell in marked if "," in cell]
    doubtful = commas or (marked if separator == ";" else [])
    if doubtful and (len(doubtful) < len(marked) or all(_MAYBE_THOUSANDS.fullmatch(c) for _, c in doubtful)):
        line, cell = doubtful[0]
        cause = "may have a decimal mark or a thousands separator. Save with commas between cells, as 1234.5"
        raise text.error(f"'{cell}' {cause}", line)
    plain = ((line, cell.replace(",", ".") if _COMMA_DECIMAL.fullmatch(cell) else cell) for line, cell in cells)
    return np.array([text.number(cell.replace("\N{MINUS SIGN}", "-"), line) for line, cell in plain])


class Table:
    """The rows under the first line that names all the `wanted` columns."""

    def __init__(self, text: Text, separator: str, header: Row, wanted: Sequence[str]) -> None:
        self.text, self.separator, self.wanted = text, separator, wanted
        self.columns = [column_name(cell) for cell in header[1]]
        for name in wanted:
            if self.columns.count(name) > 1:
                raise text.error(f"there are two columns named '{name}'", header[0])
        rows = list(rows_of(text, separator))
        self.above = [row for row in rows if row[0] < header[0]]
        self.rows = [row for row in rows if row[0] > header[0] and row[1] != header[1]]
        for line, cells in self.rows:
            if any(cells[len(self.columns) :]):
                raise text.error(f"has {len(cells)} cells under a header of {len(self.columns)}", line)
            if any(cell.lower().rstrip(":") in _TOTALS for cell in cells):
                raise text.error("looks like a row of totals. Remove it.", line)
            cells += [""] * (len(self.columns) - len(cells))
        if not self.rows:
            raise text.error("has a header but no rows")

    @classmethod
    def find(cls, text: Text, *wanted: str) -> "Table | None":
        for separator in SEPARATORS:
            for row, _ in zip(rows_of(text, separator), range(_HEADER_WITHIN), strict=False):
                if set(wanted) <= set(map(column_name, row[1])):
                    return cls(text, separator, row, wanted)
        return None

    def cells(self, name: str) -> list[tuple[int, str]]:
        column = self.columns.index(name)
        return [(line, cells[column]) for line, cells in self.rows]

    def numbers(self) -> Floats:
        """The wanted columns, a row each."""
        cells = [cell for name in self.wanted for cell in self.cells(name)]
        return parse_numbers(self.text, cells, self.separator).reshape(len(self.wanted), -1)

    def names(self) -> list[str]:
        return [cell for _, cell in self.cells("name")] if "name" in self.columns else []
