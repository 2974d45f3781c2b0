"""What holds for every public call alike. test_images.py covers each kind of file."""

from functools import partial

import numpy as np
import pytest
from PIL import Image

import hflhfs
from hflhfs import datasets

CALLS = {
    **{f"boundaries {m}": partial(hflhfs.boundaries, model=m) for m in ("hfl", "se", "fast", "best")},
    **{f"segment {m}": partial(hflhfs.segment, model=m) for m in ("hfs", "hfs-enhanced", "fast", "best")},
    "segment_batch": lambda image: hflhfs.segment_batch([image])[0],
    "hierarchy": lambda image: hflhfs.hierarchy(image).contours,
    "semantic_segmentation": partial(hflhfs.semantic_segmentation, model="fast"),
    "semantic_boundaries": lambda image: hflhfs.semantic_boundaries(image, model="fast").max(0),
    "edgeboxes": lambda image: hflhfs.proposals(image, model="fast")[0],
    "bing-mtse": lambda image: hflhfs.proposals(image, "bing-mtse")[0],
    "saliency": hflhfs.saliency,
}
every_call = pytest.mark.parametrize("name", CALLS)


@pytest.fixture(autouse=True)
def few_patches(monkeypatch):
    monkeypatch.setattr("hflhfs.applications.semantic.classes.TOKENS", 100)  # only to keep these tests short


@every_call
def test_a_photo_in_any_form_gives_the_clean_result(name, tmp_path):
    clean = datasets.photo("coffee", side=75)
    exif, path = Image.Exif(), tmp_path / "café 写真.PNG"
    exif[0x0112] = 6
    Image.fromarray(np.rot90(clean)).convert("RGBA").save(path, exif=exif)
    frozen = clean.copy()
    frozen.flags.writeable = False
    expected = CALLS[name](clean)
    for form in (path, Image.open(path), frozen, np.asfortranarray(clean * np.uint16(257))):
        np.testing.assert_array_equal(CALLS[name](form), expected, strict=True)


@every_call
def test_bad_input_is_refused_with_its_cause(name, tmp_path):
    photo = datasets.photo("coffee", side=75)
    huge = np.broadcast_to(np.uint8(0), (10_000, 10_000, 3))
    for cause, image in {
        "255": photo * 1.0,
        "NaN": photo * np.nan,
        "channels first": photo.T,
        "limit": huge,
    }.items():
        with pytest.raises(ValueError, match=cause):
            CALLS[name](image)
    Image.fromarray(photo).save(path := tmp_path / "cut.jpg")
    path.write_bytes(path.read_bytes()[:-400])
    with pytest.raises(OSError, match="truncated"):
        CALLS[name](path)


@every_call
def test_odd_sizes_work_and_a_flat_image_holds_nothing(name):
    for shape in ((1, 1), (7, 9), (33, 2000)):
        result = CALLS[name](np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
        assert np.isfinite(result).all()
        assert result.shape == shape or (name in ("edgeboxes", "bing-mtse") and result.shape[1] == 4)
    for colour in ((0, 0, 0), (200, 40, 90)):
        assert CALLS[name](np.full((70, 95, 3), colour, np.uint8)).max(initial=0) < 0.05


def assert_one_line_at(step, lines):
    assert lines[6:-6].any(1).all()
    assert np.abs(np.nonzero(lines)[1] - (step - 1)).max() <= 1


@pytest.mark.parametrize("name", [name for name in CALLS if name.startswith(("boundaries", "segment "))])
@pytest.mark.parametrize(("height", "width", "step"), [(64, 96, 48), (75, 101, 37)])
def test_a_step_edge_is_found_at_its_place_and_nowhere_else(name, height, width, step):
    image = np.full((height, width, 3), (200, 60, 40), np.uint8)
    image[:, step:] = 30, 90, 200
    for turn in (lambda each: each, lambda each: each.swapaxes(0, 1)):
        result = turn(CALLS[name](turn(image)))
        lines = result > 0.1 if result.dtype.kind == "f" else hflhfs.evaluation.label_boundaries(result)
        assert_one_line_at(step, lines)


@pytest.mark.parametrize("model", ["fast", "best"])
def test_steps_of_any_colours_leave_no_speck_and_no_line_along_the_frame(model):
    random = np.random.default_rng(1)
    for _ in range(12):
        height, width = random.integers(60, 130, 2)
        step, colour = random.integers(15, width - 15), random.integers(0, 256, 3)
        image = np.full((height, width, 3), colour, np.uint8)
        image[:, step:] = (colour + random.integers(80, 176, 3)) % 256
        lines = hflhfs.boundaries(image, model) > 0.1
        assert_one_line_at(step, lines)


@pytest.mark.parametrize("model", ["hfs", "fast"])
def test_a_big_photo_has_about_as_many_regions_as_its_small_copy(model):
    small, big = (hflhfs.segment(datasets.photo("coffee", side=side), model) for side in (540, 3000))
    assert big.shape == (2000, 3000) and 0.6 < (big.max() + 1) / (small.max() + 1) < 1.6
    small, big = (
        sum(
            hflhfs.segment(datasets.photo(name, side), model).max() + 1 for name in ("coffee", "cat", "china")
        )
        for side in (500, 3000)
    )
    assert 0.75 < big / small < 1.33
