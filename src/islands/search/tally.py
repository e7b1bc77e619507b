"""An island's count of evaluations and its best so far, in arrays that kernels can update."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from islands.arrays import Array, Floats, Indices
from islands.compiled.kernels import either_way, kernel
from islands.compiled.rows import copy_row
from islands.search.quality import SIGN, quality_of
from islands.search.scores import FITNESS, KEY, VIOLATION, has_failed, order_key

EVALUATIONS, FAILURES, LIMIT = range(3)  # the places in `Tally.counts`
UNLIMITED = 2**62

# fitness(data, genomes, rows, scores) fills in the scores of the given rows.
Fitness = Callable[[Any, Array, Indices, Floats], None]


class Tally(NamedTuple):
    counts: Indices
    rules: Floats  # those of the island's Quality
    best_genome: Array  # one row, like the scores
    best_scores: Floats  # feasible first, even where the search sees a penalty


@either_way
def evaluate_rows(
    fitness: Fitness, data: Any, genomes: Array, scores: Floats, rows: Indices, tally: Tally
) -> None:
    """Scores as many of the `rows` as the budget allows, and rejects the others."""
    allowed = max(tally.counts[LIMIT] - tally.counts[EVALUATIONS], 0)
    if allowed < len(rows):
        for row in rows[allowed:]:
            scores[row, KEY] = np.nan
        rows = rows[:allowed]
    tally.counts[EVALUATIONS] += len(rows)
    fitness(data, genomes, rows, scores)
    assign_keys(genomes, scores, rows, tally)


@kernel(borrows=True)
def assign_keys(genomes: Array, scores: Floats, rows: Indices, tally: Tally) -> None:
    """Gives newly scored rows their quality as a key, counts failures, and keeps the best."""
    counts, rules, best_genome, best_scores = tally
    for row in rows:
        if has_failed(scores, row):
            counts[FAILURES] += 1
            scores[row, KEY] = np.inf
            continue
        cost = rules[SIGN] * scores[row, FITNESS]
        violation = scores[row, VIOLATION]
        scores[row, KEY] = order_key(cost, violation)
        if scores[row, KEY] < best_scores[0, KEY]:
            copy_row(genomes, row, best_genome, 0)
            copy_row(scores, row, best_scores, 0)
        if violation > 0:
            scores[row, KEY] = quality_of(cost, violation, rules)
