from pathlib import Path

import numpy as np
import pytest

import hflhfs
from benchmarks.saliency_measures import toy_cases
from hflhfs import applications, datasets, evaluation


def test_the_measures_agree_with_pysodmetrics():
    """`python -m benchmarks.saliency_measures` wrote the peer's scores."""
    ours = evaluation.summarise_saliency(
        [evaluation.count_saliency(m / 255, truth) for m, truth in toy_cases()]
    )
    with np.load(Path(__file__).parent / "fixtures" / "peers.npz") as stored:
        np.testing.assert_allclose(list(ours.values()), stored["saliency"], atol=1e-6)


@pytest.mark.parametrize("model", ["hfs", "egb", "fast"])
def test_the_flower_is_salient(model):
    result = hflhfs.saliency(datasets.photo("flower", side=400), model=model)
    assert result.dtype == np.float32 and result.min() >= 0 and result.max() <= 1
    assert result[100:180, 160:230].mean() > 0.8 and result[:, :60].mean() < 0.1


@pytest.mark.parametrize("seed", range(8))
def test_features_are_finite_for_any_regions(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 50, 2)
    labels = np.unique(random.integers(0, 1 + seed, shape), return_inverse=True)[1].reshape(shape)
    features = applications.region_features(random.integers(0, 256, (*shape, 3), np.uint8), labels)
    assert features.shape == (labels.max() + 1, 93) and np.isfinite(features).all()
    assert features[:, 66].sum() == pytest.approx(1)  # the regions' shares of the image


def test_a_stored_forest_learns_a_rule(tmp_path):
    rows = np.random.default_rng(0).random((900, 95), np.float32)
    rows[:, -1] = rows[:, 5] > 0.5
    applications.train_saliency([rows[:800]], 20).save(tmp_path / "mine.npz")
    predicted = applications.SaliencyForest.load(tmp_path / "mine.npz").predict(rows[800:, :93])
    assert np.mean((predicted > 0.5) == rows[800:, -1]) > 0.95


def test_a_blank_image_has_nothing_salient():
    assert not hflhfs.saliency(np.full((90, 120, 3), 0.4)).any()


def test_trees_that_draw_more_rows_grow_larger():
    rows = np.random.default_rng(0).random((400, 95), np.float32)
    few, many = (applications.train_saliency([rows], 3, draws) for draws in (40, 400))
    assert len(few.roots) == len(many.roots) == 3 and 3 * len(few.values) < len(many.values)
