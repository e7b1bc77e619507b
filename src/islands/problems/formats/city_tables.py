"""Cities from CSV: a row of coordinates each, or a table of distances."""

import numpy as np

from islands.core.cities import EXACT, EXPLICIT, GLOBE, Cities
from islands.problems.formats.table import SEPARATORS, Row, Table, parse_numbers, rows_of
from islands.problems.formats.text import Text

_BLANK = ("", "-", "x", "X")


def read_city_table(text: Text) -> tuple[Cities, list[str]]:
    """The cities and their names, if they have any."""
    if table := Table.find(text, "x", "y"):
        return Cities(EXACT, table.numbers().T.copy(), np.empty((0, 0))), table.names()
    if table := Table.find(text, "latitude", "longitude"):
        points = table.numbers().T.copy()
        for row in np.flatnonzero((np.abs(points) > (90, 360)).any(axis=1))[:1]:
            raise text.error("this latitude and longitude are not on the globe", table.rows[row][0])
        return Cities(GLOBE, points, np.empty((0, 0))), table.names()
    for separator in SEPARATORS:
        if found := _square(text, list(rows_of(text, separator))):
            return _distances(text, separator, *found)
    raise text.error(
        "is neither TSPLIB, nor a table with the columns x and y or latitude and longitude, "
        "nor a square table of distances with the same names along its top and side"
    )


def _square(text: Text, rows: list[Row]) -> tuple[list[Row], list[str]] | None:
    """The rows of distances without their labels, and the labels."""
    rows = [row for row in rows if len(row[1]) > 1]
    margin = min((next(k for k, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    rows = [(line, cells[margin:]) for line, cells in rows]
    for top, (_, header) in enumerate(rows[:50]):
        names, body = [cell for cell in header[1:] if cell], rows[top + 1 :]
        if len(names) > 1 and len(body) == len(names):
            by_name = {cells[0].casefold(): (line, cells[1:]) for line, cells in body}
            if by_name.keys() == {name.casefold() for name in names}:
                return [by_name[name.casefold()] for name in names], names
            strangers = by_name.keys() - {name.casefold() for name in names}
            if len(strangers) == 1 < len(by_name) and all(name[0].isalpha() for name in names):
                (stranger,) = strangers
                raise text.error(f"'{stranger}' is not among the names along the top", by_name[stranger][0])
    # Without labels, only a diagonal of zeros tells distances from other numbers.
    zeros = all(len(cells) == len(rows) and not cells[k].strip("0.,-") for k, (_, cells) in enumerate(rows))
    return (rows, []) if len(rows) > 2 and zeros else None


def _distances(text: Text, separator: str, rows: list[Row], names: list[str]) -> tuple[Cities, list[str]]:
    """A blank cell takes the distance in the other direction, so one triangle is enough."""
    size = len(rows)
    for line, cells in rows:
        if any(cells[size:]):
            raise text.error(f"has more than {size} distances", line)
        if len(cells) < size and not all(len(row) == k + 1 or len(row) == k for k, (_, row) in enumerate(rows)):
            raise text.error(f"has {len(cells)} cells for {size} cities", line)
    given = np.array([[k < len(cells) and cells[k] not in _BLANK for k in range(size)] for _, cells in rows])
    np.fill_diagonal(given, False)
    matrix = np.zeros((size, size))
    matrix[given] = parse_numbers(text, [(rows[a][0], rows[a][1][b]) for a, b in np.argwhere(given)], separator)
    for a, b in np.argwhere(np.triu(~given & ~given.T, 1))[:1]:
        raise text.error(f"has no distance to {names[b] if names else f'city {b + 1}'}", rows[a][0])
    return Cities(EXPLICIT, np.empty((0, 2)), np.where(given, matrix, matrix.T)), names
