"""The same GAs in pygmo, pymoo and DEAP.

Each function that is named after a peer runs some generations, and returns its evaluations.
"""

import random

import numpy as np
import pygmo
from deap import base, creator, tools
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.pntx import SinglePointCrossover
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.mutation.pm import PM
from pymoo.operators.sampling.rnd import BinaryRandomSampling, PermutationRandomSampling
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

creator.create("Cost", base.Fitness, weights=(-1,))
creator.create("Member", list, fitness=creator.Cost)


def rastrigin(x):
    """Of one genome or of a batch."""
    return 10 * x.shape[-1] + (x * x - 10 * np.cos(2 * np.pi * x)).sum(axis=-1)


class OneMax:
    def fitness(self, x):
        return [-x.sum()]

    def get_bounds(self):
        return [0] * 1000, [1] * 1000

    def get_nix(self):
        return 1000


def sga(genes, generations, seed=1, eta=15):
    settings = {"cr": 0.9, "eta_c": eta, "m": 1 / genes, "param_m": 20, "param_s": 2, "seed": seed}
    return pygmo.algorithm(
        pygmo.sga(generations, crossover="sbx", mutation="polynomial", **settings)
    )


def evolved_by_pygmo(genes, population, generations, seed=1, eta=15):
    start = pygmo.population(pygmo.rastrigin(genes), population, seed=seed)
    return sga(genes, generations, seed, eta).evolve(start)


def pygmo_real(genes, population, generations, eta=15):
    return evolved_by_pygmo(genes, population, generations, eta=eta).problem.get_fevals()


def pygmo_rosenbrock(genes, population, generations):
    start = pygmo.population(pygmo.rosenbrock(genes), population, seed=1)
    return sga(genes, generations).evolve(start).problem.get_fevals()


def pygmo_nsga2(generations):
    start = pygmo.population(pygmo.zdt(1, 30), 100, seed=1)
    algorithm = pygmo.algorithm(pygmo.nsga2(generations, m=1 / 30, seed=1))
    return algorithm.evolve(start).problem.get_fevals()


def pymoo_nsga3(generations):
    directions = get_reference_directions("das-dennis", 3, n_partitions=12)
    algorithm = NSGA3(directions, pop_size=92, eliminate_duplicates=False)
    result = minimize(get_problem("dtlz2", n_var=12), algorithm, ("n_gen", generations), seed=1)
    return result.algorithm.evaluator.n_eval


def pygmo_archipelago(migrations):
    problem = pygmo.rastrigin(30)
    ring = pygmo.topology(pygmo.ring())
    archipelago = pygmo.archipelago(
        8, t=ring, algo=sga(30, 25), prob=problem, pop_size=256, udi=pygmo.thread_island()
    )
    archipelago.evolve(migrations)
    archipelago.wait_check()
    return sum(island.get_population().problem.get_fevals() for island in archipelago)


def pygmo_bits(generations):
    algorithm = pygmo.algorithm(
        pygmo.sga(generations, cr=0.9, m=0.001, crossover="single", mutation="uniform")
    )
    return algorithm.evolve(pygmo.population(OneMax(), 256)).problem.get_fevals()


class Batch(Problem):
    def __init__(self, function, genes, low=0, high=1):
        super().__init__(n_var=genes, n_obj=1, xl=low, xu=high)
        self.function = function

    def _evaluate(self, x, out, *_, **__):
        out["F"] = self.function(x)


def _pymoo(problem, population, generations, **operators):
    algorithm = GA(population, eliminate_duplicates=False, **operators)
    return minimize(problem, algorithm, ("n_gen", generations), seed=1).algorithm.evaluator.n_eval


def pymoo_real(genes, population, generations):
    operators = {"crossover": SBX(prob=0.9, eta=15), "mutation": PM(prob=1, eta=20)}
    return _pymoo(Batch(rastrigin, genes, -5.12, 5.12), population, generations, **operators)


def pymoo_bits(generations):
    operators = {
        "sampling": BinaryRandomSampling(),
        "crossover": SinglePointCrossover(),
        "mutation": BitflipMutation(),
    }
    return _pymoo(Batch(lambda x: -x.sum(axis=1), 1000), 256, generations, **operators)


def _tour_lengths(points, tours):
    return np.linalg.norm(points[tours] - points[np.roll(tours, 1, axis=-1)], axis=-1).sum(axis=-1)


def pymoo_tours(points, generations):
    operators = {
        "sampling": PermutationRandomSampling(),
        "crossover": OrderCrossover(),
        "mutation": InversionMutation(),
    }
    size = len(points)
    problem = Batch(lambda x: _tour_lengths(points, x), size, low=0, high=size - 1)
    return _pymoo(problem, 256, generations, **operators)


def _deap(genomes, cost, cross, mutate, generations):
    """Children are copied as plain lists, several times quicker than by DEAP's own deep copy."""

    def scored(members):
        for member in members:
            member.fitness.values = (cost(member),)
        return members

    members = scored([creator.Member(genome) for genome in genomes.tolist()])
    for _ in range(generations):
        parents = tools.selTournament(members, len(members), 2)
        children = [creator.Member(parent) for parent in parents]
        for pair in zip(children[::2], children[1::2], strict=True):
            if random.random() < 0.9:
                cross(*pair)
        children = scored([mutate(child)[0] for child in children])
        members = tools.selBest(members + children, len(members))
    return len(members) * (generations + 1)


def deap_real(genes, population, generations):
    return _deap(
        np.random.uniform(-5.12, 5.12, (population, genes)),
        lambda x: rastrigin(np.array(x)),
        lambda a, b: tools.cxSimulatedBinaryBounded(a, b, 15, -5.12, 5.12),
        lambda x: tools.mutPolynomialBounded(x, 20, -5.12, 5.12, 1 / genes),
        generations,
    )


def deap_bits(generations):
    genomes = np.random.randint(2, size=(256, 1000))
    return _deap(
        genomes,
        lambda x: -sum(x),
        tools.cxOnePoint,
        lambda x: tools.mutFlipBit(x, 0.001),
        generations,
    )


def deap_tours(points, generations):
    genomes = np.random.rand(256, len(points)).argsort()
    return _deap(
        genomes,
        lambda x: _tour_lengths(points, np.array(x)),
        tools.cxOrdered,
        tools.mutInversion,
        generations,
    )


def deap_steady_state(values, weights, capacity, steps):
    def scored(member):
        excess = sum(weight for weight, bit in zip(weights, member, strict=True) if bit) - capacity
        if excess > 0:
            cost = excess
        else:
            cost = -sum(value for value, bit in zip(values, member, strict=True) if bit)
        member.fitness.values = (cost,)
        return member

    genomes = np.random.randint(2, size=(50, len(values)))
    members = [scored(creator.Member(genome)) for genome in genomes.tolist()]
    for _ in range(steps):
        parents = tools.selTournament(members, 2, 2)
        for child in tools.cxOnePoint(*map(creator.Member, parents)):
            for gene in random.sample(range(len(child)), 2):
                child[gene] ^= 1
            weakest = min(range(len(members)), key=lambda k: members[k].fitness.wvalues)
            if scored(child).fitness > members[weakest].fitness:
                members[weakest] = child
    return len(members) + 2 * steps
