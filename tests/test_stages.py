import subprocess
import sys
from dataclasses import replace

import pytest
from test_fingerprint import key

import hflhfs
from hflhfs._core import storage
from hflhfs.course import Run
from hflhfs.datasets import toy

pytestmark = pytest.mark.usefixtures("cache")


def test_keys_are_the_same_in_every_process_and_after_use(monkeypatch):
    script = """
import torch, hflhfs
from hflhfs.course.fingerprint import fingerprint
def f(sample):
    assert sample.name not in {"a", "b", "c"}
    return hflhfs.evaluation.count_matches(sample.boundaries[0] * 1.0, sample.boundaries, 3)
torch.manual_seed(0)
values = f, hflhfs.datasets.toy("val", 1), {"x", "y", "z"}, torch.nn.Linear(2, 2)
values += hflhfs.segment, hflhfs.boundaries, hflhfs.hfs.Merger, hflhfs.hfl.Head, hflhfs.modern.Fast
print(fingerprint(values))
f(values[1][0])
hflhfs.segment(values[1][0].image)
print(fingerprint(values))
"""
    keys = []
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        keys += subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert len(keys) == 4 and len(set(keys)) == 1


def double(x, extra=0):
    print(x)
    return 2 * x + extra


def test_a_stage_is_shared_between_notebooks_and_sizes(capsys):
    assert Run("a", "toy").stage(double)(1) == Run("b", "full").stage(double)(x=1) == 2
    assert Run("a", "toy").stage(double)(3) == 6
    assert capsys.readouterr().out.split() == ["1", "3"]


def test_only_a_stage_that_consults_the_run_is_keyed_by_size():
    picks, maps = "def f(): return run.pick(toy=1, quick=2, full=3)", "def f(): return run.map(abs, [1])"
    assert (
        key(picks, run=Run("a", "toy")) == key(picks, run=Run("b", "toy")) != key(picks, run=Run("a", "full"))
    )
    assert key(maps, run=Run("a", "toy")) == key(maps, run=Run("b", "full"))


def test_a_stage_notices_the_weights_that_it_loaded_and_no_others(tmp_path, monkeypatch, capsys):
    merger, run, mine = hflhfs.hfs.Merger.load(), Run("a", "toy"), str(tmp_path / "mine.npz")
    monkeypatch.setattr(storage, "SHIPPED", tmp_path)
    monkeypatch.setattr(storage, "path_of", storage.path_of.__wrapped__)

    def step(name):
        print("computed")
        return hflhfs.models.choose("hfs", weights=name).step

    inner = run.stage(step)
    outer = run.stage(lambda name: inner(name))
    mapped = run.stage(lambda name: run.map(step, [name, name], jobs=1)[0])
    for new, name in enumerate([None, None, mine, mine], start=4):
        replace(merger, step=new).save(name or tmp_path / "hfs.npz")
        assert inner(name) == outer(name) == mapped(name) == new
    capsys.readouterr()
    merger.save(tmp_path / "hfs-enhanced.npz")
    assert (outer(None), mapped(None), outer(mine)) == (5, 5, 7) and not capsys.readouterr().out


def test_a_stage_notices_the_code_of_the_model_that_it_named_and_of_no_other(monkeypatch, capsys):
    @Run("a", "toy").stage
    def count():
        print("computed")
        return hflhfs.segment(hflhfs.datasets.photo(side=99), "fast").max()

    before = count()
    monkeypatch.setattr(hflhfs.modern.Best, "radius", 2)
    assert count() == before and capsys.readouterr().out.count("computed") == 1
    monkeypatch.setattr(hflhfs.modern.Fast, "rule", hflhfs.modern.MergeRule(speck=0.2))
    assert count() < before


def test_a_map_resumes_where_it_was_interrupted(capsys, monkeypatch, cache):
    def fragile(x, extra):
        import os

        if os.environ["STOP_AT"] == str(x):
            raise KeyboardInterrupt
        return double(x, extra)

    run = Run("a", "toy")
    monkeypatch.setenv("STOP_AT", "2")
    with pytest.raises(KeyboardInterrupt):
        run.map(fragile, range(4), 1, jobs=1)
    assert len(list((cache / "stages").iterdir())) == 2
    monkeypatch.setenv("STOP_AT", "never")
    assert run.map(fragile, range(4), 1, jobs=1) == [1, 3, 5, 7]
    assert capsys.readouterr().out.split() == ["0", "1", "2", "3"]
    assert run.map(fragile, range(4), extra=0, jobs=2) == [0, 2, 4, 6]


def test_samples_are_cached_one_by_one():
    samples = toy("val", 2)
    means = Run("a", "toy").map(lambda sample: sample.image.mean(), samples)
    assert means == [sample.image.mean() for sample in samples]
