from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import load_file
from skimage.measure import label
from torch.nn import functional

import hflhfs
from benchmarks.pretrained import save_random_weights
from hflhfs import datasets, evaluation, hfl
from hflhfs._core.lines import redraw

PHOTO = datasets.photo("astronaut", side=128)


@pytest.fixture(scope="module")
def vgg19(tmp_path_factory):
    return save_random_weights("vgg19", tmp_path_factory.mktemp("vgg") / "vgg19.safetensors")


def ods(samples, **options):
    maps = [hflhfs.boundaries(sample.image, **options) for sample in samples]
    return evaluation.score_boundaries(maps, [sample.boundaries for sample in samples], 19).ods


@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-3), (torch.bfloat16, 0.03)])
def test_vgg19_gives_torchvisions_5504_features(vgg19, dtype, error):
    state, image = load_file(vgg19), hfl.as_tensor(PHOTO[:48, :64])
    with torch.device("meta"):
        reference = torchvision.models.vgg19()
    reference.load_state_dict(state, strict=False, assign=True)
    points = torch.tensor([[0, 0], [20, 33], [47, 63]])
    grid = ((points + 1) / torch.tensor([48, 64]) * 2 - 1).flip(1)[None, None]
    maps, expected = (
        torchvision.transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])(image)[None],
        [],
    )
    with torch.no_grad():
        for layer in reference.features:
            maps = layer(maps)
            if isinstance(layer, torch.nn.ReLU):
                expected.append(functional.grid_sample(maps, grid, "bilinear", "border", False)[0, :, 0].T)
    features = torch.tensor(
        hfl.point_features(PHOTO[:48, :64], points.numpy(), hfl.Backbone("vgg19", state, "cpu", dtype), 1)
    )
    assert features.shape == (3, 5504)
    assert (features - torch.cat(expected, 1)).norm() < error * features.float().norm()


def test_a_vgg19_head_trains_saves_and_runs_from_local_files(vgg19, tmp_path):
    scenes = datasets.toy("train", 2)
    hfl.train(scenes, "vgg19", points=1500, upsampling=0.5, epochs=8, backbone_weights=vgg19).save(
        tmp_path / "head.npz"
    )
    torch.save(load_file(vgg19), tmp_path / "vgg19.pth")
    options = {"weights": tmp_path / "head.npz", "backbone_weights": tmp_path / "vgg19.pth"}
    assert hfl.Head.load(options["weights"]).hidden_weights.shape == (5504, 256)
    lines = hflhfs.boundaries(scenes[0].image, **options)
    agreed = evaluation.agreement(lines > 0, scenes[0].boundaries)
    assert np.corrcoef(lines[lines > 0], agreed[lines > 0])[0, 1] > 0.4


def test_wrong_backbones_are_refused_and_never_replaced_by_random_ones(vgg19, tmp_path, monkeypatch):
    (tmp_path / "cut.safetensors").write_bytes(vgg19.read_bytes()[:999])
    for options, message in [
        ({"backbone": "vgg19"}, "trained on vgg16"),
        ({"backbone": "resnet"}, "vgg16, vgg19"),
        ({"backbone_weights": vgg19}, "does not hold vgg16"),
        ({"backbone_weights": tmp_path / "cut.safetensors"}, "damaged"),
        ({"model": "se", "backbone": "vgg16"}, "belong to"),
    ]:
        with pytest.raises(ValueError, match=message):
            hflhfs.boundaries(PHOTO, **options)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda **source: None)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(OSError, match="backbone_weights="):
        hfl.load_backbone("vgg19")


def test_a_forest_learns_repeatably():
    scenes = datasets.toy("train", 3)
    forest, again = (hfl.train_forest(scenes, patches=3000) for _ in range(2))
    np.testing.assert_array_equal(forest.leaf_masks, again.leaf_masks)
    stumps = hfl.train_forest(scenes, patches=3000, leaf_size=2000)
    unseen = datasets.toy("test", 2)
    assert ods(unseen, model="se", weights=forest) > max(0.55, ods(unseen, model="se", weights=stumps) + 0.2)


