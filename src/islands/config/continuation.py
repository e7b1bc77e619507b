"""The plan for continuing a saved run: the same search, perhaps with another stop."""

import tomllib
from collections.abc import Mapping
from typing import Any

import numpy as np

from islands.config.resolve import resolve
from islands.config.tables import differences
from islands.core.errors import InputError
from islands.model.plan import Plan
from islands.storage.reader import StoredRun

# What may differ: when to stop and save, how failures are met, and where the code and data now are.
_FREE = {
    "stop", "save_seconds", "evaluation.retries", "evaluation.timeout", "evaluation.on_error",
    "problem.path", "problem.name", "problem.files", "initial.path",
}  # fmt: skip


def saved_config(run: StoredRun) -> dict[str, Any]:
    return tomllib.loads(run.attributes["config"])


def continued_plan(run: StoredRun, config: Mapping[str, Any]) -> Plan:
    """`config` describes the whole run again. Where it leaves a choice to the defaults, the saved choice holds."""
    saved = saved_config(run)
    given = {key: value for key, value in config.items() if value is not None}
    kept: dict[str, Any] = {key: saved[key] for key in ("islands", "seed", "stop") if key in saved}
    if "algorithm" not in given:  # the set-up follows the budget, which may have grown
        kept |= {"algorithm": saved["algorithm"], "initial": saved["initial"]}
        if isinstance(migration := given.get("migration", {}), Mapping):
            given["migration"] = saved["migration"] | dict(migration)
    plan = resolve(kept | given, saved["seed"])
    for key, old, new in differences(saved, plan.to_config()):
        if not _may_differ(key, old, new):
            raise InputError(f"cannot resume {run.path}: {key} was {old!r:.80}, and is now {new!r:.80}")
    for name, array in plan.problem.arrays().items():
        if not np.array_equal(array, run[f"problem/{name}"]):
            raise InputError(f"cannot resume {run.path}: the problem's data has changed, in its {name}")
    return plan


def _may_differ(key: str, old: Any, new: Any) -> bool:
    if key in _FREE or key.partition(".")[0] in _FREE:
        return True
    # A function or program may have moved, as long as it has the same name.
    if isinstance(old, str) and isinstance(new, str):
        marker = ":" if ":" in old else "/"
        return marker in old and old.rpartition(marker)[2] == new.rpartition(marker)[2]
    return False
