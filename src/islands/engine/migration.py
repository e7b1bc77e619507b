"""The `[migration]` table: when migrants move, who leaves and who makes room."""

from typing import Literal

import numpy as np

from islands.arrays import Floats, Indices, Stream
from islands.catalogue import Count, Given, Settings, Whole, setting
from islands.compiled.random import generator
from islands.engine.topology import Isolated, Ring, Topology
from islands.errors import InputError
from islands.search.scores import FITNESS, KEY


def _lowest(keys: Floats, count: int) -> Indices:
    """The rows of the lowest keys, the lowest first."""
    if count == 1:
        return keys.argmin(keepdims=True)
    return keys.argsort(kind="stable")[:count]


class Migration(Settings):
    """Islands send copies of some members to their neighbours.

    Attributes:
        topology: Which islands are neighbours.
        interval: Generations between migrations.
        migrants: How many members each island sends.
        emigrants: Who leaves: the "best", drawn from all along a front, or "random" members.
        replace: Who makes room: the "worst" if the migrant is better, "worst_always", "random"
            members other than the best, or the "emigrants", so that members move and none is
            copied.
        delay: Migrants arrive one migration later, so that no island waits for a slower one.
        rebalance: Moves `effort` to the islands that improve the overall best, and away from any
            that have not started.
    """

    topology: Given[Topology] = setting(Ring())
    interval: Count = 10
    migrants: Whole = 2
    emigrants: Literal["best", "random"] = "best"
    replace: Literal["worst", "worst_always", "random", "emigrants"] = "worst"
    delay: bool = False
    rebalance: bool = False

    def check(self) -> None:
        if self.replace == "emigrants" and self.delay:
            cause = "cannot go with replace = 'emigrants', whose places are gone by then"
            raise InputError(cause, "delay")

    def happens(self, islands: int) -> bool:
        return islands > 1 and self.migrants > 0 and not isinstance(self.topology, Isolated)

    def leaving(self, scores: Floats, stream: Stream) -> Indices:
        """The rows of a population that are sent."""
        if self.emigrants == "random":
            return generator(stream).choice(len(scores), self.migrants, replace=False)
        keys = scores[:, KEY].copy()
        if scores.shape[1] > FITNESS + 1:  # crowding would always send a front's two ends
            keys = np.floor(keys) + generator(stream).random(len(keys))
        return _lowest(keys, self.migrants)

    def places(
        self, keys: Floats, arriving: Floats, departed: Indices, stream: Stream
    ) -> tuple[Indices, Indices]:
        """The rows that are given up, and the arrivals that take them, from keys on one scale."""
        if self.replace == "emigrants":
            slots = departed
        elif self.replace == "random":
            all_but_best = np.delete(np.arange(len(keys)), keys.argmin())
            slots = generator(stream).permutation(all_but_best)
        else:
            slots = _lowest(-keys, len(arriving))
        arrivals = _lowest(arriving, len(slots))
        count = len(arrivals)
        if self.replace == "worst":
            count = int(np.count_nonzero(arriving[arrivals] < keys[slots[:count]]))
        return slots[:count], arrivals[:count]
