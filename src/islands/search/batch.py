"""What a search hands out to be evaluated, and gets back."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from islands.arrays import Array, Floats, Indices
from islands.search.details import NO_DETAILS, Amounts, DetailTable
from islands.search.measurements import Measurements, no_details
from islands.search.scores import KEY, VIOLATION
from islands.search.state import State, under_prefix, with_prefix

# The notes of a first population.
SPREADS = "spreads"
IS_GUESSED = "is_guessed"


class Purpose(IntEnum):
    """Files hold these by number."""

    STEP = 0
    POPULATION = 1  # the first, or that of a restart
    SURVIVORS = 2  # evaluated again, since the fitness is noisy


@dataclass(slots=True, eq=False)
class Batch:
    """Genomes on their way to the fitness and back.

    It carries all that its search must know on its return, so any number may be out at once.

    Attributes:
        genomes: A row of genes for each.
        scores: A row for each genome. Copy it along with a genome that joins the population.
        unscored: The rows that need an evaluation. The others have inherited their scores.
        notes: The arrays that were given to `Search.propose`.
        is_whole: False if the budget ran out before every genome was evaluated.
    """

    genomes: Array
    scores: Floats
    unscored: Indices
    notes: State = field(default_factory=dict)
    is_whole: bool = True

    # These are the engine's.
    purpose: Purpose = Purpose.STEP
    restarts: int = 0  # of its search, when it was asked for
    evaluations: int = 0  # paid for it so far
    ends_step: bool = False
    details: Array | None = None  # of each row, if any has some
    usual_details: bytes = NO_DETAILS  # an earlier evaluation's, for the columns if these all fail

    @property
    def keys(self) -> Floats:
        """One number for each genome. Lower is better, whatever the direction or the violation."""
        return self.scores[:, KEY]

    @property
    def constraints(self) -> Floats:
        """A row for each genome, with NaN if it was not evaluated for this batch, or failed."""
        return self._of_sound_rows(self._detail_table().constraints)

    @property
    def equalities(self) -> Floats:
        """Like the `constraints`. They are as the problem gave them, without its tolerance."""
        return self._of_sound_rows(self._detail_table().equalities)

    def limits(self, tolerance: float) -> Floats:
        """The `constraints`, and then each equality as two more, which allow the tolerance."""
        if self.details is None and not self.usual_details:
            return np.empty((len(self.genomes), 0))
        equalities = self.equalities
        return np.hstack([self.constraints, equalities - tolerance, -equalities - tolerance])

    def _detail_table(self) -> DetailTable:
        details = no_details(len(self.genomes)) if self.details is None else self.details
        return DetailTable.of([*details, self.usual_details]).rows(slice(-1))

    def _of_sound_rows(self, amounts: Amounts) -> Floats:
        has_failed = np.isnan(self.scores[:, VIOLATION:]).any(axis=1, keepdims=True)
        return np.where(has_failed, np.nan, amounts.values)

    def add_details(self, rows: Indices, details: Array) -> None:
        if self.details is None:
            self.details = no_details(len(self.genomes))
        self.details[rows] = details

    @property
    def spread(self) -> float:
        """Of a first population: how far from its best member to search, as a share of each range.

        It is infinite unless that member comes from a guess, or from earlier evaluations.
        """
        if SPREADS not in self.notes:
            return np.inf
        return float(self.notes[SPREADS][self.keys.argmin()])

    @property
    def is_guessed(self) -> bool:
        """Whether it is a first population that was drawn around a guess, which may be a trap."""
        return bool(self.notes.get(IS_GUESSED, False))

    def rank_rejected_last(self) -> None:
        keys = self.keys
        np.fmin(keys, np.inf, out=keys)  # which ignores NaN

    def state(self) -> State:
        arrays = {
            "genomes": self.genomes,
            **Measurements(self.scores, self.details).state(),
            "unscored": self.unscored,
            "is_whole": self.is_whole,
            "purpose": int(self.purpose),
            "restarts": self.restarts,
            "evaluations": self.evaluations,
            "ends_step": self.ends_step,
        }
        everything = arrays | with_prefix("notes", self.notes)
        return {name: np.array(value) for name, value in everything.items()}

    @classmethod
    def restored(cls, state: State) -> Batch:
        own = {name: array.copy() for name, array in state.items()}
        return cls(
            genomes=own["genomes"],
            scores=own["scores"],
            unscored=own["unscored"],
            notes=under_prefix("notes", own),
            is_whole=bool(own["is_whole"]),
            purpose=Purpose(int(own["purpose"])),
            restarts=int(own["restarts"]),
            evaluations=int(own["evaluations"]),
            ends_step=bool(own["ends_step"]),
            details=Measurements.restored(own).details,
        )
