"""The commands that read results and the catalogue."""

import json
from typing import Annotated

import typer

from islands.cli.app import RunFile, app


@app.command()
def show(
    file: RunFile, as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False
) -> None:
    """Summarise a run, finished or not."""
    from islands.analysis.export import as_object
    from islands.analysis.result import load
    from islands.analysis.words import summary

    result = load(file)
    print(json.dumps(as_object(result), allow_nan=False) if as_json else summary(result, None))
