"""An island-model parallel genetic algorithm.

Names are imported on first use, so that `--help` and workers load only what they need.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from islands.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if not name.startswith("_") and importlib.util.find_spec(f"{__name__}.{name}"):
        return importlib.import_module(f"{__name__}.{name}")
    if name == "__all__" or not name.startswith("_"):
        api = importlib.import_module("islands.api")
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module 'islands' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __getattr__("__all__")
