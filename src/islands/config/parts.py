"""Fills the catalogue. A part registers itself where it is defined, so a new module needs no entry here."""

import importlib
import pkgutil

for name in ("islands.operators", "islands.algorithms", "islands.problems"):
    for module in pkgutil.iter_modules(importlib.import_module(name).__path__):
        importlib.import_module(f"{name}.{module.name}")
