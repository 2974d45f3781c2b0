import csv
import json

import numpy as np
import pytest
from PIL import Image

import hflhfs
from hflhfs import datasets, evaluation, training
from hflhfs.cli import main

SAMPLES = datasets.toy("train", 3)


@pytest.fixture
def folders(tmp_path):
    """Three photos: labelled by 0/1 lines, by a 16-bit label map, and by two annotators with palettes."""
    photos, truth = tmp_path / "photos", tmp_path / "truth"
    photos.mkdir()
    (truth / "=1+1").mkdir(parents=True)
    for name, sample in zip(("lines.JPG", "étiquettes.png", "=1+1.webp"), SAMPLES):
        Image.fromarray(sample.image).save(photos / name)
    Image.fromarray(SAMPLES[0].boundaries[0].astype(np.uint8)).save(truth / "lines.png")
    Image.fromarray(SAMPLES[1].segmentations[0]).save(truth / "étiquettes.png")
    for number in range(2):
        picture = Image.fromarray(SAMPLES[2].segmentations[number].astype(np.uint8))
        picture.putpalette(np.random.default_rng(0).integers(0, 256, 768).tolist())
        picture.save(truth / "=1+1" / f"{number}.png")
    return photos, truth


def test_every_kind_of_label_gives_the_annotators_lines_and_regions(folders):
    for ours, theirs in zip(
        training.read_samples(*folders, closed=True), SAMPLES[::-1][::2] + SAMPLES[1:2], strict=True
    ):
        count = len(ours.boundaries)
        np.testing.assert_array_equal(ours.boundaries, theirs.boundaries[:count])
        assert evaluation.compare_regions(ours.segmentations[:1], theirs.segmentations[:1]).covering[0] > 0.85


def test_a_large_photo_and_its_labels_shrink_together(folders):
    for sample in training.read_samples(*folders, working_pixels=10_000):
        assert (
            sample.image.shape[:2]
            == sample.boundaries.shape[1:]
            == sample.segmentations.shape[1:]
            == (82, 122)
        )
        assert (
            evaluation.count_label_matches(sample.segmentations[:1], sample.boundaries[:1], 0.02)[0, 0] > 100
        )


@pytest.mark.parametrize("model", ["fast", "best", "se", "hfl", "hfs", "hfs-enhanced"])
def test_own_weights_train_save_and_run_through_the_call_and_the_command(model, folders, tmp_path):
    weights, job = tmp_path / "mine.npz", "segment" if "hfs" in model else "boundaries"
    assert main(["train", *map(str, folders), "-o", str(weights), "--model", model, "--effort", "0.04"]) == 0
    photo = folders[0] / "lines.JPG"
    assert (
        main([job, str(photo), "-o", str(tmp_path / "out"), "--model", model, "--weights", str(weights)]) == 0
    )
    mine, shipped = (getattr(hflhfs, job)(photo, model, weights=each) for each in (weights, None))
    assert not np.array_equal(mine, shipped)
    truth = SAMPLES[0].boundaries[:1]
    found = mine if job == "boundaries" else evaluation.label_boundaries(mine)
    right, mirrored = (evaluation.score_boundaries([each], [truth], 19).ods for each in (found, found[::-1]))
    assert right > max(0.35, 2 * mirrored)  # It has learned where this photo's boundaries lie.
    assert len(getattr(hflhfs.models.choose(model, weights=weights), "weights", "")) == {
        "hfs": 2,
        "hfs-enhanced": 3,
    }.get(model, 0)
    saved = np.array(Image.open(tmp_path / "out" / "lines.png"))
    np.testing.assert_array_equal(saved, mine if job == "segment" else np.rint(255 * mine))


def test_training_learns_what_the_labels_ask(folders):
    samples = training.read_samples(*folders)
    before, after = (
        evaluation.score_boundaries(
            [hflhfs.boundaries(s.image, "fast", weights=w) for s in samples], [s.boundaries for s in samples]
        )
        for w in (None, hflhfs.train(*folders, effort=0.3))
    )
    assert after.ods > before.ods


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: lines[1:], "size"),
        (lambda lines: lines * (np.indices(lines.shape).sum(0) % 9 > 1), "gaps"),
        (None, "no photo for 1 of 3 images: lines"),
    ],
)
def test_labels_that_cannot_teach_are_named(spoil, cause, folders):
    if spoil:
        Image.fromarray(spoil(SAMPLES[0].boundaries[0] * np.uint8(255))).save(folders[1] / "lines.png")
    else:
        (folders[0] / "lines.JPG").unlink()
    with pytest.raises(ValueError, match=cause):
        hflhfs.train(*folders, "hfs")


def test_training_never_overwrites(folders, tmp_path, capsys):
    (tmp_path / "mine.npz").write_text("precious")
    assert main(["train", *map(str, folders), "-o", str(tmp_path / "mine.npz")]) == 1
    assert "new .npz" in capsys.readouterr().err and (tmp_path / "mine.npz").read_text() == "precious"


@pytest.mark.parametrize(("job", "kind"), [("boundaries", "boundaries"), ("segment", "regions")])
def test_scores_come_with_their_protocol_a_plot_and_a_row_for_each_image(job, kind, folders, tmp_path):
    photos, truth = map(str, folders)
    assert main([job, photos, "-o", str(tmp_path / "found"), "--model", "fast"]) == 0
    command = ["evaluate", kind, str(tmp_path / "found"), truth, "-o", str(tmp_path / "report")]
    if kind == "regions":
        assert main(command) == 1  # a line drawing is no label map
        (folders[1] / "lines.png").unlink()
    assert main(command) == 0
    with (tmp_path / "report" / "images.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))[1:]
    assert (rows[0][0], rows[-1][0]) == ("'=1+1", "étiquettes") and all(
        0.4 < float(row[1]) <= 1 for row in rows
    )
    assert f"{len(rows)} images" in json.loads((tmp_path / "report" / "scores.json").read_text())["protocol"]
    assert ("Precision" if kind == "boundaries" else "Covering") in (
        tmp_path / "report" / "plot.svg"
    ).read_text()
