"""The keywords of `run`, which are the top-level keys of a config, with their types and meanings.

A function takes them as `**settings: Unpack[RunKeywords]`, which is what a type checker reads, and
is decorated with `spelled_out(RunKeywords)`, which shows them to `help`.
"""

import annotationlib
import inspect
import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, TypedDict, get_args

from islands.algorithms.base import Algorithm
from islands.engine.coordination.progress import Progress
from islands.engine.initial import Initial
from islands.engine.migration import Migration
from islands.engine.stopping import Stop
from islands.evaluation.settings import Constraints, Evaluation

type Table = Mapping[str, Any]
type Kind = str | Table  # a kind or "file.py:Name", alone or in a table with its settings
type Callback = Callable[[Progress], object]

_DOCSTRING_WIDTH = 92  # `help` indents it further


class _SearchKeywords(TypedDict, total=False):
    islands: Annotated[
        int | None,
        "The number of populations. By default 8, or as suits the budget and the `concurrency`.",
    ]
    concurrency: Annotated[
        int | None,
        "The evaluations that the search is sized to keep going at once. Unlike `workers`, it may "
        "change the result. Under MPI it is the number of ranks, unless `islands` is given.",
    ]
    algorithm: Annotated[
        Algorithm | type[Algorithm] | Kind | Sequence[Algorithm | Kind] | None,
        'What each island runs, such as `GA(50)` or "cmaes". A list is dealt out to the islands in '
        "turn. By default a set-up that fits the problem and the budget.",
    ]
    migration: Annotated[
        Migration | str | Table | None,
        "Which members move between the islands, and when. A string names the topology.",
    ]
    stop: Annotated[
        Stop | Table | None,
        "When the run ends, such as `Stop(evaluations=10_000)`. By default the set-up decides.",
    ]
    initial: Annotated[
        Initial | Kind | Sequence[Initial | Kind] | None,
        "Where the first populations come from. A list is dealt out to the islands in turn. "
        '`{"guess": genome}` centres the search on that genome.',
    ]
    known: Annotated[
        Any,
        "Earlier evaluations, which cost nothing: the path of a run's file or of a CSV table, a "
        '`Result`, a DataFrame, or a dict of "genomes" and "fitness".',
    ]
    evaluation: Annotated[
        Evaluation | Table | None,
        "Retries, a timeout, a cache and a record, for a fitness that is costly or may fail.",
    ]
    snapshots: Annotated[
        int | None,
        "The number of generations between populations that the result keeps. By default it keeps "
        "only the last.",
    ]
    front: Annotated[
        int | None,
        "With several objectives, the most points of the front that the result keeps.",
    ]


class _RunOnlyKeywords(TypedDict, total=False):
    """`minimize` has these names too, with SciPy's meanings."""

    seed: Annotated[
        int | None,
        "Decides every random draw. By default a fresh one, which the result records.",
    ]
    constraints: Annotated[
        Constraints | Kind | None,
        'How infeasible genomes rank: "feasible_first" (the default), "penalty" or "discard".',
    ]
    workers: Annotated[int | None, "The number of processes. It never changes the result."]
    callback: Annotated[
        Callback | str | None,
        "Called with a `Progress` after each generation. It stops the run by returning True.",
    ]


class _OutputKeywords(TypedDict, total=False):
    output: Annotated[
        str | os.PathLike[str] | None,
        "The HDF5 file to write. Without one, the result is only in memory.",
    ]
    overwrite: Annotated[bool | None, "Whether to replace an `output` that exists."]
    resume: Annotated[bool | None, "Whether to continue the run in an `output` that exists."]


class _ExecutionKeywords(TypedDict, total=False):
    save_seconds: Annotated[float | None, "The time between saves of the file."]
    backend: Annotated[
        str | None,
        '"serial", "processes" or "mpi". The default, "auto", is MPI under a launcher, and '
        "otherwise follows `workers`.",
    ]
    comm: Annotated[
        Any,
        "The mpi4py communicator whose ranks make this call, and search together. By default the "
        "world.",
    ]
    quiet: Annotated[bool | None, "False shows the progress on standard error."]


class RunKeywords(_SearchKeywords, _RunOnlyKeywords, _OutputKeywords, _ExecutionKeywords):
    """All of them. One that is None is left to the config file, or to its default."""


class ResumeKeywords(_SearchKeywords, _RunOnlyKeywords, _ExecutionKeywords):
    """A resumed run has its file already."""


class MinimizeKeywords(_SearchKeywords, _OutputKeywords, _ExecutionKeywords):
    """Those that `minimize` passes on as they are."""


def spelled_out[Function: Callable[..., Any]](keywords: type) -> Callable[[Function], Function]:
    """Puts the `keywords` in place of a function's `**settings`, in its signature and docstring.

    The docstring marks the place with a line that starts with `**settings:`.
    """
    parameters = []
    entries = []
    for name, annotation in keywords.__annotations__.items():
        accepted, meaning = get_args(annotation)
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=accepted
            )
        )
        entries.append(_docstring_entry(name, meaning))

    def decorate(function: Function) -> Function:
        # An annotation may name a class that is imported only for type checkers.
        signature = inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)
        *named, _settings = signature.parameters.values()
        vars(function)["__signature__"] = signature.replace(parameters=named + parameters)

        lines = []
        for line in inspect.cleandoc(function.__doc__ or "").splitlines():
            lines += entries if line.lstrip().startswith("**settings:") else [line]
        function.__doc__ = "\n".join(lines)
        return function

    return decorate


def _docstring_entry(name: str, meaning: str) -> str:
    """As it stands under "Args:"."""
    return textwrap.fill(
        f"{name}: {meaning}", _DOCSTRING_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8
    )
