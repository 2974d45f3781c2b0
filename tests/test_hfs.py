import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage.measure import label

import hflhfs
from hflhfs import datasets, evaluation, hfs
from hflhfs._core.blocks import enlarge_labels
from hflhfs.hfs import training

PHOTO = datasets.photo("coffee", side=240)


def assert_connected_and_numbered(labels):
    assert labels.dtype == np.int32
    assert np.array_equal(np.unique(labels), np.arange(labels.max() + 1))
    assert label(labels + 1, connectivity=1).max() == labels.max() + 1


def random_image(seed):
    random = np.random.default_rng(seed)
    blocks = random.integers(0, 256, (*random.integers(1, 40, 2), 3), np.uint8)
    return blocks.repeat(random.integers(1, 6), 0).repeat(random.integers(1, 6), 1)


def test_lab_is_opencvs_within_rounding():
    colours = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)
    colours[0, :8] = list(np.ndindex(2, 2, 2)) * np.array(255)
    exact = cv2.cvtColor(colours / np.float32(255), cv2.COLOR_RGB2Lab) * [2.55, 1, 1] + [0, 128, 128]
    assert np.abs(hfs.lab_image(colours) - exact).max() < 1.6


@pytest.mark.parametrize("seed", range(25))
def test_superpixels_are_connected_and_the_graph_holds_their_sums(seed):
    image, random = random_image(seed), np.random.default_rng(seed)
    labels, (regions, edges) = hfs.superpixels(image, int(random.integers(2, 20)), random.uniform(1, 50))
    assert_connected_and_numbered(labels)
    planes = [np.ones(labels.size), *hfs.lab_image(image).reshape(-1, 3).T]
    np.testing.assert_array_equal(regions.T, [np.bincount(labels.ravel(), plane) for plane in planes])
    pairs = np.vstack(
        [np.c_[labels[1:].ravel(), labels[:-1].ravel()], np.c_[labels[:, 1:].ravel(), labels[:, :-1].ravel()]]
    )
    touching, lengths = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0, return_counts=True)
    assert sorted(edges[:, :3].tolist()) == np.c_[touching, lengths].tolist()


@pytest.mark.parametrize("seed", range(25))
def test_any_image_gives_connected_regions_whatever_the_order_of_its_edges(seed):
    image, random = random_image(seed), np.random.default_rng(seed)
    scale = 2 ** random.uniform(-6, 3)
    labels = hflhfs.segment(image, scale=scale, device="cpu")
    assert_connected_and_numbered(labels)
    cut, (regions, edges) = hfs.superpixels(image)
    shuffled = hfs.Graph(regions, random.permutation(edges))
    np.testing.assert_array_equal(hfs.Merger.load().merge(shuffled, scale)[-1][cut], labels)


def test_features_of_merged_regions_equal_those_measured_on_pixels():
    labels, graph = hfs.superpixels(PHOTO, costly=True, boundary_map=np.full(PHOTO.shape[:2], 0.2))
    owners = hfs.Merger.load().merge(graph, 0.25)[-1]
    labels, graph = owners[labels], hfs.contract(graph, owners)
    colours = np.dstack([PHOTO, hfs.lab_image(PHOTO)])
    for (i, j), features in zip(graph.edges[:9, :2], hfs.pair_features(graph)):
        one, other = colours[labels == i], colours[labels == j]
        np.testing.assert_allclose(features[:3], np.abs(one.mean(0) - other.mean(0))[3:])
        np.testing.assert_allclose(features[8:], np.vstack([one, other]).var(0))
        assert features[5] == 51
        assert 0 < features[6] <= 1 + 1e-9 and 0 < features[7] < 1


def test_gradient_histograms_tell_stripes_apart():
    stripes = np.indices((32, 32))[0] // 2 % 2 * np.uint8(200)
    image = np.hstack([stripes, stripes.T]).astype(np.uint8)
    labels, graph = hfs.superpixels(image, 32, 100, costly=True)
    sides = (
        np.bincount(labels.ravel(), np.indices(labels.shape)[1].ravel()) / graph.regions[:, 0] > 32
    ).astype(np.int32)
    features = dict(zip(hfs.FEATURES, hfs.pair_features(hfs.contract(graph, sides))[0]))
    assert features["chi2_gradient"] > 0.7 > 0.05 > features["chi2_rgb"]


def test_egb_on_a_row_worked_by_hand():
    graph = hfs.Graph(np.ones((5, 4), np.int64), np.array([[i, i + 1, 1, 0, 0] for i in range(4)]))
    distances = np.array([1.0, 1, 3, 2])
    assert hfs.egb(graph, distances, 3.0, 0.0).tolist() == [0, 0, 0, 1, 1]
    assert hfs.egb(graph, distances, 6.0, 0.0).tolist() == [0, 0, 0, 0, 0]
    assert hfs.egb(graph, distances, 0.5, 0.0).tolist() == [0, 1, 2, 3, 4]
    assert hfs.egb(graph, distances, 0.5, 2.0).tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("width", [100, 101])
def test_a_step_edge_is_found_in_its_place(width):
    image = np.full((75, width, 3), (200, 40, 40), np.uint8)
    image[:, 45:] = 40, 40, 200
    np.testing.assert_array_equal(hflhfs.segment(image), np.indices(image.shape[:2])[1] >= 45)


@pytest.mark.parametrize("shape", [(1, 1), (7, 9), (33, 2000), (2000, 1), (700, 701)])
def test_a_flat_image_is_one_region(shape):
    np.testing.assert_array_equal(hflhfs.segment(np.full(shape, 0.5)), np.zeros(shape, np.int32), strict=True)


