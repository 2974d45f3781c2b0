"""Parity of a real GPU with the CPU. `python -m benchmarks.gpu` runs these before its timings."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch

import hflhfs
from benchmarks.pretrained import transformers_without_download, weights_without_download
from hflhfs import applications, datasets, devices

REASON = devices.why_no_gpu("cupy") or devices.why_no_gpu("torch")
pytestmark = pytest.mark.skipif(REASON is not None, reason=f"needs a GPU: {REASON}")


@pytest.fixture(scope="module")
def photos():
    return [datasets.photo(name, side=481) for name in datasets.PHOTOS]


@pytest.fixture(scope="module")
def hfl(tmp_path_factory):
    return partial(
        hflhfs.boundaries, backbone_weights=weights_without_download(tmp_path_factory.mktemp("vgg"))[0]
    )


@pytest.fixture(scope="module")
def transformers(tmp_path_factory):
    with transformers_without_download(tmp_path_factory.mktemp("transformers")) as which:
        yield which


def on_cpu(images, **options):
    return hflhfs.segment_batch(images, device="cpu", **options)


def assert_same(results, expected):
    for ours, theirs in zip(results, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("scale", [0.125, 1, 16])
def test_hfs_labels_equal_the_cpus(photos, scale):
    assert_same(
        [hflhfs.segment(photo, scale=scale, device="cuda") for photo in photos], on_cpu(photos, scale=scale)
    )


def test_auto_uses_the_gpu(photos):
    hflhfs.segment(photos[0])
    assert devices.last_device() == "cuda"


def test_odd_flat_noisy_and_large_images_in_one_batch():
    random = np.random.default_rng(0)
    images = [
        random.integers(0, 256, (*shape, 3), np.uint8)
        for shape in [(1, 1), (7, 9), (33, 2000), (601, 599), (90, 1)]
    ]
    images += [
        np.full((64, 65, 3), 90, np.uint8),
        datasets.photo("coffee", side=2501),
        np.indices((99, 99, 3)).sum(0) % 2 > 0,
    ]
    assert_same(hflhfs.segment_batch(images * 3, scale=0.125, device="cuda"), on_cpu(images, scale=0.125) * 3)


def test_batches_and_threads_repeat_exactly(photos):
    expected = on_cpu(photos)
    for _ in range(3):
        assert_same(hflhfs.segment_batch(photos * 21, device="cuda"), expected * 21)
    with ThreadPoolExecutor(8) as pool:
        assert_same(pool.map(partial(hflhfs.segment, device="cuda"), photos * 8), expected * 8)


@pytest.mark.parametrize("side", [481, 1001])
def test_enhanced_hfs_takes_a_map_from_either_side(side):
    import cupy

    photo = datasets.photo("coffee", side=side)
    lines = hflhfs.boundaries(photo, "se")
    enhanced = partial(hflhfs.segment, photo, "hfs-enhanced")
    results = [
        enhanced(boundary_map=each, device="cuda")
        for each in (lines, cupy.asarray(lines), torch.tensor(lines).cuda())
    ]
    assert_same(results, [enhanced(boundary_map=lines, device="cpu")] * 3)


@pytest.mark.parametrize("kind", ["cupy", "torch"])
def test_device_arrays_come_back_as_their_own_kind(photos, hfl, kind):
    import cupy

    photo = photos[1]
    wide = photo.repeat(2, 1)
    image = (
        cupy.asarray(photo[::-1])[::-1] if kind == "cupy" else torch.tensor(wide).cuda()[:, ::2]
    )  # not contiguous
    for call in (hflhfs.segment, hfl, partial(hflhfs.boundaries, model="fast")):
        result = call(image)
        assert type(result) is type(image)
        assert hflhfs.images.on_gpu(result)
        assert np.mean(np.abs(cupy.asnumpy(cupy.from_dlpack(result)) - call(photo)) > 0.01) < 0.002
        with pytest.raises(ValueError, match="uint8"):
            call(image / 255)
        with pytest.raises(ValueError, match="on the GPU"):
            call(image, device="cpu")


def test_an_image_still_being_made_on_another_stream_is_waited_for(photos):
    source, work = torch.tensor(photos[0]).cuda(), torch.ones(8192, 8192, device="cuda")
    image = torch.zeros_like(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        work @ work @ work
        assert_same([hflhfs.segment(image.copy_(source)).cpu().numpy()], on_cpu(photos[:1]))


def test_hfl_copies_only_scalars_and_a_glance_at_the_exposure_to_the_host(photos, hfl, tmp_path):
    import json

    image = torch.tensor(photos[0]).cuda()
    hfl(image)
    with torch.profiler.profile(acc_events=True) as profile:
        hfl(image)
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    copied = [event["args"]["bytes"] for event in events if "DtoH" in event.get("name", "")]
    assert 0 < sum(copied) < 2000


@pytest.mark.parametrize("model", ["se", "hfl"])
@pytest.mark.parametrize("side", [9, 481, 1001])
def test_boundaries_agree_with_the_cpus(hfl, model, side):
    call = hfl if model == "hfl" else partial(hflhfs.boundaries, model="se")
    photo = datasets.photo("astronaut", side=side)
    ours, theirs = call(photo, device="cuda"), call(photo, device="cpu")
    assert ours.dtype == np.float32
    assert np.mean(np.abs(ours - theirs) > 0.05) < 0.005
    np.testing.assert_array_equal(ours, call(photo, device="cuda"))


def segment_and_report(photo):
    return hflhfs.segment(photo), devices.last_device()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_worker_uses_the_cpu(photos):
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("this platform cannot fork")
    expected = hflhfs.segment(photos[0], device="cuda")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        labels, device = pool.apply_async(segment_and_report, photos[:1]).get(60)
    assert device == "cpu"
    assert_same([labels], [expected])


def test_eigenvalues_agree_with_the_cpus(photos):
    lines = hflhfs.boundaries(photos[2][::2, ::2], "se")
    links = applications.affinity(lines)
    ours, theirs = (applications.smallest_eigenpairs(links, lines.shape[1], 16, on) for on in ("cuda", "cpu"))
    np.testing.assert_allclose(ours[0], theirs[0], rtol=0.01, atol=1e-6)
    np.testing.assert_allclose(ours[1][:, 0], theirs[1][:, 0], atol=0.1)
    assert np.isfinite(hflhfs.eigenvectors(np.zeros((70, 90)), device="cuda")).all()


def test_the_crf_agrees_with_the_cpus(photos):
    labels = hflhfs.segment(photos[2]) % 21
    beliefs = np.moveaxis(np.eye(21, dtype=np.float32)[labels] * 0.58 + 0.02, 2, 0)
    vectors = hflhfs.eigenvectors(hflhfs.boundaries(photos[2], "se"))
    ours, theirs = (applications.dense_crf(photos[2], beliefs, vectors, device=on) for on in ("cuda", "cpu"))
    assert np.mean(ours.argmax(0) == theirs.argmax(0)) > 0.999


@pytest.mark.parametrize("model", ["fast", "best"])
@pytest.mark.parametrize("side", [40, 481, 2001])
def test_dense_models_agree_with_the_cpu_and_answer_in_kind(transformers, model, side):
    photo = datasets.photo("coffee", side=side)
    ours, theirs = (hflhfs.boundaries(photo, model, device=on) for on in ("cuda", "cpu"))
    assert np.mean(np.abs(ours - theirs) > 0.05) < 0.01
    labels = hflhfs.segment(torch.tensor(photo).cuda(), model)
    expected = hflhfs.segment(photo, model, device="cpu")
    assert labels.is_cuda
    assert hflhfs.evaluation.compare_regions([labels.cpu().numpy()], expected[None]).pri[0] > 0.98


def test_class_probabilities_agree_with_the_cpus(transformers, photos):
    for photo in photos[:3]:
        ours, theirs = (applications.class_probabilities(photo, device=on) for on in ("cuda", "cpu"))
        assert np.abs(ours - theirs).mean() < 0.001
        assert np.mean(ours.argmax(0) == theirs.argmax(0)) > 0.99


def test_the_applications_agree_with_the_cpus(transformers, photos):
    ours, theirs = (
        hflhfs.semantic_segmentation(photos[0], model="fast", device=on) for on in ("cuda", "cpu")
    )
    assert np.mean(ours == theirs) > 0.98
    np.testing.assert_array_equal(*(hflhfs.saliency(photos[0], device=on) for on in ("cuda", "cpu")))


def test_a_flipped_or_dark_cupy_photo_gives_the_hosts_regions(photos):
    import cupy

    for model in ("hfs", "fast"):
        for photo in (photos[2], photos[2] // 8):
            labels = hflhfs.segment(cupy.asarray(photo[::-1])[::-1], model).get()
            expected = hflhfs.segment(photo, model, device="cpu")
            assert hflhfs.evaluation.compare_regions([labels], expected[None]).pri[0] > 0.98
