import json
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage.morphology import thin
from sklearn.metrics import mutual_info_score, rand_score

from hflhfs import evaluation
from hflhfs.evaluation.folders import evaluate_boundaries
from hflhfs.evaluation.matching import match_each


def best_matching(predicted, truth, radius):
    distance = cdist(np.argwhere(predicted), np.argwhere(truth))
    chosen = distance[linear_sum_assignment(np.where(distance <= radius, distance - 200 * radius, 0))]
    return np.sum(chosen <= radius), chosen[chosen <= radius].sum()


@pytest.mark.parametrize("seed", range(30))
def test_the_matching_stays_optimal_while_pixels_come_and_go(seed):
    random = np.random.default_rng(seed)
    shape, tolerance = random.integers(12, 30, 2), random.uniform(0.06, 0.1)
    truth = random.random(shape) < random.uniform(0.03, 0.5)
    present = random.random((6, shape.prod())) < random.uniform(0.02, 0.6, (6, 1))
    pixels = np.arange(shape.prod())
    for chosen, partners in zip(present, match_each(pixels, present, truth, tolerance), strict=True):
        paired = partners >= 0
        assert chosen[paired].all()
        assert len(set(partners[paired])) == paired.sum()
        gaps = np.argwhere(paired.reshape(shape)) - np.argwhere(truth)[partners[paired]]
        expected = best_matching(chosen.reshape(shape), truth, tolerance * np.hypot(*shape))
        np.testing.assert_allclose((paired.sum(), np.linalg.norm(gaps, axis=1).sum()), expected, atol=1e-3)


def test_the_radius_is_inclusive_and_a_greedy_choice_is_undone():
    predicted, truth = np.zeros((2, 60, 80), bool)  # the diagonal is 100
    predicted[5, [10, 12]], truth[5, [12, 14]] = True, True
    assert evaluation.match(predicted, truth, 0.02)[0].sum() == 2
    assert evaluation.match(predicted, truth, 0.0199)[0].sum() == 1


@pytest.mark.parametrize("seed", range(20))
def test_thinning_agrees_with_scikit_image(seed):
    random = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(random.normal(size=random.integers(1, 50, 2)), random.uniform(0, 3))
    np.testing.assert_array_equal(evaluation.thin(field > 0), thin(field > 0))


@pytest.mark.parametrize("seed", range(5))
def test_a_thresholds_counts_do_not_depend_on_the_other_thresholds(seed):
    random = np.random.default_rng(seed)
    strengths, truth = random.random((40, 50)) ** 4, random.random((3, 40, 50)) < 0.1
    alone = [
        evaluation.count_matches(strengths, truth, [level], 0.05)[0] for level in evaluation.thresholds(9)
    ]
    np.testing.assert_array_equal(evaluation.count_matches(strengths, truth, 9, 0.05), alone)


def test_counts_agree_with_pyedgeevals_stored_ones():
    stored = json.loads((Path(__file__).parent / "fixtures" / "pyedgeeval.json").read_text())
    with np.load(Path(__file__).parent / "fixtures" / "toy_maps.npz") as toy:
        counts = evaluation.count_matches(toy["levels"] / 255, toy["truth"], stored["thresholds"])
    np.testing.assert_array_equal(counts[:, [1, 3]], np.array(stored["counts"])[:, [1, 3]])
    np.testing.assert_allclose(counts, stored["counts"], rtol=0.01)  # its outlier links are random


def test_hed_scores_as_in_the_reference(bsds_root):
    reference = bsds_root.parent / "reference" / "hed"
    if not reference.is_dir():
        pytest.skip("HED's reference maps are absent")
    scores = evaluate_boundaries(reference / "maps", bsds_root / "BSDS500/data/groundTruth/test")
    expected = np.loadtxt(reference / "eval_bdry.txt")[[3, 6, 7]]
    np.testing.assert_allclose([scores.ods, scores.ois, scores.ap], expected, atol=0.002)


def test_perfect_and_blank_predictions():
    truth = np.eye(50, dtype=bool)[None]
    assert evaluation.score_boundaries([truth[0]], [truth]).ods == 1
    blank = evaluation.score_boundaries([np.zeros((50, 50))], [truth])
    assert (blank.ods, blank.ois, blank.ap) == (0, 0, 0)


def test_consensus_keeps_only_what_everyone_drew_nearby():
    truth = np.zeros((3, 200, 200), bool)
    for annotator in range(3):
        truth[annotator, 50 + annotator, 20:120] = True
    truth[:2, 150, 20:60] = truth[2, 100, 20:30] = True
    assert np.argwhere(evaluation.consensus(truth)[0]).tolist() == [[52, column] for column in range(20, 120)]


def test_label_boundaries_follow_the_benchmarks_rule():
    labels = np.array([[0, 0, 1], [0, 0, 1], [2, 0, 1]])
    assert evaluation.label_boundaries(labels).astype(int).tolist() == [[0, 1, 0], [1, 1, 0], [1, 1, 0]]


@pytest.mark.parametrize("seed", range(10))
def test_region_measures_agree_with_scikit_learn_however_regions_are_numbered(seed):
    random = np.random.default_rng(seed)
    ours, theirs = random.integers(0, random.integers(1, 9, (2, 1, 1)), (2, 11, 13))
    counts = evaluation.compare_regions([ours, ours * 10**12 - 5], theirs[None])
    a, b = ours.ravel(), theirs.ravel()
    vi = (mutual_info_score(a, a) + mutual_info_score(b, b) - 2 * mutual_info_score(a, b)) / np.log(2)
    best = [max(np.sum((a == i) & (b == j)) / np.sum((a == i) | (b == j)) for i in set(a)) for j in b]
    np.testing.assert_allclose(counts.pri, rand_score(a, b))
    np.testing.assert_allclose(counts.vi, vi, atol=1e-12)
    np.testing.assert_allclose(counts.covering, np.mean(best))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluation.count_matches(np.full((4, 4), 200), np.zeros((1, 4, 4))), "255"),
        (lambda: evaluation.count_matches(np.full((4, 4), np.nan), np.zeros((1, 4, 4))), "NaN"),
        (lambda: evaluation.count_matches(np.zeros((4, 4)), np.zeros((4, 4))), "annotators"),
        (lambda: evaluation.count_matches(np.zeros((4, 4)), np.zeros((1, 4, 4)), 0), "threshold"),
        (lambda: evaluation.match(np.eye(4), np.eye(4), tolerance=3), "share of the diagonal"),
        (lambda: evaluation.compare_regions([np.eye(4)], np.zeros((1, 4, 4), int)), "whole numbers"),
        (lambda: evaluation.compare_regions([np.eye(4, dtype=int)], np.zeros((1, 2, 8), int)), "one size"),
        (lambda: evaluation.summarise_boundaries([]), "nothing"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
