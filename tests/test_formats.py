"""Files that a released version wrote open whole, and resume. `fixtures/write.py` wrote them."""

import re
import shutil

import h5py
import numpy as np
import pytest
from support import ROOT

import islands
from islands import Algorithm
from islands.storage.layout import FORMAT_VERSION

FIXTURES = sorted((ROOT / "tests" / "fixtures").glob("format_*/*.h5"))
TABLES = ("migrations", "population", "snapshots", "evaluated", "front")
each_fixture = pytest.mark.parametrize(
    "path", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.stem}"
)


def test_the_fixtures_cover_every_format_and_algorithm_and_hold_no_path():
    for version in range(1, FORMAT_VERSION + 1):
        names = {path.stem for path in FIXTURES if path.parent.name == f"format_{version}"}
        assert names >= {"ga", "de", "shade", "cmaes", "eax", "nsga2"}
    assert names >= Algorithm.kinds.keys()
    assert not [path for path in FIXTURES if re.search(r'"[^"]*/', islands.load(path).config)]


@each_fixture
def test_it_opens_whole(path):
    old = islands.load(path)
    with h5py.File(path) as file:
        assert f"format_{file.attrs['format_version']}" == path.parent.name
        assert np.array_equal(old.best.genome, file["best/genome"])
        assert np.array_equal(old.history["best_fitness"], file["best_fitness"][()].ravel())
        for table in set(TABLES) & set(file):
            fitness = getattr(old, table).filter(regex="^fitness").to_numpy()
            assert np.array_equal(fitness.ravel(), file[f"{table}/fitness"][()].ravel())
        for name in old.stored.paths():
            np.testing.assert_array_equal(old.stored[name], file[name][()])
    assert "finished" in repr(old) and len(islands.compare([old]).trials) == 1


@each_fixture
def test_it_resumes_and_goes_on_improving(path):
    old = islands.load(path)
    shutil.copy(path, "run.h5")
    new = islands.resume("run.h5", stop={"generations": 100})
    # A budget may have cut the last generations short.
    whole = old.history.query(f"generation < {old.generations - 1}")
    assert new.generations == 100 and new.history[: len(whole)].equals(whole)
    assert new.migrations["generation"].max() == 100
    if path.stem.startswith("nsga"):
        assert new.hypervolume > old.hypervolume
    elif path.stem == "noise":
        assert new.best.genome @ new.best.genome < 1
    else:
        problem = islands.make_problem(new.settings["problem"])
        assert problem.signs[0] * new.best.fitness < problem.signs[0] * old.best.fitness
        assert new.best.fitness == pytest.approx(problem.evaluate(new.best.genome))


def test_migrants_that_were_on_their_way_arrive_after_the_resume():
    shutil.copy(ROOT / "tests" / "fixtures" / "format_1" / "delay.h5", "run.h5")
    old = islands.load("run.h5")
    new = islands.resume("run.h5", stop={"generations": 4})
    assert old.migrations.empty and len(new.migrations) == 4
    assert set(old.stored["best_fitness"][2]) <= set(new.migrations["fitness"])


@each_fixture
def test_a_resume_takes_up_every_saved_array(path):
    """Or a name that an upgrade step had missed would start afresh in silence."""
    checkpoint, _ = islands.load(path).stored.checkpoints()
    shutil.copy(path, "run.h5")
    islands.resume(
        "run.h5", stop={"generations": checkpoint.generation, "seconds": 999, **budget(path)}
    )
    again, _ = islands.load("run.h5").stored.checkpoints()
    assert again.generation == checkpoint.generation
    pairs = zip(
        [checkpoint.coordinator, *checkpoint.islands],
        [again.coordinator, *again.islands],
        strict=True,
    )
    for before, after in pairs:
        for name, array in before.items():
            np.testing.assert_array_equal(after[name], array, name)


def budget(path):
    stop = islands.load(path).settings["stop"]
    return {"evaluations": stop["evaluations"]} if "evaluations" in stop else {}


@pytest.mark.parametrize("folder", sorted({path.parent for path in FIXTURES}), ids=lambda f: f.name)
def test_a_search_by_ask_and_tell_goes_on(folder):
    shutil.copy(folder / "told" / "ask_and_tell.h5", "run.h5")
    old = islands.load("run.h5")
    with islands.AskTell.resume("run.h5", stop={"generations": 40}) as search:
        while not search.done:
            search.tell((search.ask() ** 2).sum(axis=1))
    assert old.evaluations >= 12
    assert search.result.history[:2].equals(old.history[:2])
    assert search.best.fitness < old.best.fitness / 10
