import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings
from support import ROOT

matplotlib.use("agg")
settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("ISLANDS_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "optima.csv").exists():
        pytest.skip("set ISLANDS_DATA to the folder of public instances")
    return folder
