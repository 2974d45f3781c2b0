import csv
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from hflhfs import display, evaluation, hfl
from hflhfs.cli import main
from hflhfs.datasets import toy

SAMPLES = toy("val", 6)
LINES = [sample.boundaries[0] for sample in SAMPLES]
LABELS = [sample.segmentations[0] for sample in SAMPLES]
BINARY = [lines * np.uint8(255) for lines in LINES]
GRADED = [(lines * np.linspace(60, 250, lines.shape[1])).astype(np.uint8) for lines in LINES]
THICK = [cv2.GaussianBlur(each * np.float32(3), (0, 0), 2).clip(0, 255).astype(np.uint8) for each in GRADED]


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Saves maps as a folder of the working directory, which starts with one called truth."""
    monkeypatch.chdir(tmp_path)

    def write(name, maps):
        (tmp_path / name).mkdir(parents=True)
        for number, each in enumerate(maps):
            Image.fromarray(each).save(tmp_path / name / f"{number}.png")
        return name

    write("truth", BINARY)
    return write


def said(capsys, *arguments):
    assert main(["evaluate", "boundaries", *map(str, arguments)]) == 0
    return capsys.readouterr()


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_suppress_takes_any_numpy_map_as_it_takes_a_tensor():
    ridge = np.exp(-((np.arange(31) - 12) ** 2) / 8) * np.ones((21, 1))
    for given in (ridge, ridge[::-1], np.asfortranarray(ridge)):
        thinned = hfl.suppress(given)
        assert isinstance(thinned, np.ndarray) and np.flatnonzero(thinned[10] > 0.25).tolist() == [12]
        np.testing.assert_array_equal(thinned, hfl.suppress(torch.tensor(ridge).float()))


def test_nms_scores_the_suppressed_maps(save, evaluate):
    thinned = [hfl.suppress(each / 255) for each in THICK]
    expected = evaluation.score_boundaries(thinned, [lines[None] for lines in LINES])
    scores = evaluate("boundaries", save("thick", THICK), "truth", "--nms")
    assert scores == {"ods": expected.ods, "ois": expected.ois, "ap": expected.ap}


@pytest.mark.parametrize(
    ("maps", "options", "notes"),
    [
        (THICK, [], ["--nms."]),
        (THICK, ["--nms"], []),
        (GRADED, [], []),
        (BINARY, [], ["binary"]),
        (BINARY, ["--nms"], ["binary"]),
        ([each // 2 for each in BINARY], [], ["binary"]),
        (LABELS, ["--nms"], ["binary"]),
    ],
)
def test_thick_and_binary_maps_are_explained_beside_the_json(maps, options, notes, save, capsys):
    printed = said(capsys, save("maps", maps), "truth", "--json", *options)
    assert list(json.loads(printed.out)) == ["ods", "ois", "ap"]
    assert [note for note in ("--nms.", "binary") if note in printed.err] == notes


@pytest.mark.parametrize("inputs", ["png", "ucm2"])
def test_the_benchmarks_own_maps_raise_no_alarm(inputs, bsds_root, capsys):
    data = bsds_root / "bench" / "data"
    notes = said(capsys, data / inputs, data / "groundTruth", "--thresholds", 5).err
    assert "--nms" not in notes and "binary" not in notes


@pytest.mark.parametrize("maps", [BINARY, LABELS], ids=["lines", "labels"])
def test_a_wider_tolerance_forgives_a_shift(maps, save, evaluate):
    given = "boundaries", save("shifted", [np.roll(each, (4, 4), (0, 1)) for each in maps]), "truth"
    assert evaluate(*given)["ods"] < 0.5 < 0.75 < evaluate(*given, "--tolerance", 0.03)["ods"]


def test_the_tolerance_also_decides_the_consensus(save, evaluate):
    save("annotators/0", [BINARY[0], np.roll(BINARY[0], (4, 4), (0, 1))])
    given = "boundaries", save("maps", BINARY), "annotators", "--truth", "consensus"
    assert evaluate(*given, "--tolerance", 0.03)["ods"] > 0.9


@pytest.mark.parametrize("value", ["-0.1", "2", "nan", "inf"])
def test_a_bad_tolerance_is_refused(value, save, evaluate):
    assert "share of the diagonal" in evaluate("boundaries", "truth", "truth", "--tolerance", value)


@pytest.mark.parametrize("option", ["--nms", "--tolerance=0.0075", "--tolerance=0", "--truth=consensus"])
def test_regions_refuse_the_options_of_boundaries(option, evaluate):
    assert "boundaries only" in evaluate("regions", "a", "b", option)


def test_differences_are_paired_and_from_the_first_folder(save, evaluate):
    halves = [each * (np.arange(each.shape[1]) < 120) for each in GRADED]
    names = save("old/maps", halves), save("new/maps", GRADED), save("same/maps", halves)
    old, new, same = map(
        evaluate("boundaries", names[0], *names, "truth", "--thresholds", 5)["folders"].get, names
    )
    assert old == evaluate("boundaries", names[0], "truth", "--thresholds", 5)
    assert same["ap_change"] == {"difference": 0, "low": 0, "high": 0, "verdict": "unclear"}
    counts = (list(evaluation.folders.count_boundaries(name, "truth", 5).values()) for name in names[:2])
    before, after = (
        evaluation.redrawn(lambda c: evaluation.summarise_boundaries(c).ods, own) for own in counts
    )
    expected = evaluation.interval(np.subtract(after, before))
    assert list(new["ods_change"].values()) == [*expected.values(), "better"]


def test_a_lower_vi_is_better(save, evaluate, tmp_path):
    names = save("shifted", [np.roll(each, 20, 1) for each in LABELS]), save("exact", LABELS)
    exact = evaluate("regions", *names, "exact", "-o", "report")["folders"]["exact"]
    assert exact["vi_ods_change"]["high"] < 0 < exact["pri_ods_change"]["low"]
    assert exact["vi_ods_change"]["verdict"] == exact["pri_ods_change"]["verdict"] == "better"
    assert all(name in (tmp_path / "report" / "plot.svg").read_text() for name in names)


def test_a_folder_that_lacks_an_image_stops_the_comparison(save, evaluate):
    message = evaluate("boundaries", save("all", GRADED), save("some", GRADED[:5]), "truth")
    assert "some has no prediction for 1 of 6" in message


def test_the_report_holds_every_curve_and_keeps_names_as_text(save, capsys):
    names = save("=1+1", GRADED), save("a$_$b", THICK)
    for _ in range(2):  # It may replace its own report.
        table = said(capsys, *names, "truth", "--thresholds", 4, "-o", "report").out
    assert all(table.count(f" {name} ") >= 3 for name in names)
    points = rows_of("report/curve.csv")
    assert [row.pop("folder") for row in points] == ["'=1+1"] * 4 + ["a$_$b"] * 4
    curve = evaluation.folders.evaluate_boundaries(names[1], "truth", 4)
    expected = curve.thresholds, curve.recalls, curve.precisions
    expected = np.column_stack([*expected, evaluation.f_measure(*expected[1:])])
    np.testing.assert_allclose([list(map(float, row.values())) for row in points[4:]], expected, atol=1e-6)
    assert [row["folder"] for row in rows_of("report/images.csv")] == ["'=1+1"] * 6 + ["a$_$b"] * 6
    said(capsys, names[0], "truth", "-o", "report")
    assert list(rows_of("report/images.csv")[0]) == ["image", "f", "threshold", "recall", "precision"]


def test_another_curve_file_is_not_replaced(save, evaluate, tmp_path):
    (theirs := tmp_path / save("maps", GRADED) / "curve.csv").write_text("threshold,recall,precision,f\n")
    assert "stays" in evaluate("boundaries", "maps", "truth", "-o", "maps")
    assert theirs.read_text() == "threshold,recall,precision,f\n"


def test_an_unknown_published_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="EGB, HFS, SE, MCG, HFL, HED, not 'RCF'"):
        display.precision_recall_plot({}, published=["HED", "RCF"])


def test_published_points_carry_the_published_scores():
    from matplotlib.figure import Figure

    axes = Figure().add_subplot()
    display.precision_recall_plot({}, iter(["HFS", "SE", "MCG", "HFL", "HED"]), axes=axes)
    labels = [text.get_text().split()[0] for text in axes.get_legend().get_texts()]
    assert labels == ["0.650", "0.743", "0.747", "0.767", "0.788"]
