"""A study file, and the trials that it asks for."""

import hashlib
import itertools
import math
import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from islands.analysis.trials import label_of
from islands.catalogue import Count, Number, Settings, Whole
from islands.config.resolve import OPTIONS, resolve
from islands.config.tables import read_toml, with_setting
from islands.errors import InputError
from islands.storage.identity import Identity
from islands.usercode.code import locate

MAX_TRIALS = 1_000_000  # each is a file, and a larger study is likely a slip in the grid
_LONGEST_FOLDER_LABEL = 80  # well within any file system's limit on a name


class Variant(NamedTuple):
    """One setting of a study. It is run once with each seed."""

    label: str
    values: dict[str, Any]  # what it changes in the base config, by dotted key
    config: dict[str, Any]
    problem: Identity
    code: list[Any]  # all of the user's functions that it runs

    def file(self, folder: Path, seed: int) -> Path:
        """The name follows the values, so that a study may grow without mixing its files up."""
        words = re.sub(r"[^A-Za-z0-9.]+", "-", self.label).strip("-.")[:_LONGEST_FOLDER_LABEL]
        digest = hashlib.sha256(repr((self.label, self.values)).encode()).hexdigest()[:8]
        name = f"{words}-{digest}" if words else digest
        return folder / name / f"seed-{seed}.h5"


def _read_if_named(base: Any) -> Any:
    return read_toml(locate(base)) if isinstance(base, str | os.PathLike) else base


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """`a.b = 1` sets one key, quoted or not. A table with a kind replaces the whole part."""
    for name, value in table.items():
        if isinstance(value, Mapping) and not isinstance(value.get("kind"), str):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


class Study(Settings):
    """A sweep: changes to one config, each run with several seeds.

    Attributes:
        base: The config, as a file or a table.
        grid: A list of values for each of some keys. Every combination is run.
        settings: Further single changes, each of which may have a `name`.
        seeds: How many, from 1 on, or a list of them.
        budget: The evaluations at which runs are compared.
        target: The fitness at which a run has succeeded.
    """

    base: Annotated[dict[str, Any], BeforeValidator(_read_if_named)]
    grid: dict[str, Any] | None = None
    settings: list[dict[str, Any]] | None = None
    seeds: Annotated[Count, Field(le=MAX_TRIALS)] | Annotated[list[Whole], Field(min_length=1)] = 10
    budget: Count | None = None
    target: Number | None = None

    @cached_property
    def seed_list(self) -> list[int]:
        if isinstance(self.seeds, list):
            return list(dict.fromkeys(self.seeds))  # without repeats
        return list(range(1, self.seeds + 1))

    @cached_property
    def variants(self) -> list[Variant]:
        variants: dict[str, Variant] = {}
        for values in self._changes():
            label = str(values.pop("name", None) or label_of(values))
            if label in variants:
                advice = "Remove one, or give each a name."
                raise InputError(f"the setting '{label}' comes twice. {advice}")
            variants[label] = self._variant(label, values)
        return list(variants.values())

    def _changes(self) -> list[dict[str, Any]]:
        """What each variant changes: the grid's combinations, and then the listed settings."""
        grid = dict(_dotted(self.grid or {}))
        listed = [dict(_dotted(setting)) for setting in self.settings or ()]
        for key, values in grid.items():
            if not isinstance(values, list) or not values:
                raise InputError(f"should be a list of values, got {values!r}", f"grid.{key}")

        grid_size = math.prod(len(values) for values in grid.values())
        trials = (grid_size + len(listed)) * len(self.seed_list)
        if trials > MAX_TRIALS:
            raise InputError(f"the study has {trials:,} trials, and the limit is {MAX_TRIALS:,}")

        if listed and not grid:
            return listed
        # An empty grid has one combination, which is the base config as it stands.
        combinations = itertools.product(*grid.values())
        return [dict(zip(grid, values, strict=True)) for values in combinations] + listed

    def _variant(self, label: str, values: dict[str, Any]) -> Variant:
        config = {key: value for key, value in self.base.items() if key not in OPTIONS}
        try:
            for key, value in values.items():
                if key in ("seed", *OPTIONS):
                    raise InputError("cannot be varied: the sweep sets it", key)
                config = with_setting(config, key, value)
            plan = resolve(config, 0)
            plan.check_initial()
        except InputError as error:
            raise InputError(f"in the setting '{label}': {error}") from None
        identity = Identity.of_problem(plan.problem)
        return Variant(label, values, config, identity, code=list(plan.code().values()))

    def trials(self) -> list[tuple[Variant, int]]:
        """Each variant with each seed."""
        return list(itertools.product(self.variants, self.seed_list))


def read_study(source: str | os.PathLike | Mapping[str, Any]) -> Study:
    """A study from a file or a table, with every one of its configs checked."""
    table = source if isinstance(source, Mapping) else read_toml(source)
    study = Study.build(table)
    _ = study.variants  # raises now for a config that is wrong
    return study
