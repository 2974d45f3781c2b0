from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hflhfs
from hflhfs import applications, hfl, hfs, modern
from hflhfs._core import storage

VERSION_1 = Path(__file__).parent / "fixtures" / "format-1"


@pytest.mark.parametrize(
    ("name", "call"), [("se", hflhfs.boundaries), ("hfl", hflhfs.boundaries), ("hfs", hflhfs.segment)]
)
def test_version_1_files_still_give_their_results(name, call, monkeypatch):
    """These files stand for what users have stored. Never regenerate them."""
    monkeypatch.setattr("hflhfs.hfl.head.tidy", lambda scores: scores)  # The stored map is point by point.
    options = {"forest": VERSION_1 / "se.npz"} if name == "hfl" else {}
    with np.load(VERSION_1 / "results.npz") as stored:
        result = call(stored["image"], name, weights=VERSION_1 / f"{name}.npz", **options)
        assert stored[name].max() > 0.2
        assert np.mean(np.abs(result - stored[name]) > 0.05) < 0.002


READERS = {
    "fast": lambda image, path: modern.Fast.load(path).predict(hfl.as_tensor(image)),
    "best": lambda image, path: modern.Best.load(path).predict(hfl.as_tensor(image)),
    "classes": lambda image, path: applications.class_probabilities(image, weights=path)[:4],
    "bing": lambda image, path: applications.Bing.load(path).windows(image)[1][:50],
    "saliency": lambda image, path: hflhfs.saliency(image, model="egb", scale=2, weights=path),
}


@pytest.mark.parametrize("name", READERS)
def test_version_1_files_of_the_later_kinds_still_give_their_results(name):
    """Never regenerate these either. The tolerance allows for machines that compute in half precision."""
    with np.load(VERSION_1 / "later-results.npz") as stored:
        result, expected = (
            READERS[name](stored["image"], VERSION_1 / f"{name}.npz"),
            stored[name].astype(float),
        )
    assert np.abs(result - expected).mean() < 0.1 * expected.std()


def test_a_version_2_file_still_gives_its_result():
    """Never regenerate this one either."""
    folder = VERSION_1.with_name("format-2")
    with np.load(VERSION_1 / "later-results.npz") as stored:
        result = READERS["fast"](stored["image"], folder / "fast.npz")
    np.testing.assert_allclose(result[:, :24, :24], np.load(folder / "fast-result.npy"), atol=1e-3)


def test_a_rewritten_file_is_read_again(tmp_path):
    for step in (8, 12):
        replace(hfs.Merger.load(), step=step).save(tmp_path / "mine")
        assert hfs.Merger.load(tmp_path / "mine").step == step


def test_wrong_damaged_and_later_files_are_named(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="holds weights for 'hfs'"):
        hfl.Forest.load(VERSION_1 / "hfs.npz")
    with pytest.raises(ValueError, match="not a Merger"):
        hfl.Forest.load(hfs.Merger.load())
    (tmp_path / "cut.npz").write_bytes((VERSION_1 / "se.npz").read_bytes()[:500])
    np.savez(tmp_path / "foreign.npz", weights=np.zeros(3))
    for name in ("cut.npz", "foreign.npz"):
        with pytest.raises(ValueError, match="damaged"):
            hfl.Forest.load(tmp_path / name)
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        hfs.Merger.load().save(tmp_path / "later.npz")
    with pytest.raises(ValueError, match="Upgrade"):
        hfs.Merger.load(tmp_path / "later.npz")


def test_shipped_weights_keep_to_their_budget():
    sizes = {path.stem: path.stat().st_size for path in storage.SHIPPED.glob("*.npz")}
    assert sizes["se"] <= 8e6 and sizes["hfl"] <= 4e6 and sum(sizes.values()) <= 25e6


def test_loaded_weights_cannot_be_changed_by_accident():
    for array in (hfs.Merger.load().weights, modern.Fast.load().parameters, hfl.Head.load().hidden_bias):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
