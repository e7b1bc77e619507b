"""Tells from a file's content which kind of problem it holds."""

from pathlib import Path

from islands.problems.formats.knapsacks import is_bag_list, is_pisinger_csv
from islands.problems.formats.table import SEPARATORS, Table
from islands.problems.formats.text import Text
from islands.problems.formats.tsplib import is_tsplib


def kind_of(path: Path) -> str:
    text = Text(path)
    if is_tsplib(text):
        return "tsp"
    if is_bag_list(text) or is_pisinger_csv(text) or Table.find(text, "value", "weight"):
        return "knapsack"
    if Table.find(text, "station", "x", "y"):
        return "sensors"
    head = [line.split() for _, line in text.lines[:2]]
    if not all(word.lstrip("-").replace(".", "", 1).isdigit() for words in head for word in words):
        if any(separator in text.content for separator in SEPARATORS):
            return "tsp"
        raise text.error("is in none of the known formats: TSPLIB, QAPLIB, a knapsack format or a CSV table")
    if path.suffix.lower() in (".csv", ".tsv") and len(head[0]) > 3:
        return "tsp"
    size, words = float(head[0][0]), len(text.content.split())
    if words == 1 + 2 * size * size:
        return "qap"
    if len(head[0]) == 2:
        return "knapsack"
    return "mknap" if 3 in map(len, head) else "qap"
