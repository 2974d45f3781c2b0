"""However people saved their labels, a perfect answer scores about 1."""

import cv2
import numpy as np
import pytest
from PIL import Image
from test_folders import folder

from hflhfs import datasets, evaluation
from hflhfs._core.files import data_folder
from hflhfs.cli import main
from hflhfs.evaluation.drawings import read_drawing

LABELS = datasets.toy("val", 1)[0].segmentations[0].astype(np.uint8).repeat(2, 0).repeat(2, 1)
LINES = evaluation.thin(evaluation.label_boundaries(LABELS))
COLOURS = np.random.default_rng(0).integers(0, 256, (256, 3), np.uint8)
COLOURS[255] = 224, 224, 192


def widened(mask, width):
    return cv2.dilate(mask.astype(np.uint8), np.ones((width, width), np.uint8)) > 0


def paletted(indices, colours):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(np.uint8(colours).tobytes())
    return picture


VOC = np.where(widened(LINES, 5), 255, LABELS).astype(np.uint8)
SOFT_PEN = cv2.GaussianBlur(widened(LINES, 3) * np.uint8(255), (0, 0), 0.7)
DRAWINGS = {
    "red in a palette.png": paletted(widened(LINES, 3), [(255, 255, 255), (255, 0, 0)]),
    "black on a clear layer.png": np.dstack([0 * LABELS] * 3 + [LINES * np.uint8(255)]),
    "a soft pen on a clear layer.png": np.dstack([LABELS] * 3 + [SOFT_PEN]),
    "black on white.bmp": ~LINES,
    "a soft pen on white.png": 255 - SOFT_PEN,
    "grey.tif": LINES * np.uint8(90),
    "several colours.png": np.where(
        widened(LINES, 3)[..., None], COLOURS[np.indices(LINES.shape)[1] // 100], 0
    ),
    "lossy.jpg": widened(LINES, 3) * np.uint8(255),
}
MAPS = {
    "VOC.png": paletted(VOC, COLOURS),
    "VOC in grey.png": VOC,
    "VOC in RGB.png": COLOURS[VOC],
    "RGB.png": COLOURS[LABELS],
    "RGB.bmp": COLOURS[LABELS],
    "8 bits.png": LABELS,
    "spread greys.png": np.uint8(np.rint(LABELS / LABELS.max() * 255)),
    "scattered ids.tif": LABELS.astype(np.int32) * 100_003,
    "floats.tif": LABELS.astype(np.float32),
    "a clear ground.png": np.dstack([COLOURS[LABELS], (LABELS > 1) * np.uint8(255)]),
    "blurred rims.png": cv2.GaussianBlur(COLOURS[LABELS], (3, 3), 0),
}


@pytest.mark.parametrize("name", [*DRAWINGS, *MAPS])
def test_a_perfect_answer_scores_about_one(name, tmp_path, evaluate):
    truth = folder(tmp_path / "truth", {f"a{name[-4:]}": (DRAWINGS | MAPS)[name]})
    assert evaluate("boundaries", folder(tmp_path / "lines", {"a.png": LINES}), truth)["ods"] > 0.97
    scores = evaluate("regions", folder(tmp_path / "regions", {"a.png": LABELS.astype(np.uint16)}), truth)
    assert scores["covering_ods"] > 0.96 if name in MAPS else "line drawing" in scores


@pytest.mark.parametrize(
    "name", ["red in a palette.png", "black on a clear layer.png", "black on white.bmp", "RGB.png"]
)
def test_a_prediction_may_be_saved_in_those_ways_too(name, tmp_path, evaluate):
    found = folder(tmp_path / "found", {f"a{name[-4:]}": (DRAWINGS | MAPS)[name]})
    assert evaluate("boundaries", found, folder(tmp_path / "truth", {"a.png": LINES}))["ods"] > 0.97


@pytest.mark.parametrize("side", [4, 20, 150])
@pytest.mark.parametrize("value", [np.uint16(1), np.uint16(40_000), np.uint8(255)])
def test_one_object_is_a_region_however_small(side, value, tmp_path, evaluate):
    mask = np.pad(np.ones((side, side), bool), 100)
    truth, outline = folder(tmp_path / "truth", {"a.png": mask * value}), evaluation.label_boundaries(mask)
    assert evaluate("boundaries", folder(tmp_path / "found", {"a.png": outline}), truth)["ods"] == 1
    assert evaluate("regions", truth, truth)["covering_ods"] == 1


def test_a_thick_soft_map_keeps_its_strengths(tmp_path):
    soft = cv2.GaussianBlur(LINES * np.float32(900), (0, 0), 2).clip(0, 255).astype(np.uint8)
    for number, saved in enumerate((soft, 255 - soft, soft * np.uint16(257))):
        found, truth = (
            folder(tmp_path / f"{number}", {"a.png": saved}),
            folder(tmp_path / "t", {"a.png": LINES}),
        )
        counts = evaluation.folders.count_boundaries(found, truth, 6)["a"]
        np.testing.assert_array_equal(counts, evaluation.count_matches(soft / 255, LINES[None], 6))


def test_the_command_says_what_it_decided_and_what_it_skipped(tmp_path, capsys):
    truth = folder(tmp_path / "truth", {"a.png": MAPS["VOC.png"], "notes.txt": b"words"})
    assert (
        main(["evaluate", "boundaries", str(folder(tmp_path / "found", {"a.png": LINES})), str(truth)]) == 0
    )
    said = capsys.readouterr().err
    assert all(words in said for words in ("as lines", "with a void band", "Skipped 1", "notes.txt"))


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_photo_is_no_label(suffix, tmp_path, evaluate):
    truth = folder(tmp_path / "truth", {f"a{suffix}": cv2.resize(datasets.photo(), LINES.shape[::-1])})
    assert "neither" in evaluate("boundaries", folder(tmp_path / "found", {"a.png": LINES}), truth)


def test_every_mask_of_voc_is_read_as_regions_with_a_void_band():
    masks = sorted(data_folder().glob("VOCdevkit/VOC2007/SegmentationClass/*.png"))[:120]
    if not masks:
        pytest.skip("VOC2007 is absent from HFLHFS_DATA")
    assert {read_drawing(path).kind for path in masks} == {"label maps with a void band"}


def test_a_thin_first_region_is_no_void_but_a_watersheds_lines_are(tmp_path):
    strip, parted = LABELS.astype(np.uint16), np.where(widened(LINES, 2), 0, LABELS).astype(np.uint16)
    strip[:2] = 0
    folder(tmp_path, {"strip.png": strip, "parted.png": parted})
    np.testing.assert_array_equal(read_drawing(tmp_path / "strip.png").values, strip)
    assert np.mean(read_drawing(tmp_path / "parted.png").values == LABELS) > 0.99
