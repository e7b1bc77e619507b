"""Who sends migrants to whom. An island finds its neighbours without looking at all the others."""

import math
from collections.abc import Iterable
from functools import cached_property

from islands.catalogue import Part, Whole
from islands.compiled.random import new_stream
from islands.errors import InputError


class Topology(Part, family="topology"):
    def targets(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        """`occasion` is the seed and the generation. Repeats and the island itself are ignored."""
        raise NotImplementedError

    def sources(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        return self.targets(island, count, occasion)

    def check_fit(self, count: int) -> None:
        pass


class Isolated(Topology, kind="none"):
    """No migration."""

    def targets(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        return ()


class Ring(Topology, kind="ring"):
    """One way: island i sends to i + 1."""

    def shift(self, count: int, occasion: tuple[int, int]) -> int:
        return 1

    def targets(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        return ((island + self.shift(count, occasion)) % count,)

    def sources(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        return ((island - self.shift(count, occasion)) % count,)


class RandomShift(Ring, kind="random"):
    """Each island sends to the one a random number of places on, drawn anew each migration."""

    def shift(self, count: int, occasion: tuple[int, int]) -> int:
        seed, generation = occasion
        return 1 + int(new_stream(seed, count, generation)[0]) % max(count - 1, 1)


class TwoWayRing(Topology, kind="two_way_ring"):
    """Island i sends to i - 1 and i + 1."""

    def targets(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        return (island - 1) % count, (island + 1) % count


class Torus(Topology, kind="torus"):
    """Four neighbours on the squarest grid that the islands fill, wrapped at its edges."""

    def targets(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        height = next(rows for rows in range(math.isqrt(count), 0, -1) if count % rows == 0)
        width = count // height
        row, column = divmod(island, width)
        beside = (row * width + (column + step) % width for step in (-1, 1))
        return *beside, (island - width) % count, (island + width) % count


class Star(Topology, kind="star"):
    """Island 0 exchanges with all the others."""

    def targets(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        return (0,) if island else range(count)


class Hypercube(Topology, kind="hypercube"):
    """Islands whose numbers differ in one bit exchange."""

    def targets(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        corners = (island ^ (1 << bit) for bit in range(count.bit_length()))
        return (corner for corner in corners if corner < count)


class Complete(Topology, kind="complete"):
    """Every island sends to every other."""

    def targets(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        return range(count)


class Graph(Topology, kind="graph"):
    """Any routes that you list.

    Attributes:
        neighbours: For each island, a list of those that it sends to.
    """

    neighbours: list[list[Whole]]

    def check_fit(self, count: int) -> None:
        nodes = len(self.neighbours)
        if nodes == count:
            highest = max((target for row in self.neighbours for target in row), default=0)
            nodes = max(nodes, highest + 1)
        if nodes != count:
            cause = f"the graph has {nodes} nodes, but there are {count} islands"
            raise InputError(cause, "migration.topology")

    def targets(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        return self.neighbours[island]

    def sources(self, island: int, count: int, occasion: tuple[int, int]) -> Iterable[int]:
        return self._senders[island]

    @cached_property
    def _senders(self) -> list[list[int]]:
        senders: list[list[int]] = [[] for _ in self.neighbours]
        for island, targets in enumerate(self.neighbours):
            for target in targets:
                senders[target].append(island)
        return senders
