"""The whole GPU pipeline under numba's CUDA simulator, which must be switched on before numba is imported.

test_gpu_without_a_gpu.py runs this file in a process of its own.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch
from fake_cupy import pipeline_module

from hflhfs import datasets, hfl, hfs
from hflhfs._core.working import WorkingImage
from hflhfs.hfl.structured_edges.forest import _laid_out
from hflhfs.hfl.structured_edges.gpu import vote_kernel
from hflhfs.hfl.structured_edges.votes import count_votes

PHOTO = datasets.photo("coffee", side=64)
NOISE = np.random.default_rng(0).integers(0, 256, (19, 23, 3), np.uint8)
FINE = replace(hfs.Merger.load(), least_areas=np.array([[10.0, 0], [20, 0]]))


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr("hflhfs._core.threads.CORES", 1)  # the simulator runs one kernel at a time
    module = pipeline_module(monkeypatch)
    launch = module.Pipeline._launch

    def on_few_threads(pipeline, *arguments):
        pipeline._grid = (2, pipeline.layout.images), 2
        launch(pipeline, *arguments)

    monkeypatch.setattr(module.Pipeline, "_launch", on_few_threads)
    return module


@pytest.mark.parametrize(
    ("images", "working_pixels"),
    [
        ([PHOTO[:29, :37], PHOTO[9:38, 20:57]], 10**6),
        ([NOISE, PHOTO[:1, :1], PHOTO[:1, :33], PHOTO[:21, :1], NOISE * 0], 10**6),
        ([PHOTO[:41, :55]], 1024),
    ],
    ids=["batch", "odd sizes", "shrunk"],
)
@pytest.mark.parametrize("enhanced", [False, True])
def test_labels_equal_the_cpus(images, working_pixels, enhanced, gpu):
    merger = replace(FINE, weights=FINE.weights + 0.002 * enhanced * np.eye(14)[5])
    maps = [image[..., 0] / np.float32(255) if enhanced else None for image in images]
    inputs = [WorkingImage(image, working_pixels, lines=lines) for image, lines in zip(images, maps)]
    results = gpu.segment_on_gpu(inputs, merger, 0.2)
    assert results[0].max() > 1
    for image, labels in zip(inputs, results, strict=True):
        np.testing.assert_array_equal(labels, merger.regions(image, 0.2))


def test_a_reused_pipeline_gives_the_cpus_superpixels_and_graph(gpu):
    pipeline = gpu.Pipeline(gpu.Layout(0, 1, NOISE.shape[:2], 1, 5, 10.0, 1))
    for image in (NOISE, PHOTO[:19, :23]):
        pipeline.run([(image, None, np.empty(image.shape[:2], np.int32))], FINE, 1)
        labels, graph = hfs.superpixels(image, 5, 10)
        regions, edges = pipeline.arrays["counts"][0]
        np.testing.assert_array_equal(pipeline.arrays["labels"][0], labels.ravel())
        np.testing.assert_array_equal(pipeline.arrays["regions"][0, :regions], graph.regions)
        assert sorted(pipeline.arrays["edges"][0, :edges].tolist()) == sorted(graph.edges.tolist())


def test_the_forests_votes_equal_the_cpus():
    features, colours = hfl.feature_channels(hfl.as_tensor(PHOTO))
    features, colours = (
        features[14:32, 20:39].contiguous().numpy(),
        colours[:, 28:64, 40:78].contiguous().numpy(),
    )
    forest = [each.numpy() for each in _laid_out(hfl.Forest.load(), features.shape[1], torch.device("cpu"))]
    votes = np.zeros(colours.shape[1:], np.float32)
    vote_kernel[features.shape[:2]](features.ravel(), features.shape[2], colours, *forest, votes)
    assert votes.sum() > 100
    np.testing.assert_array_equal(votes, count_votes(features, colours, *forest))
