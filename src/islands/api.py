"""What `import islands` offers."""

from islands.adapters.ask_tell import AskTell
from islands.adapters.scipy_style import minimize
from islands.algorithms.cmaes import CMAES
from islands.algorithms.de import DE, SHADE
from islands.algorithms.eax import EAX
from islands.algorithms.ga import GA, NSGA2
from islands.analysis.comparison import Comparison, compare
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
from islands.sweeps.running import sweep

__all__ = [
    "CMAES", "DE", "EAX", "GA", "NSGA2", "SHADE", "AskTell", "Best", "Binary", "Choice", "Coded", "Comparison",
    "Evaluation", "InputError", "Integer", "Interrupted", "Migration", "Mixed", "Permutation", "Problem", "Program",
    "Progress", "Real", "Result", "RunError", "Stop", "compare", "load", "make_problem", "minimize", "resume", "run",
    "sweep",
]  # fmt: skip
