import json
import lzma
import shutil

import numpy as np
import pytest

from hflhfs import applications, datasets, evaluation, hfs
from hflhfs.course import Run, Scores, compare, recorded, recorded_scores, records, score


def means(values, name="R²"):
    return Scores("means", [{name: value} for value in values])


def test_pairing_shows_a_small_steady_gain_among_images_that_differ_widely():
    values = np.random.default_rng(0).random(50)
    change = compare(means(values), means(values + 0.001), "R²")
    assert change == pytest.approx({"Difference": 0.001, "Low": 0.001, "High": 0.001, "Verdict": "held"})
    assert compare(means(values), means(values[::-1] + 0.001), "R²")["Verdict"] == "not shown"
    assert compare(means(values + 0.001), means(values), "R²")["Verdict"] == "reversed"


@pytest.mark.parametrize("figure", ["VI", "VI OIS", "MAE", "N@75% at 0.7"])
def test_less_is_better_for_errors(figure):
    assert compare(means([2, 3], figure), means([1, 1], figure), figure)["Verdict"] == "held"


def test_a_published_value_is_a_fixed_bar_and_the_interval_is_the_normal_one():
    values = np.random.default_rng(1).normal(0.5, 0.1, 400)
    change = compare(0.4, means(values), "R²")
    assert change["Difference"] == pytest.approx(values.mean() - 0.4)
    assert change["High"] - change["Low"] == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)


def test_sides_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="same images"):
        compare(means([1, 2]), means([1]), "R²")


def test_a_figure_that_is_never_reached_gets_no_verdict():
    missed = Scores("boxes", [evaluation.best_overlaps(np.zeros((0, 4)), [[0, 0, 9, 9]], [1])] * 3)
    assert compare(missed, missed, "N@75% at 0.7", 20)["Verdict"] == "not shown"


def test_every_task_is_recomputed_from_its_stored_counts(cache, tmp_path, monkeypatch):
    samples, scenes = datasets.toy("val", 2), datasets.toy_objects("val", 2)
    lines = [np.tile(np.float32(evaluation.label_boundaries(s.classes)), (20, 1, 1)) / 2 for s in scenes]
    boxes = score("boxes", "hfs", scenes, method="bing-mtse").counts
    stored = {
        "boundaries": score("boundaries", "fast", samples),
        "regions": score("regions", "hfs", samples, scales=[1, 2]),
        "boxes": Scores("boxes", [*boxes, boxes[0][:0]]),
        "saliency": score("saliency", "hfs", scenes),
        "classes": Scores("classes", [evaluation.count_overlap(s.classes[::-1], s.classes) for s in scenes]),
        "lines": Scores(
            "class boundaries", [evaluation.count_class_matches(m, s.classes) for m, s in zip(lines, scenes)]
        ),
        "means": means([0.25, 1 / 3]),
    }
    run = Run("98_all", "toy")
    run.record("test", stored, samples)
    (tmp_path / "results").mkdir()
    for path in run.folder.glob("results.*"):
        shutil.copy(path, tmp_path / "results" / path.name.replace("results", run.name))
    monkeypatch.setattr(records, "HOME", tmp_path)
    for name, scores in recorded_scores("98", "test").items():
        assert recorded("98", "test")["value"][name] == stored[name].figures
        assert scores.figures == pytest.approx(stored[name].figures, abs=1e-4)
    with pytest.raises(OSError, match="hflhfs publish 98"):
        recorded_scores("98", "val")


@pytest.mark.parametrize("path", sorted((records.HOME / "results").glob("*.xz")), ids=lambda path: path.name)
def test_the_published_figures_follow_from_the_published_counts(path):
    notebook = path.name.split(".")[0]
    for name in json.loads(lzma.decompress(path.read_bytes())):
        record = recorded(notebook, name)
        for row, scores in recorded_scores(notebook, name).items():
            assert len(scores.counts) == record["count"]
            ours, theirs = (
                np.array([*each.values()], float) for each in (scores.figures, record["value"][row])
            )
            np.testing.assert_allclose(ours, theirs, rtol=2e-3, atol=1e-4)


def test_the_packages_settings_are_those_that_the_experiments_chose():
    assert (
        applications.EdgeBoxSettings(**recorded("10", "chosen")["value"]["HFL"])
        == applications.EdgeBoxSettings()
    )
    for name, model in (("egb", applications.Egb()), ("hfs", hfs.Merger.load())):
        assert model.application_scale("boxes") == recorded("10", "scales")["value"][name]
        assert model.application_scale("saliency") == recorded("11", "settings")["value"][name]["scale"]
