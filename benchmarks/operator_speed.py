"""Each operator beside its quickest counterpart in pymoo or DEAP, and beside a copy of the genomes.

No public call runs one operator alone, so this file uses the package's internals.
"""

import timeit

from common import header, main, row  # isort: skip

import numpy as np
from deap import creator, tools
from peers import Batch
from pymoo.operators.crossover.erx import EdgeRecombinationCrossover
from pymoo.operators.crossover.pntx import PointCrossover
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.gauss import GaussianMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.mutation.pm import PM

import islands
from islands.compiled.random import new_stream
from islands.operators.base import Crossover, Mutation, Replacement, Selection, tiled_bounds
from islands.search.scores import FITNESS, KEY, blank_scores

COUNT = 256  # genomes
GENES = 100
SPACES = {
    "binary": islands.Binary(GENES),
    "real": islands.Real(GENES),
    "permutation": islands.Permutation(GENES),
    "subset": islands.Subset(GENES, 3 * GENES),
}

# DEAP's take a list of members, a pair or a member.
DEAP = {
    "selection tournament": lambda members: tools.selTournament(members, COUNT, 2),
    "selection random": lambda members: tools.selRandom(members, COUNT),
    "selection roulette": lambda members: tools.selRoulette(members, COUNT),
    "selection sus": lambda members: tools.selStochasticUniversalSampling(members, COUNT),
    "selection truncation": lambda members: tools.selBest(members, COUNT // 2),
    "replacement plus": lambda members: tools.selBest(members + members, COUNT),
    "replacement comma": lambda members: tools.selBest(members * 7, COUNT),
    "replacement generational": lambda members: tools.selBest(members, 1),
    "replacement pareto": lambda members: tools.selNSGA2(members + members, COUNT),
    "crossover one_point": tools.cxOnePoint,
    "crossover two_point": tools.cxTwoPoint,
    "crossover uniform": lambda a, b: tools.cxUniform(a, b, 0.5),
    "crossover blend": lambda a, b: tools.cxBlend(a, b, 0.5),
    "crossover sbx": lambda a, b: tools.cxSimulatedBinary(a, b, 15),
    "crossover order": tools.cxOrdered,
    "crossover pmx": tools.cxPartialyMatched,
    "mutation bit_flip": lambda x: tools.mutFlipBit(x, 1 / GENES),
    "mutation random_reset": lambda x: tools.mutUniformInt(x, 0, 1, 1 / GENES),
    "mutation gaussian": lambda x: tools.mutGaussian(x, 0, 0.1, 1 / GENES),
    "mutation polynomial": lambda x: tools.mutPolynomialBounded(x, 20, 0, 1, 1 / GENES),
    "mutation self_adaptive": lambda x: tools.mutESLogNormal(x, 1, 1),
    "mutation swap": lambda x: tools.mutShuffleIndexes(x, 1 / GENES),
    "mutation inversion": tools.mutInversion,
}
PYMOO = {
    "crossover one_point": PointCrossover(1),
    "crossover two_point": PointCrossover(2),
    "crossover n_point": PointCrossover(3),
    "crossover uniform": UniformCrossover(),
    "crossover sbx": SBX(),
    "crossover edge": EdgeRecombinationCrossover(),
    "mutation bit_flip": BitflipMutation(),
    "mutation gaussian": GaussianMutation(),
    "mutation polynomial": PM(),
    "mutation inversion": InversionMutation(),
}


def seconds(function):
    """The best of five timings, each of about 10 ms."""
    function()
    calls = max(1, int(0.01 / timeit.timeit(function, number=1)))
    return min(timeit.repeat(function, number=calls, repeat=5)) / calls


def own_call(operator, space, genomes, costs):
    """A function that applies our operator once."""
    apply, settings = operator.bind(islands.Problem(sum, space, maximize=[False, False]))
    rng = new_stream(1)
    bounds = tiled_bounds(space)
    all_scores = blank_scores(len(costs), 2)
    all_scores[:, KEY] = costs[:, 0]
    all_scores[:, FITNESS:] = costs
    scores = all_scores[:COUNT]

    if isinstance(operator, Selection):
        parents = np.empty(COUNT, np.int64)
        return lambda: apply(scores, parents, settings, rng)
    if isinstance(operator, Crossover):
        mothers, fathers = np.split(genomes, 2)
        return lambda: apply(mothers, fathers, settings, bounds, rng)
    if isinstance(operator, Mutation):
        return lambda: apply(genomes, scores, settings, bounds, rng)
    child_scores = all_scores[COUNT : COUNT + operator.brood(COUNT)]
    children = space.random(len(child_scores), np.random.default_rng(2))
    return lambda: apply(genomes, scores.copy(), children, child_scores, settings, rng)


def deap_call(name, genomes, costs):
    objectives = 2 if "pareto" in name else 1
    members = [creator.Member(genome) for genome in genomes.tolist()]
    for member, cost in zip(members, costs, strict=False):
        member.strategy = [0.1] * GENES  # the step sizes of self-adaptive mutation
        member.fitness.weights = (1,) * objectives
        member.fitness.values = tuple(cost[:objectives].tolist())

    if name.startswith("crossover"):
        calls = list(zip(members[::2], members[1::2], strict=True))
    elif name.startswith("mutation"):
        calls = [(member,) for member in members]
    else:
        calls = [(members,)]
    return lambda: [DEAP[name](*arguments) for arguments in calls]


def pymoo_call(name, genomes):
    x = genomes.astype(bool) if genomes.dtype == np.uint8 else genomes.copy()
    if name.startswith("crossover"):
        x = x.reshape(2, -1, GENES)
    problem = Batch(None, GENES)
    return lambda: PYMOO[name]._do(problem, x, random_state=np.random.default_rng(1))


def space_for(operator):
    if isinstance(operator, Replacement):
        return SPACES["real"]
    return next(space for nature, space in SPACES.items() if nature in operator.fits)


def compare(name, operator):
    generator = np.random.default_rng(1)
    space = space_for(operator)
    genomes = space.random(COUNT, generator)
    costs = generator.random((8 * COUNT, 2))  # for the members, and up to 7 children each

    theirs = {}
    if name in DEAP:
        theirs["DEAP"] = seconds(deap_call(name, genomes, costs))
    if name in PYMOO:
        theirs["pymoo"] = seconds(pymoo_call(name, genomes))
    own = seconds(own_call(operator, space, genomes, costs))

    ratio = "no counterpart"
    if theirs:
        quickest = min(theirs, key=theirs.get)
        ratio = f"{theirs[quickest] / own:.0f} ({quickest})"
    row(name, f"{own * 1e6:.1f}", ratio, f"{own / seconds(genomes.copy):.1f}")


def operators():
    header("Operator", "µs", "Peer's time over ours", "Our time over a copy's")
    for family in (Selection, Crossover, Mutation, Replacement):
        for kind in sorted(set(family.kinds) - {"none", "mix", "function", "by_block"}):
            compare(f"{family.family} {kind}", family.build(kind))


if __name__ == "__main__":
    main(__doc__, operators)
