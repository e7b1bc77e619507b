"""A run as users get it: its data, with plots and a summary."""

# Or inspect.signature would fail on the types that are imported only for checking.
from __future__ import annotations

import html
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from islands.analysis.best import Best
from islands.analysis.run import RunData
from islands.analysis.schema import schema_table
from islands.analysis.summary import facts, summary
from islands.storage.reader import open_run

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from islands.analysis.plots.axes import FigureAxes

__all__ = ["Best", "Result", "load"]

_GENES_SHOWN = 40  # a line or two at a prompt


class Result(RunData):
    """The result of a run, in memory or in a file. A table is read when it is first asked for.

    Attributes:
        path: The run's file, or None if it has none.
        status: "finished", "interrupted", "failed" or "running".
        stop_reason: The stop rule or other cause that ended the run.
        problem: The problem's name.
        config: The TOML that repeats the run.
        seed: The seed, whether it was given or drawn.
        generations: How many followed the first populations.
        evaluations: How many were made, on all the islands together.
        failures: How many of the evaluations failed.
        seconds: How long the search took.
        maximize: For each objective, whether higher is better.
        objectives: The number of objectives.
        stored: The raw datasets by their paths, as in `stored["best/genome"]`.
    """

    def schema(self, pattern: str) -> pd.DataFrame:
        """For each snapshot, the `count` of members that match a schema, and Holland's `bound`.

        Args:
            pattern: A 0, 1 or * for each bit of the genome, as in "1**0*".
        """
        return schema_table(self, pattern)

    def plot(
        self,
        kind: str = "convergence",
        ax: Axes | None = None,
        *,
        against: str = "generations",
        pattern: str = "",
        parameters: str | Sequence[str] = (),
    ) -> FigureAxes:
        """Draws one plot, and returns its axes.

        Args:
            kind: "convergence", "solution", "front", "constraints", "parameters", "diversity",
                "migration", "schema" or "timeline".
            ax: The axes to draw on; by default those of a new figure.
            against: For convergence and diversity: "generations", "evaluations" or "seconds".
            pattern: For the schema plot, the schema to count.
            parameters: For the parameters plot, the names of those to show; by default all, up
                to 24. Their panels share the place of `ax`, and the first is returned.
        """
        from islands.analysis.plots import Choices, draw_run

        names = [parameters] if isinstance(parameters, str) else parameters
        return draw_run(self, kind, ax, Choices(against, pattern, names))

    def __repr__(self) -> str:
        return summary(self, _GENES_SHOWN)

    def _repr_html_(self) -> str:
        style = 'style="text-align: left; white-space: pre-wrap"'
        rows = (
            f"<tr><th {style}>{html.escape(label)}</th><td {style}>{html.escape(value)}</td></tr>"
            for label, value in facts(self, _GENES_SHOWN).items()
        )
        return f"<table>{''.join(rows)}</table>"


def load(path: str | os.PathLike[str]) -> Result:
    """Opens a run's file. It never imports or runs the code that the file names.

    Args:
        path: The file of a run that is finished, interrupted, failed or still running.

    Raises:
        InputError: If the file cannot be read, is damaged, or holds no run.
    """
    return Result(open_run(path))
