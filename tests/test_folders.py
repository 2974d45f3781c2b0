import numpy as np
import pytest
from PIL import Image

from hflhfs.datasets import toy

SAMPLE = toy("val", 1)[0]
LINES, LABELS = SAMPLE.boundaries[0], SAMPLE.segmentations[0]
DRAWN = LINES * np.uint8(255)


def folder(path, files):
    for name, contents in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(contents, bytes):
            (path / name).write_bytes(contents)
        else:
            (Image.fromarray(contents) if isinstance(contents, np.ndarray) else contents).save(path / name)
    return path


def with_palette(labels):
    picture = Image.fromarray(labels.astype(np.uint8))
    picture.putpalette(np.random.default_rng(0).bytes(768))
    return picture


@pytest.mark.parametrize(("inputs", "outputs"), [("ucm2", "test_1"), ("png", "test_2"), ("segs", "test_3")])
def test_boundary_scores_match_matlab(inputs, outputs, bsds_root, evaluate):
    data = bsds_root / "bench" / "data"
    scores = evaluate("boundaries", data / inputs, data / "groundTruth", "--thresholds", 5)
    expected = np.loadtxt(data / outputs / "eval_bdry.txt")[[3, 6, 7]]
    assert scores == pytest.approx(dict(zip(["ods", "ois", "ap"], expected)), abs=0.001)


@pytest.mark.parametrize(("inputs", "outputs"), [("ucm2", "test_1"), ("segs", "test_4"), ("segs", "test_5")])
def test_region_scores_match_matlab(inputs, outputs, bsds_root, evaluate):
    data = bsds_root / "bench" / "data"
    scores = evaluate("regions", data / inputs, data / "groundTruth", "--thresholds", 5)
    names = ["covering_ods", "covering_ois", "covering_best", "pri_ods", "pri_ois", "vi_ods", "vi_ois"]
    covering, others = (np.loadtxt(data / outputs / name) for name in ("eval_cover.txt", "eval_RI_VOI.txt"))
    assert scores == pytest.approx(dict(zip(names, [*covering[1:], *others[[1, 2, 4, 5]]])), abs=0.001)


ENCODINGS = [
    LINES,
    DRAWN,
    DRAWN // 255,
    LINES * np.uint16(1),
    LINES * np.uint16(65535),
    LABELS,
    with_palette(LABELS),
]


@pytest.mark.parametrize(
    "encoded", ENCODINGS, ids=["1-bit", "255", "1", "deep 1", "65535", "labels", "palette"]
)
def test_every_encoding_of_the_same_boundaries_is_perfect(encoded, tmp_path, evaluate):
    one = folder(tmp_path / "one", {"a.PNG": encoded, "Thumbs.db": b"", "._a.png": b"", "a.preview.jpg": b""})
    other = folder(tmp_path / "other", {"a.png": DRAWN})
    assert evaluate("boundaries", one, other)["ods"] == evaluate("boundaries", other, one)["ods"] == 1


def test_every_encoding_of_the_same_regions_is_perfect(tmp_path, evaluate):
    palette = with_palette(LABELS)
    ours = folder(tmp_path / "ours", {"a.png": LABELS * 300, "b.png": palette.convert("RGB")})
    scores = evaluate("regions", ours, folder(tmp_path / "truth", {"a.png": palette, "b.png": LABELS}))
    assert (scores["covering_ods"], scores["pri_ods"], scores["vi_ods"]) == pytest.approx((1, 1, 0))


def test_consensus_keeps_only_what_every_annotator_drew(tmp_path, evaluate):
    half = DRAWN * (np.arange(241) < 120)
    truth = folder(tmp_path / "truth", {"a/1.png": DRAWN, "a/2.png": half})
    ours = folder(tmp_path / "ours", {"a.png": half})
    assert evaluate("boundaries", ours, truth)["ods"] < 0.9
    assert evaluate("boundaries", ours, truth, "--truth", "consensus")["ods"] == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(
    ("ours", "truth", "cause"),
    [
        ({"other.png": DRAWN}, DRAWN, "1 of 1 images: cat"),
        ({"cat.png": DRAWN.T}, DRAWN, "size is (241, 161)"),
        ({"cat.png": b"words"}, DRAWN, "not an image"),
        ({"cat.mat": b"words"}, DRAWN, "MATLAB"),
        ({"cat.png": DRAWN, "cat.mat": b""}, DRAWN, "same image"),
    ],
)
def test_what_cannot_be_scored_is_named(ours, truth, cause, tmp_path, evaluate):
    message = evaluate(
        "boundaries", folder(tmp_path / "ours", ours), folder(tmp_path / "gt", {"cat.png": truth})
    )
    assert cause in message and "cat" in message.replace(str(tmp_path), "")
