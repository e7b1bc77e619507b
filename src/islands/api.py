"""What `import islands` offers."""

from islands.algorithms.cmaes import CMAES
from islands.algorithms.de import DE, SHADE
from islands.algorithms.eax import EAX
from islands.algorithms.ga import GA, NSGA2
from islands.analysis.result import Best, Result, load
from islands.config.resolve import build_problem as make_problem
from islands.core.errors import InputError, Interrupted, RunError
from islands.core.mixed import Choice, Mixed
from islands.core.spaces import Binary, Coded, Integer, Permutation, Real
from islands.evaluation.settings import Evaluation
from islands.model.lead import Progress
from islands.model.migration import Migration
from islands.model.stopping import Stop
from islands.problems.custom import Problem
from islands.problems.program import Program
from islands.runner import resume, run

__all__ = [
    "CMAES",
    "DE",
    "EAX",
    "GA",
    "NSGA2",
    "SHADE",
    "Best",
    "Binary",
    "Choice",
    "Coded",
    "Evaluation",
    "InputError",
    "Integer",
    "Interrupted",
    "Migration",
    "Mixed",
    "Permutation",
    "Problem",
    "Program",
    "Progress",
    "Real",
    "Result",
    "RunError",
    "Stop",
    "load",
    "make_problem",
    "resume",
    "run",
]  # fmt: skip
