import numpy as np
import pytest
import torch
from scipy import ndimage
from skimage.measure import label as connected_pieces

import hflhfs
from hflhfs import datasets, evaluation, modern
from hflhfs.modern import fast
from hflhfs.modern.dense import boundary_loss
from hflhfs.modern.layers import normalised


def random_tree(seed):
    random = np.random.default_rng(seed)
    noise = random.normal(-2, 8, (2, *random.integers(1, 60, 2)))
    return modern.build_hierarchy(
        ndimage.gaussian_filter(noise, (0, 1, 1)).round(seed % 3).astype(np.float32)
    )


@pytest.mark.parametrize("seed", range(12))
def test_cuts_are_connected_nested_and_as_many_as_asked(seed):
    tree = random_tree(seed)
    finer = tree.basins
    for count in (10**9, 30, 7, 2, 1):
        cut = tree.cut(regions=count)
        assert cut.dtype == np.int32 and len(np.unique(cut)) == cut.max() + 1 == min(
            count, tree.basins.max() + 1
        )
        assert connected_pieces(cut + 1, connectivity=1).max() == cut.max() + 1
        assert len(evaluation.overlaps(finer, cut)[0]) == finer.max() + 1
        finer = cut


@pytest.mark.parametrize("seed", range(6))
def test_contours_above_a_height_are_that_cuts_outlines(seed):
    tree = random_tree(seed)
    for scale in (0.125, 0.5, 1, 4):
        outlines = evaluation.label_boundaries(tree.cut(scale=scale))
        np.testing.assert_array_equal(tree.contours > tree.height_of(scale), outlines)


@pytest.mark.parametrize(
    "options", [{"scale": 0}, {"regions": 0}, {"regions": 2.5}, {"scale": 1, "regions": 2}]
)
def test_a_wrong_cut_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        random_tree(0).cut(**options)


@pytest.mark.parametrize("model", ["fast", "best"])
def test_the_shipped_models_find_a_toy_scenes_objects(model):
    sample = datasets.toy("test", 1)[0]
    assert (
        evaluation.score_boundaries([hflhfs.boundaries(sample.image, model)], [sample.boundaries]).ods > 0.75
    )
    tree = hflhfs.hierarchy(sample.image, model)
    np.testing.assert_array_equal(hflhfs.segment(sample.image, model, 2), tree.cut(scale=2))
    assert evaluation.compare_regions([tree.cut()], sample.segmentations).covering[0] > 0.7


def test_a_large_photos_cuts_are_whole_and_at_its_size():
    tree = hflhfs.hierarchy(datasets.photo("cat", side=1901))
    for count in (5, 200, len(tree.pairs) + 1):
        cut = tree.cut(regions=count)
        assert cut.shape == (1265, 1901) and connected_pieces(cut + 1, connectivity=1).max() == count


def test_folding_the_normalisation_keeps_the_result():
    network = modern.Fast.fresh([1, 1], [6, 8], [1, 1], stride=3).network(torch.device("cpu"))
    pixels = torch.rand(2, 3, 24, 36, generator=torch.Generator().manual_seed(0))
    with normalised(network), torch.no_grad():
        for _ in range(200):
            network(pixels)
        expected = network.eval()(pixels)
    assert not list(network.buffers())
    torch.testing.assert_close(network(pixels), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("seed", range(8))
def test_a_crops_pixels_targets_and_hints_show_one_place(seed):
    def ramps(height, width):
        return np.dstack(np.mgrid[0.5:height, 0.5:width] / [[[height]], [[width]]]).astype(np.float32)

    places = ramps(220, 300)
    view = modern.fast_view(np.uint8(255 * places[..., [0, 1, 1]]), places.transpose(2, 0, 1), ramps(11, 15))
    image, targets, hints = fast._crop(view, 12, np.random.default_rng(seed))
    np.testing.assert_allclose(image[..., :2] / 255, targets, atol=0.01)
    np.testing.assert_allclose(
        targets.reshape(16, 12, 16, 12, 2).mean((1, 3))[1:-1, 1:-1], hints[1:-1, 1:-1], atol=0.005
    )


def scores_of(model, sample):
    return evaluation.score_boundaries([hflhfs.boundaries(sample.image, model)], [sample.boundaries], 19).ods


def test_a_new_network_of_two_levels_learns_a_scenes_boundaries():
    sample, start = datasets.toy("train", 1)[0], modern.Fast.fresh([0, 0], [8, 12], [0, 0])
    view = modern.fast_view(sample.image, modern.human_targets(sample.boundaries))
    image, targets = hflhfs.hfl.as_tensor(sample.image), torch.tensor(view.targets).permute(2, 0, 1)
    before, after = (
        boundary_loss(torch.tensor(model.predict(image))[None], targets[None])
        for model in (start, modern.train_fast([view], 200, start))
    )
    assert after < before


def test_a_fresh_fast_and_a_fresh_best_learn_to_draw():
    samples = datasets.toy("train", 2)
    views = [modern.fast_view(s.image, modern.human_targets(s.boundaries)) for s in samples]
    assert scores_of(modern.train_fast(views, 150), samples[0]) > 0.5
    assert scores_of(modern.train_best(list(map(modern.best_view, samples)), 80), samples[0]) > 0.6


def test_targets_are_true_in_a_mirror():
    labels = datasets.toy("val", 1)[0].segmentations[0]
    plain, mirrored = (
        modern.human_targets(evaluation.label_boundaries(each)[None]) for each in (labels, labels[:, ::-1])
    )
    np.testing.assert_allclose(plain[..., 8:-8], mirrored[..., ::-1][..., 8:-8], atol=0.02)


def test_colour_settles_which_of_two_equal_borders_goes_first():
    logits = np.full((2, 20, 60), -6, np.float32)
    logits[..., [20, 40]] = 0
    for greys, joined in (([0, 10, 200], 5), ([200, 10, 0], 55)):
        image = np.tile(np.uint8(greys).repeat(20)[:, None], (20, 1, 3))
        cut = modern.build_hierarchy(logits, modern.RULES["fast"], image).cut(regions=2)
        assert cut[10, 30] == cut[10, joined] != cut[10, 60 - joined]
    with pytest.raises(ValueError, match="pass the image"):
        modern.build_hierarchy(logits, modern.RULES["fast"])


def test_crisp_lines_meet_more_often_when_they_are_not_smoothed():
    places, joined = np.moveaxis(np.indices((48, 48)), 0, -1) @ (1j, 1), {"best": 0, "fast": 0}
    for angle in np.random.default_rng(0).uniform(0, np.pi, 30):
        turned = (places - (23.7 + 24.2j)) * np.exp(1j * angle)
        bar, stem = -(turned.real**2) / 2, -0.5 - (turned.imag**2 + turned.real.clip(max=0) ** 2) / 2
        logits = np.float32([np.maximum(bar, stem).clip(min=-8)] * 2)
        for model, radius in modern.RADII.items():
            joined[model] += connected_pieces(modern.thin_lines(logits, radius=radius) > 0.05).max() == 1
    assert joined["best"] >= joined["fast"] + 6


def test_hierarchy_refuses_a_model_that_has_none():
    with pytest.raises(ValueError, match="'fast' or 'best'"):
        hflhfs.hierarchy(np.eye(9), "hfs")
