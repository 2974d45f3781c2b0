from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import hflhfs
from benchmarks.crf import toy_case
from hflhfs import applications, datasets, evaluation
from hflhfs._core.files import data_folder

FIXTURES = Path(__file__).parent / "fixtures"
SCENE = datasets.toy_objects("test", 1)[0]


@pytest.fixture(scope="module")
def probabilities():
    return toy_case()[1]


def test_the_crf_agrees_with_pydensecrf(probabilities):
    """`python -m benchmarks.crf --store` wrote the peer's labels."""
    with np.load(FIXTURES / "peers.npz") as stored:
        theirs = stored["crf"]
    ours = applications.dense_crf(SCENE.image, probabilities, device="cpu")
    assert np.mean(ours.argmax(0) == theirs) >= 0.99 > np.mean(probabilities.argmax(0) == theirs)
    np.testing.assert_allclose(ours.sum(0), 1, atol=1e-4)


@pytest.mark.parametrize("depth", [1, 2, 5])
def test_the_lattice_is_close_to_a_true_gaussian_blur(depth):
    random = np.random.default_rng(depth)
    features = random.uniform(0, 4, (2000, depth)).astype(np.float32)
    values = np.column_stack([np.sin(features[:, 0]), np.ones(2000)]).astype(np.float32)
    exact = np.exp(-np.square(features[:, None] - features).sum(2) / 2) @ values
    ours = applications.gaussian_filter(features)(torch.tensor(values)).numpy()
    assert np.abs(ours[:, 0] / ours[:, 1] - exact[:, 0] / exact[:, 1]).mean() < 0.04


def test_eigenvectors_move_an_outline_that_colour_cannot_see():
    image, lines = np.zeros((40, 60, 3), np.uint8), np.zeros((40, 60), np.float32)
    lines[:, 29] = 1
    beliefs = np.zeros((21, 40, 60), np.float32)
    beliefs[7] = np.interp(np.arange(60), [10, 60], [0.9, 0.1])
    beliefs[0] = 1 - beliefs[7]
    settings = applications.CrfSettings(0, 3, 0, 30, 6, spectral_weight=5, spectral_sigma=0.5)
    blank, guided = (
        hflhfs.semantic_segmentation(image, probabilities=beliefs, boundary_map=each, crf=settings)[20] == 7
        for each in (0 * lines, lines)
    )
    assert blank.sum() >= 32 and guided.sum() in (29, 30)


def test_the_shipped_head_finds_the_person_and_the_cat():
    for name, found in (("astronaut", "person"), ("cat", "cat")):
        classes = hflhfs.semantic_segmentation(datasets.photo(name, side=200), model=None)
        assert classes.dtype == np.uint8 and np.mean(classes == datasets.CLASSES.index(found)) > 0.3


def test_a_network_like_torchvisions_is_accepted():
    from torchvision.models.segmentation import lraspp_mobilenet_v3_large

    network = lraspp_mobilenet_v3_large(weights=None, weights_backbone=None)
    with pytest.raises(ValueError, match="eval"):
        applications.class_probabilities(SCENE.image, classifier=network)
    sizes = []
    network.register_forward_pre_hook(lambda _, inputs: sizes.append(inputs[0].shape[2:]))
    network.classifier.low_classifier.bias.data[12] = 100
    assert (hflhfs.semantic_segmentation(SCENE.image, classifier=network.eval(), crf=None) == 12).all()
    assert sizes == [(520, 778)]  # the size that torchvision's were trained at


@pytest.mark.parametrize("call", [hflhfs.semantic_segmentation, hflhfs.semantic_boundaries])
def test_wrong_probabilities_are_named(call, probabilities):
    wrong = {
        "shape": [probabilities[1:], probabilities[:, 1:], probabilities[0]],
        "softmax": [np.log(probabilities), 255 * probabilities, np.nan * probabilities],
        "sum to 1": [probabilities / 2],
    }
    for cause, cases in wrong.items():
        for case in cases:
            with pytest.raises(ValueError, match=cause):
                call(SCENE.image, probabilities=case)


@pytest.mark.parametrize("rule", ["max", "mode"])
def test_true_outlines_go_to_their_own_classes(rule):
    truth = np.moveaxis(np.eye(21, dtype=np.float32)[SCENE.classes], 2, 0)
    lines = evaluation.label_boundaries(SCENE.classes)
    maps = hflhfs.semantic_boundaries(SCENE.image, rule=rule, boundary_map=lines, probabilities=truth)
    assert maps.shape == (20, *lines.shape) and not maps[3:].any() and not maps[:, ~lines].any()
    scores = evaluation.summarise_classes([evaluation.count_class_matches(maps, SCENE.classes)])
    assert scores and all(each.ods > 0.9 for each in scores.values())


def test_iou_by_hand():
    truth, found = np.uint8([[1, 1, 0, 255]]), np.uint8([[1, 2, 1, 1]])
    counts = [evaluation.count_overlap(found, truth), evaluation.count_overlap(truth % 255, truth)]
    assert evaluation.per_pixel_iou(counts)[:2] == pytest.approx([60, 0])
    assert evaluation.per_image_iou(counts)[:2] == pytest.approx([200 / 3, 0])


def test_the_sbd_benchmark_matches_its_own_demo():
    demo = data_folder() / "reference" / "sbd_demo"
    if not demo.is_dir():
        pytest.skip("the SBD demo's predictions are absent from HFLHFS_DATA")
    counts = []
    for scene in datasets.load("SBD", "trainval") + datasets.load("SBD", "test"):
        maps = np.zeros((20, *scene.classes.shape))
        maps[14] = np.array(Image.open(next(demo.rglob(f"{scene.name}.*"))).convert("L")) / 255
        counts.append(evaluation.count_class_matches(maps, scene.classes, scene.class_boundaries))
    assert evaluation.summarise_classes(counts)["person"].ods == pytest.approx(0.642639, abs=0.002)


def test_the_bootstrap_tells_a_gain_from_luck():
    before, noise = np.random.default_rng(0).normal(size=(2, 100))
    noise -= noise.mean()
    means = [np.array(evaluation.redrawn(np.mean, each, 200)) for each in (before, before + noise)]
    changes = [evaluation.interval(means[1] + gain - means[0]) for gain in (1, 0, -1)]
    assert [evaluation.verdict(change) for change in changes] == ["held", "not shown", "reversed"]
    assert changes[0]["High"] - changes[0]["Low"] == pytest.approx(2 * 1.96 * noise.std() / 10, rel=0.25)


def test_a_class_head_learns_classes_from_features():
    def features(scene):
        colours = torch.tensor(scene.image[::4, ::4]).float()
        return torch.cat([colours, 60 * torch.tensor(scene.classes[::4, ::4, None] == np.arange(4))], 2)

    scenes = datasets.toy_objects("train", 4)
    head = applications.train_class_head(
        list(map(features, scenes)), [s.classes for s in scenes], 400, dropout=0
    )
    found = head.probabilities(features(SCENE), SCENE.classes.shape).argmax(0)
    assert np.mean(found == SCENE.classes) > 0.93 > np.mean(SCENE.classes == 0)
