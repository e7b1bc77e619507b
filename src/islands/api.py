"""What `import islands` offers."""

from islands.adapters.ask_tell import AskTell
from islands.adapters.scipy_style.call import minimize
from islands.algorithms.annealing.algorithm import Annealing
from islands.algorithms.base import Algorithm, Search
from islands.algorithms.bayes.algorithm import Bayes
from islands.algorithms.cmaes.algorithm import CMAES
from islands.algorithms.cmaes.screened import ScreenedCMAES
from islands.algorithms.de.classic import DE
from islands.algorithms.de.shade import SHADE
from islands.algorithms.eda.algorithm import EDA
from islands.algorithms.eda.guided import GuidedEDA
from islands.algorithms.ga.algorithm import GA, NSGA2, NSGA3
from islands.algorithms.linkage.algorithm import P3
from islands.algorithms.sqp.algorithm import SQP
from islands.analysis.comparison import Comparison, compare
from islands.analysis.result import Best, Result, load
from islands.config.resolve import make_problem
from islands.engine.coordination.progress import Progress
from islands.engine.migration import Migration
from islands.engine.stopping import Stop
from islands.errors import InputError, Interrupted, RunError
from islands.evaluation.settings import Evaluation
from islands.operators.base import Crossover, LocalSearch, Mutation, Replacement, Selection
from islands.problems.tsp.eax.algorithm import EAX
from islands.problems.user.function import Problem
from islands.problems.user.program import Program
from islands.runner.calls import resume, run
from islands.search.batch import Batch
from islands.search.state import saved
from islands.spaces import Binary, Choice, Coded, Integer, Mixed, Permutation, Real, Space, Subset
from islands.sweeps.running import sweep
from islands.system.worker import Worker, worker

__all__ = [
    "CMAES",
    "DE",
    "EAX",
    "EDA",
    "GA",
    "NSGA2",
    "NSGA3",
    "P3",
    "SHADE",
    "SQP",
    "Algorithm",
    "Annealing",
    "AskTell",
    "Batch",
    "Bayes",
    "Best",
    "Binary",
    "Choice",
    "Coded",
    "Comparison",
    "Crossover",
    "Evaluation",
    "GuidedEDA",
    "InputError",
    "Integer",
    "Interrupted",
    "LocalSearch",
    "Migration",
    "Mixed",
    "Mutation",
    "Permutation",
    "Problem",
    "Program",
    "Progress",
    "Real",
    "Replacement",
    "Result",
    "RunError",
    "ScreenedCMAES",
    "Search",
    "Selection",
    "Space",
    "Stop",
    "Subset",
    "Worker",
    "compare",
    "load",
    "make_problem",
    "minimize",
    "resume",
    "run",
    "saved",
    "sweep",
    "worker",
]