def test_the_shipped_models_score_on_real_photos(bsds_root):
    samples = datasets.bsds500("val", 4)
    assert ods(samples) > ods(samples, model="se") > 0.6


@pytest.mark.parametrize("model", ["se", "hfl"])
@pytest.mark.parametrize(("width", "edge"), [(100, 50), (101, 51)])
def test_a_step_edge_is_one_line_in_its_place(model, width, edge):
    image = np.full((60, width, 3), 40, np.uint8)
    image[:, edge:] = 200
    lines = hflhfs.boundaries(image, model)
    assert lines.dtype == np.float32 and lines.max() <= 1
    assert set(np.nonzero(lines > 0.1)[1]) <= {edge - 1, edge}
    assert (np.sum(lines[6:-6] > 0.1, axis=1) == 1).all()


@pytest.mark.parametrize("model", ["se", "hfl"])
@pytest.mark.parametrize("shape", [(1, 1), (7, 9), (33, 2000), (1, 20000), (600, 601)])
def test_a_flat_image_has_no_boundary(model, shape):
    lines = hflhfs.boundaries(np.full(shape, 0.4), model)
    np.testing.assert_array_equal(lines, np.zeros(shape, np.float32), strict=True)


def test_threads_and_data_loader_workers_give_the_single_calls_result():
    expected = hflhfs.boundaries(PHOTO, device="cpu")
    with ThreadPoolExecutor(2) as threads:
        results = list(threads.map(lambda image: hflhfs.boundaries(image, device="cpu"), [PHOTO] * 2))
    results += torch.utils.data.DataLoader(
        [PHOTO], None, collate_fn=hflhfs.boundaries, num_workers=1, timeout=120
    )
    for result in results:
        np.testing.assert_allclose(result, expected, atol=0.02)


@pytest.mark.parametrize("size", [(41, 43), (130, 97), (400, 400)])
def test_an_enlarged_ring_stays_closed_and_thin(size):
    disc = np.hypot(*(np.indices((40, 40)) - 19.5)) < 12
    ring = evaluation.thin(evaluation.label_boundaries(disc))
    lines = redraw(torch.tensor(ring * np.float32(0.7)), *size).numpy()
    assert set(np.unique(lines)) == {0, np.float32(0.7)}
    areas = np.bincount(label(lines == 0, connectivity=1).ravel())
    assert len(areas) == 3 and areas[2] / lines.size == pytest.approx(disc.mean(), rel=0.15)
    assert evaluation.thin(lines).sum() > 0.9 * np.count_nonzero(lines)


@pytest.mark.parametrize("degrees", [0, 30, 90, 135])
def test_edge_normals_point_across_a_ridge(degrees):
    angle = np.radians(degrees)
    y, x = np.indices((41, 41), np.float32) - 20
    normal = hfl.edge_normals(
        torch.tensor(np.exp(-((x * np.cos(angle) + y * np.sin(angle)) ** 2) / 4)).float()
    )
    assert abs(np.sin(normal[20, 20].item() - angle)) < 0.03


def test_balanced_points_come_equally_from_each_quarter():
    labels = np.repeat([0, 0.2, 0.25, 0.6, 0.75, 1], [900, 50, 40, 30, 15, 15])
    images = [
        hfl.Points(np.c_[part, part], labels[part]) for part in np.split(np.arange(1050), [500, 500, 1000])
    ]
    drawn = hfl.draw_balanced(images, 80)
    assert np.histogram(np.concatenate([each.labels for each in drawn]), 4, (0, 1))[0].tolist() == [20] * 4
    assert all(np.array_equal(labels[each.places[:, 0]], each.labels) for each in drawn)


def test_backbones_are_fetched_at_the_revisions_that_our_heads_learned_on():
    from hflhfs._core.networks import REVISIONS, download

    assert [download(name).parent.name for name in REVISIONS] == list(REVISIONS.values())
