"""No size, shape or number of objects loses a plain edge, and flat ground is not shredded."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import hflhfs
from hflhfs import datasets, evaluation, hfl, hfs, modern
from hflhfs._core import graph
from hflhfs._core.lab import MARGIN, lab_planes
from hflhfs.modern.agglomeration import _contrast, _strength, merge_greedily

SHAPES = [(2, 2), (6, 6), (16, 16), (40, 40), (1, 50), (3, 900), (24, 64), (20, 5000), (64, 64)]


@pytest.mark.parametrize("model", ["hfs", "hfs-enhanced", "fast", "best"])
def test_half_black_and_half_white_is_two_regions_at_any_size_and_shape(model):
    wrong = []
    for shape in SHAPES:
        for axis in (0, 1):
            half = np.indices(shape)[axis] >= shape[axis] // 2
            labels = hflhfs.segment(half, model)
            if shape[axis] > 1 and not (labels.max() == 1 and np.mean(labels == half) > 0.8):
                wrong.append((shape, axis, int(labels.max() + 1)))
    assert not wrong, str(wrong)


@pytest.mark.parametrize(("model", "tiles"), [("fast", 1), ("fast", 3), ("fast", 6), ("best", 3)])
def test_every_coin_is_a_region(model, tiles):
    labels = hflhfs.segment(np.tile(data.coins(), (tiles, tiles)), model)
    assert np.sum((np.bincount(labels.ravel()) > 800) & (np.bincount(labels.ravel()) < 3500)) == 24 * tiles**2
    assert labels.max() < 1.15 * 24 * tiles**2


@pytest.mark.parametrize(("across", "radius", "noise"), [(1, 4, 0), (5, 20, 3), (12, 9, 6), (25, 6, 2)])
def test_discs_of_any_colour_stay_apart(across, radius, noise):
    random, pitch = np.random.default_rng(0), max(round(3.2 * radius), 300 // across)
    image = np.full((across * pitch, across * pitch, 3), 210, np.uint8)
    centres = np.argwhere(np.ones((across, across))) * pitch + pitch // 2
    for centre in centres.tolist():
        cv2.circle(image, centre, radius, random.integers(0, 140, 3).tolist(), -1, cv2.LINE_AA)
    labels = hflhfs.segment((image + random.normal(0, noise, image.shape)).clip(0, 255) / 255, "fast")
    assert len(set(labels[tuple(centres.T)]) - {labels[0, 0]}) == labels.max() == across**2


@pytest.mark.parametrize("model", ["fast", "best"])
def test_flat_ground_is_not_cut_into_strips(model):
    labels = hflhfs.hierarchy(datasets.photo(), model).cut(regions=2000)
    tall, wide = np.array(
        [[part.stop - part.start for part in box] for box in ndimage.find_objects(labels + 1)]
    ).T
    assert np.mean(((tall > 5 * wide) & (tall > 15))[labels]) < 0.02


@pytest.mark.parametrize("seed", range(4))
def test_with_colour_the_weakest_border_still_goes_first(seed):
    random, rule = np.random.default_rng(seed), modern.Fast.rule
    basins = modern.watershed(random.random((24, 24), np.float32))
    maps = random.integers(1, 256, (2, (24 + 2 * MARGIN) ** 2), np.uint8)
    left = graph.build(basins, lab_planes(random.integers(0, 256, (24, 24, 3), np.uint8)), maps)
    zones = np.zeros(len(left.regions), np.int32)
    for gone, kept in merge_greedily(left, rule, zones)[0]:
        shares, means = left.regions[:, 0] / basins.size, left.regions[:, 1:] / left.regions[:, :1].clip(1)
        weakest = min(
            left.edges, key=lambda edge: _strength(edge, _contrast(edge, means), shares, zones, rule)
        )
        assert {gone, kept} == set(weakest[:2])
        owners = np.where(np.arange(len(zones)) == gone, kept, np.arange(len(zones)))
        left = graph.contract(left, owners)


@pytest.mark.parametrize("unit", [1e-7, 1, 255, 1e9])
def test_egb_takes_distances_in_any_unit(unit):
    row = hfs.Graph(np.ones((5, 4), np.int64), np.array([[i, i + 1, 1, 0, 0] for i in range(4)]))
    assert hfs.egb(row, unit * np.array([1.0, 1, 3, 2]), unit * 3.0, 0.0).tolist() == [0, 0, 0, 1, 1]
    with pytest.raises(ValueError, match="finite"):
        hfs.egb(row, np.array([1, np.nan, 3, 2]), 3.0, 0.0)


def test_hfls_lines_have_fewer_crumbs_than_its_points_and_score_no_lower(bsds_root):
    samples, parts = datasets.bsds500("val", 6), (hfl.Head.load(), hfl.load_backbone())
    images = [hfl.as_tensor(sample.image) for sample in samples]
    points = [
        hfl.judge(each, hfl.candidates(hfl.structured_edges(each, hfl.Forest.load())), *parts)
        for each in images
    ]

    def figures(maps):
        scores = evaluation.score_boundaries(maps, [sample.boundaries for sample in samples], 49)
        pieces = [ndimage.label(each >= scores.threshold, np.ones((3, 3)))[0] for each in maps]
        sizes = np.concatenate([np.bincount(each.ravel())[1:] for each in pieces])
        return scores.ods, sizes[sizes < 8].sum() / sizes.sum()

    lines = [hfl.tidy(each).numpy() for each in points]
    np.testing.assert_array_equal(lines[0], hflhfs.boundaries(samples[0].image, device="cpu"))
    (before, crumbs_before), (after, crumbs) = figures([each.numpy() for each in points]), figures(lines)
    assert after > before - 0.003 and crumbs <= 0.08 < crumbs_before
