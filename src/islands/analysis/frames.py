"""Lays a group of datasets out as a pandas table."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from islands.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

# The datasets that a table may have, in the order of its columns.
_COLUMNS = (
    "generation",
    "island",
    "source",
    "destination",
    "fitness",
    "standard_error",
    "violation",
    "kept",
    "genome",
)


def frame(
    arrays: dict[str, Array], objectives: Iterable[object], present: Callable[[Array], Any]
) -> pd.DataFrame:
    """One column for a dataset, or one for each of its objectives, genes or parameters.

    Args:
        arrays: The datasets by name.
        objectives: The label of each.
        present: Turns saved genomes into rows or dicts.
    """
    import pandas as pd

    columns: dict[str, Any] = {}
    for name in filter(arrays.__contains__, _COLUMNS):
        array = arrays[name]
        if array.ndim == 1:
            columns[name] = array.astype(bool) if name == "kept" else array
        elif name == "genome":
            columns |= _gene_columns(present(array))
        else:
            columns |= {f"{name}_{label}": array[:, k] for k, label in enumerate(objectives)}
    return pd.DataFrame(columns)


def _gene_columns(genomes: Any) -> dict[str, Any]:
    if isinstance(genomes, np.ndarray):
        return {f"gene_{k}": column for k, column in enumerate(genomes.T)}
    names = genomes[0] if genomes else ()
    return {f"gene_{name}": _parameter_column(genomes, name) for name in names}


def _parameter_column(genomes: list[dict[str, Any]], name: str) -> pd.Series:
    """Left to itself, pandas would turn None into NaN, and merge the options 1 and 1.0."""
    import pandas as pd

    values = [genome[name] for genome in genomes]
    whole = {value for value in values if type(value) is int}
    needs_objects = any(
        value is None or (type(value) is float and value in whole) for value in values
    )
    return pd.Series(values, dtype=object if needs_objects else None)
