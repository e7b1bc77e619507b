"""A run in words, for terminals, logs and pages."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from islands.analysis.best import Best
from islands.analysis.calls import Calls
from islands.analysis.constraints import PRESSING, Amount, best_constraints, best_equalities
from islands.analysis.run import RunData, solution_view
from islands.arrays import Array
from islands.search.hypervolume import is_exact
from islands.search.problem import BaseProblem

_LONGEST_GENOME = 1000  # in genes; a longer one is cut short
_CAUSES_SHOWN = 3
_LONGEST_OUTPUT = 200  # characters of a text
_MOST_NUMBERS = 10  # of an array that is shown whole
_LONGEST_CAUSE = 200  # characters; the whole message is in the tables


def summary(run: RunData, longest_genome: int | None = _LONGEST_GENOME) -> str:
    """The facts, in two columns."""
    lines = facts(run, longest_genome)
    width = max(map(len, lines))
    next_line = "\n" + " " * (width + 2)
    rows = (f"{label:<{width}}  {value.replace('\n', next_line)}" for label, value in lines.items())
    return printable("\n".join(rows))


def facts(run: RunData, longest_genome: int | None = _LONGEST_GENOME) -> dict[str, str]:
    """The lines of a summary, by their labels."""
    lines = {"Problem": run.problem}
    if instance := run.stored.attributes.get("instance"):
        lines["Instance"] = instance
    lines["Status"] = f"{run.status} ({run.stop_reason})" if run.stop_reason else run.status

    if run.objectives > 1 and run.settings["problem"].get("objective_names"):
        lines["Objectives"] = ", ".join(run.objective_names)
    if run.objectives > 1 and run.has_history:
        lines["Front"] = _front_text(run)
    if run.has_best:
        first = run.objective_names[0]
        label = f"Best {first}" if run.objectives == 1 else f"Best on {first}"
        lines[label] = _best_text(run.best)
        view = solution_view(run)
        lines[view.label] = _genome_text(view.readable_genome(), longest_genome)
        lines |= _detail_lines(run, longest_genome)

    generations = f"{run.generations:,}" if run.has_history else "none whole yet,"
    lines["Generations"] = f"{generations} on {run.settings['islands']:,} island(s)"
    lines["Evaluations"] = f"{run.evaluations:,} in {run.seconds:.2f} s"
    if run.calls:
        lines["Time each"] = _seconds_text(run.calls)
        lines["Workers"] = _workers_text(run.calls)
    elif run.seconds:
        lines["Evaluations"] += f" ({run.evaluations / run.seconds:,.0f} a second)"
    if "known/genome" in run.stored:
        lines["Known beforehand"] = _known_text(run)
    if run.failures:
        lines["Failed evaluations"] = f"{run.failures:,}"
    if run.calls and run.calls.has_failed.any():
        lines["Failures"] = _failures_text(run.calls)
    lines["Seed"] = str(run.seed)
    if run.path:
        lines["File"] = str(run.path)
    return lines


def whose_details(run: RunData) -> str:
    """The call that gave the constraints and outputs, to follow "Outputs of"."""
    text = "the best" if run.objectives == 1 else f"the best on {run.objective_names[0]}"
    return f"{text} (its last call)" if run.is_noisy else text


def titled(problem: BaseProblem) -> str:
    """A problem's name, and what was read for it."""
    description = problem.description()
    return printable(f"{problem.title} ({description})" if description else problem.title)


def fitness_text(fitness: ArrayLike) -> str:
    return ", ".join(f"{value:.10g}" for value in np.atleast_1d(fitness))


def printable(text: str) -> str:
    """Without any terminal codes that a file may hold."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)


def _genome_text(genome: Array | dict[str, Any], longest: int | None) -> str:
    if isinstance(genome, dict):
        words = [f"{name}={value}" for name, value in genome.items()]
    elif genome.dtype.kind == "f":
        words = [f"{gene:.6g}" for gene in genome.tolist()]
    else:
        words = [str(gene) for gene in genome.tolist()]
    return _joined(words, " ", longest)


def _joined(words: list[str], separator: str, longest: int | None) -> str:
    text = separator.join(words[:longest])
    if longest is not None and len(words) > longest:
        text += f" ... ({len(words):,} in all)"
    return text


def _detail_lines(run: RunData, longest: int | None) -> dict[str, str]:
    """What the best's own call gave."""
    words = {
        "Constraints": [*map(_amount_text, best_constraints(run))],
        "Equalities": [*map(_amount_text, best_equalities(run))],
        "Outputs": [f"{name} = {output_text(value)}" for name, value in run.best.outputs.items()],
    }
    remark = " (of its last call)" if run.is_noisy else ""
    return {label: _joined(own, ", ", longest) + remark for label, own in words.items() if own}


def _amount_text(amount: Amount) -> str:
    text = f"{amount.name} = {amount.value:.6g}"
    return f"{text} ({amount.status})" if amount.status in PRESSING else text


def output_text(value: object) -> str:
    """One line, which is cut short if the output is long."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, np.ndarray):
        return f"[{_joined([*map(output_text, value.ravel().tolist())], ' ', _MOST_NUMBERS)}]"
    text = " ".join(str(value).split())
    return text if len(text) <= _LONGEST_OUTPUT else f"{text[:_LONGEST_OUTPUT]} ..."


def _known_text(run: RunData) -> str:
    text = f"{run.stored.shape('known/genome')[0]:,} more"
    if path := run.settings["known"].get("path"):
        text += f", from {path}"
    return f"{text}; the best is one of them" if run.is_best_known else text


def _best_text(best: Best) -> str:
    text = fitness_text(best.fitness)
    if best.standard_error is not None:
        errors = np.atleast_1d(best.standard_error)
        if np.isnan(errors).all():
            text += " (one lucky draw, not confirmed)"
        else:
            listed = ", ".join(f"{error:.2g}" for error in errors)
            text += f" (standard error {listed})"
    if not best.feasible:
        text += f" (infeasible by {best.violation:.6g})"
    return text


def _seconds_text(calls: Calls) -> str:
    seconds = calls["seconds"]
    mean, median, longest = map(_duration, (seconds.mean(), np.median(seconds), seconds.max()))
    return f"{mean} on average (median {median}, longest {longest})"


def _duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def _workers_text(calls: Calls) -> str:
    fewest = calls["workers"].min()
    most = calls["workers"].max()
    text = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    share = calls.busy_share()
    return text if share is None else f"{text}, busy {share:.0%} of the time"


def _failures_text(calls: Calls) -> str:
    causes = calls.commonest_failures()
    lines = [
        f"{count:,} x {printable(cause[:_LONGEST_CAUSE])}"
        for cause, count in causes[:_CAUSES_SHOWN]
    ]
    if others := causes[_CAUSES_SHOWN:]:
        lines.append(f"{sum(count for _, count in others):,} from {len(others):,} other cause(s)")
    return "\n".join(lines)


def _front_text(run: RunData) -> str:
    points = len(run.stored["front/fitness"])
    if is_exact(points, run.objectives):
        return f"{points:,} points, hypervolume {run.hypervolume:.6g}"
    return f"{points:,} points, hypervolume about {run.hypervolume:.3g}"