@pytest.mark.parametrize("name", ["astronaut", "china"])
def test_a_larger_scale_gives_fewer_regions(name):
    counts = [hflhfs.segment(datasets.photo(name), scale=scale).max() for scale in (0.125, 0.5, 2, 16)]
    assert counts == sorted(set(counts), reverse=True)


def test_a_large_photo_is_segmented_as_its_small_copy():
    small = datasets.photo("coffee")
    lines = np.float32(small[..., 0] > 200)
    for model, given in (("hfs", None), ("hfs-enhanced", lines)):
        enlarged = None if given is None else given.repeat(3, 0).repeat(3, 1)
        labels = hflhfs.segment(small.repeat(3, 0).repeat(3, 1), model, boundary_map=enlarged)
        np.testing.assert_array_equal(labels[1::3, 1::3], hflhfs.segment(small, model, boundary_map=given))


@pytest.mark.parametrize("factor", [2, 3, 4, 7, 12])
def test_enlarged_regions_stay_whole_and_lose_their_steps(factor):
    def enlarged(labels, cut=(0, 0)):
        return enlarge_labels(labels.astype(np.int32), factor, np.multiply(labels.shape, factor) - cut)

    random = np.random.default_rng(factor)
    for _ in range(100):
        labels = label(random.integers(1, 4, random.integers(3, 12, 2)), connectivity=1) - 1
        if np.sum(labels == labels[-1, -1]) > 1:  # HFS has no region of one pixel, which a cut corner loses.
            result = enlarged(labels, random.integers(1 - factor, factor, 2))
            assert_connected_and_numbered(result)
            assert result.max() == labels.max()
    rows, columns = np.nonzero(evaluation.label_boundaries(enlarged(np.tri(20)))[3 * factor : -3 * factor])
    assert np.ptp(rows - columns) <= 2 + factor / 4  # Square blocks would give twice the factor.


def test_enhanced_hfs_follows_the_map_it_is_given():
    flat, lines = np.full((120, 160), 0.5), np.zeros((120, 160))
    lines[:, 76] = lines[:, 77] = 1
    flat[:, 77:] += 0.15
    assert hflhfs.segment(flat, "hfs-enhanced", boundary_map=0 * lines).max() == 0
    assert hflhfs.segment(flat, "hfs-enhanced", boundary_map=lines).max() == 1


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_batches_threads_and_workers_of_every_start_method_give_the_single_calls_result():
    images = [random_image(seed) for seed in range(6)] + [PHOTO]
    expected = [hflhfs.segment(image) for image in images]
    with ThreadPoolExecutor(4) as threads:
        results = [hflhfs.segment_batch(iter(images)), *threads.map(hflhfs.segment_batch, [images] * 4)]
    for method in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context(method).Pool(1) as workers:
            results.append(workers.apply_async(hflhfs.segment_batch, [images]).get(200))
    for result in results:
        assert all(np.array_equal(*pair) for pair in zip(result, expected, strict=True))
    assert hflhfs.segment_batch([]) == []


def test_both_kinds_of_target_keep_a_true_boundary_and_merge_a_false_one():
    labels = np.repeat([0, 1, 2], 60)[None].repeat(200, 0)
    graph = hfs.Graph(np.full((3, 4), 12000), np.array([[1, 2, 200, 0, 0], [0, 1, 200, 0, 0]]))
    truth = (labels == 2).astype(int)
    gains = training.f_measure_gains(labels, graph, evaluation.label_boundaries(truth)[None])
    np.testing.assert_allclose(gains, [0 - 2 / 3, 1 - 2 / 3])
    assert training.purity_targets(labels, graph, np.array([truth, 0 * truth])).tolist() == [0.5, 0]


def test_training_any_number_of_levels_beats_blind_weights_and_scores_as_pixels_do(tmp_path):
    examples = [training.prepare(sample) for sample in datasets.toy("train", 4)]
    merger = training.train(examples[:2], examples[2:], ("purity", "f-measure", "f-measure"), rounds=1)
    merger.save(tmp_path / "mine.npz")
    scores = training.score_regions(merger, examples, [1])
    blind = training.score_regions(replace(merger, weights=0 * merger.weights), examples, [1])
    assert merger.weights.shape == (3, 14)
    assert scores.covering_ods > blind.covering_ods + 0.1
    counts = [
        evaluation.compare_regions(
            [hflhfs.segment(each.sample.image, weights=tmp_path / "mine.npz")], each.sample.segmentations
        )
        for each in examples
    ]
    assert evaluation.summarise_regions(counts).vi_ods == pytest.approx(scores.vi_ods)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": 0}, "scale"),
        ({"scale": float("nan")}, "scale"),
        ({"model": "hfl"}, "'hfs' or 'hfs-enhanced'"),
        ({"device": "gpu"}, "device"),
        ({"working_pixels": 5}, "working_pixels"),
        ({"boundary_map": np.zeros(PHOTO.shape[:2])}, "hfs-enhanced"),
        ({"model": "hfs-enhanced", "boundary_map": np.zeros((3, 3))}, "Resize"),
        ({"model": "hfs-enhanced", "weights": hfs.Merger.load()}, "dh"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        hflhfs.segment(PHOTO, **options)


@pytest.mark.parametrize("images", [PHOTO, "photo.jpg", None])
def test_a_batch_of_one_bare_image_is_refused(images):
    with pytest.raises(ValueError, match="list of images"):
        hflhfs.segment_batch(images)
