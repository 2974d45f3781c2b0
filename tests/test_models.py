"""A model is an object: every call takes one, and one harness scores it."""

from dataclasses import replace

import numpy as np
import pytest

import hflhfs
from hflhfs import applications, course, datasets, evaluation, hfl, hfs, models, modern

PHOTO = datasets.photo("coffee", side=120)
CALLS = {
    "boundaries": hflhfs.boundaries,
    "segment": hflhfs.segment,
    "segment_batch": lambda image, model: hflhfs.segment_batch([image], model)[0],
    "hierarchy": lambda image, model: hflhfs.hierarchy(image, model).contours,
    "semantic_boundaries": lambda image, model: hflhfs.semantic_boundaries(image, model=model),
    "edgeboxes": lambda image, model: hflhfs.proposals(image, model=model)[1],
    "bing-mtse": lambda image, model: hflhfs.proposals(image, "bing-mtse", model=model)[0],
    "saliency": lambda image, model: hflhfs.saliency(image, model=model),
}


class Stripes(models.Model):
    """A new model takes this much."""

    def regions(self, image, scale):
        return (np.indices(image.shape)[1] // round(20 * scale)).astype(np.int32)


@pytest.mark.parametrize("name", models.MODELS)
def test_each_row_says_what_its_model_gives(name):
    assert models.choose(name).gives == models.MODELS[name].gives


@pytest.mark.parametrize("name", CALLS)
def test_every_call_takes_an_object_and_uses_its_weights(name):
    fast = modern.Fast.load()
    tuned = replace(fast, parameters=fast.parameters * np.float16(0.9))
    expected = CALLS[name](PHOTO, "fast")
    np.testing.assert_array_equal(CALLS[name](PHOTO, fast), expected)
    assert not np.array_equal(CALLS[name](PHOTO, tuned), expected)


@pytest.mark.parametrize(
    ("call", "name", "model"),
    [
        (hflhfs.boundaries, "hfl", hfl.Head.load()),
        (hflhfs.boundaries, "se", hfl.Forest.load()),
        (hflhfs.segment, "hfs-enhanced", hfs.Merger.load(shipped="hfs-enhanced")),
        (hflhfs.semantic_segmentation, "se", hfl.Forest.load()),
    ],
)
def test_the_papers_weights_are_models(call, name, model):
    np.testing.assert_array_equal(call(PHOTO, model=model), call(PHOTO, model=name))


def test_a_head_keeps_its_own_forest_but_does_not_save_it(tmp_path):
    forest = hfl.train_forest(datasets.toy("train", 1), patches=500)
    mine = replace(hfl.Head.load(), forest=forest)
    np.testing.assert_array_equal(hflhfs.boundaries(PHOTO, mine), hflhfs.boundaries(PHOTO, forest=forest))
    mine.save(tmp_path / "mine.npz")
    assert hfl.Head.load(tmp_path / "mine.npz").forest is None


def test_a_users_own_class_serves_calls_and_applications():
    assert hflhfs.segment(PHOTO, Stripes(), 2).max() == 2
    assert len(np.unique(hflhfs.saliency(PHOTO, model=Stripes()))) <= 6


def test_a_model_that_cannot_give_the_result_is_refused_with_those_that_can():
    with pytest.raises(ValueError, match=r"'hfl' or 'se' or 'fast' or 'best'.*not a Merger"):
        hflhfs.boundaries(PHOTO, hfs.Merger.load())
    with pytest.raises(ValueError, match="own weights"):
        hflhfs.segment(PHOTO, hfs.Merger.load(), weights="other.npz")
    with pytest.raises(ValueError, match="not 'egb'"):
        hflhfs.segment(PHOTO, "egb")


def test_egb_has_the_scales_that_its_experiments_chose():
    np.testing.assert_array_equal(
        hflhfs.saliency(PHOTO, model="egb"), hflhfs.saliency(PHOTO, model=applications.Egb(), scale=1.5)
    )
    boxes = [hflhfs.proposals(PHOTO, "bing-mtse", model="egb", scale=scale)[0] for scale in (None, 2)]
    np.testing.assert_array_equal(*boxes)


@pytest.mark.usefixtures("cache")
def test_the_harness_scores_what_the_public_call_returns():
    samples = datasets.toy("val", 2)
    maps = [hflhfs.boundaries(sample.image, "se") for sample in samples]
    expected = evaluation.score_boundaries(maps, [sample.boundaries for sample in samples])
    assert course.score("boundaries", "se", samples).figures["ODS"] == expected.ods
    for model in ("fast", "hfs", Stripes()):
        cuts = [
            evaluation.compare_regions([hflhfs.segment(s.image, model, 2)], s.segmentations) for s in samples
        ]
        scores = course.score("regions", model, samples, scales=[2])
        assert scores.figures["VI"] == evaluation.summarise_regions(cuts).vi_ods
        assert scores.summarise(scores.counts) == scores.figures


@pytest.mark.usefixtures("cache")
@pytest.mark.parametrize(("task", "measure"), [("classes", "PP-IOU"), ("class boundaries", "MF")])
def test_the_harness_gives_true_classes_a_high_score(task, measure):
    scene = datasets.toy_objects("val", 1)[0]
    truth = np.eye(21, dtype=np.float32)[scene.classes]
    assert course.score(task, "fast", [scene], probabilities=truth).figures[measure] > 60
