import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import hflhfs
from hflhfs.cli import main
from hflhfs.cli.batch import BOUNDARY_OUTPUTS, REGION_OUTPUTS, process
from hflhfs.datasets import photo


def brightness(image):
    return image[..., 0] / 255


def write(path, level):
    path.parent.mkdir(exist_ok=True)
    Image.new("L", (9, 7), level).save(path)
    return path


def levels(folder):
    return {path.name: hflhfs.read_image(path)[0, 0, 0] for path in folder.iterdir()}


def test_a_batch_skips_other_files_and_carries_on_past_bad_ones(tmp_path, capsys):
    good = write(tmp_path / "in" / "z.é.PNG", 10)
    for name in ("notes.txt", "._z.png", "broken.jpg"):
        (good.parent / name).write_text("words")
    assert not process(
        [good.parent, good, tmp_path / "absent.png"], tmp_path / "out", brightness, BOUNDARY_OUTPUTS
    )
    assert levels(tmp_path / "out") == {"z.é.png": 10}
    printed = capsys.readouterr()
    assert "1 of 3" in printed.out and "broken.jpg" in printed.err and "absent.png" in printed.err


def test_no_two_inputs_share_an_output(tmp_path):
    names = "a/cat.png", "a/cat.bmp", "b/Cat.png", "b/cat-2.png"
    inputs = [write(tmp_path / name, level) for level, name in enumerate(names)]
    assert process(inputs, tmp_path / "out", brightness, BOUNDARY_OUTPUTS)
    assert levels(tmp_path / "out") == {"cat.png": 0, "cat-3.png": 1, "Cat-4.png": 2, "cat-2.png": 3}


def test_an_input_is_never_overwritten(tmp_path, capsys):
    inputs = [write(tmp_path / "cat.bmp", 1), write(tmp_path / "cat.png", 2), write(tmp_path / "dog.png", 3)]
    assert not process(
        inputs, tmp_path / ".." / tmp_path.name, lambda image: 0 * brightness(image), BOUNDARY_OUTPUTS
    )
    assert levels(tmp_path) == {"cat.bmp": 1, "cat.png": 2, "dog.png": 3, "cat-2.png": 0}
    assert "overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(("top", "fits"), [(65535, True), (65536, False)])
def test_labels_beyond_sixteen_bits_are_an_error(top, fits, tmp_path):
    inputs = [write(tmp_path / "cat.png", 1)]
    assert process(inputs, tmp_path / "out", lambda _: np.full((7, 9), top), REGION_OUTPUTS) == fits
    assert (tmp_path / "out" / "cat.png").exists() == fits


def test_the_commands_save_what_the_calls_return(tmp_path, capsys):
    image, source = photo(side=120), str(tmp_path / "me.png")
    Image.fromarray(image).save(source)
    assert main(["segment", source, "-o", str(tmp_path / "r"), "--scale", "2", "--device", "cpu"]) == 0
    assert main(["boundaries", source, "-o", str(tmp_path / "b"), "--model", "se", "--device", "cpu"]) == 0
    assert "hfs on cpu" in capsys.readouterr().out
    labels, strengths = (np.array(Image.open(tmp_path / folder / "me.png")) for folder in "rb")
    assert labels.dtype == np.uint16 and np.array_equal(labels, hflhfs.segment(image, scale=2, device="cpu"))
    assert np.allclose(strengths / 255, hflhfs.boundaries(image, model="se", device="cpu"), atol=0.002)
    assert hflhfs.read_image(tmp_path / "r" / "me.preview.jpg").shape == image.shape


@pytest.mark.parametrize(
    ("option", "value"), [("--model", "absent"), ("--weights", "absent"), ("--scale", "-1")]
)
def test_a_wrong_option_is_one_line_and_no_traceback(option, value, tmp_path):
    write(tmp_path / "a.png", 1)
    write(tmp_path / "b.png", 1)
    command = [sys.executable, "-m", "hflhfs", "segment", ".", "-o", "out", "--device", "cpu", option, value]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and value in done.stderr


def test_the_demo_delivers_regions_even_if_the_download_fails(tmp_path, monkeypatch, capsys):
    def offline(image, **options):
        raise OSError("no network")

    with monkeypatch.context() as patch:
        patch.setitem(vars(hflhfs), "boundaries", offline)
        assert main(["demo", "-o", str(tmp_path)]) == 1
    assert "regions.jpg" in capsys.readouterr().out and set(levels(tmp_path)) == {"photo.jpg", "regions.jpg"}
    assert main(["demo", "-o", str(tmp_path)]) == 0
    assert 0.005 < (hflhfs.read_image(tmp_path / "boundaries.png") < 128).mean() < 0.2


def test_a_command_that_loads_timm_ends_quietly_with_all_its_output(tmp_path):
    write(tmp_path / "a.png", 1)
    command = [
        sys.executable,
        "-m",
        "hflhfs",
        "segment",
        "a.png",
        "-o",
        "out",
        "--model=best",
        "--device=cpu",
    ]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"PYTHONUNBUFFERED": ""}
    )
    assert done.returncode == 0 and "leaked" not in done.stderr and "1 of 1" in done.stdout


def test_only_an_unchanged_result_of_ours_is_ever_replaced(tmp_path, capsys):
    cat, other = write(tmp_path / "cat.jpg", 9), write(tmp_path / "cat.png", 200)
    command = ["segment", str(cat), "-o", str(tmp_path)]
    assert main(command) == 1 and "stays" in capsys.readouterr().err
    assert levels(tmp_path) == {"cat.jpg": 9, "cat.png": 200}
    other.unlink()
    assert main(command) == main(command) == 0
    for name in ("cat.png", "cat.preview.jpg"):
        ours = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(edited := ours[:45] + bytes([ours[45] ^ 1]) + ours[46:])
        assert main(command) == 1 and (tmp_path / name).read_bytes() == edited
        (tmp_path / name).write_bytes(ours)
    write(tmp_path / "photo.jpg", 77)
    assert main(["demo", "-o", str(tmp_path)]) == 1 and levels(tmp_path)["photo.jpg"] == 77
    (tmp_path / "scores.json").write_text("mine")
    assert (
        main(["evaluate", "regions", "a", "b", "-o", str(tmp_path)]) == 1
        and "stays" in capsys.readouterr().err
    )


def test_on_a_full_disk_the_earlier_results_stay_whole(tmp_path):
    resource = pytest.importorskip("resource", reason="only Unix can limit a file's size")
    Image.fromarray(photo(side=300)).save(tmp_path / "me.png")
    command = ["segment", str(tmp_path / "me.png"), "-o", str(tmp_path / "out")]
    assert main(command) == 0
    before, limits = (
        {path: path.read_bytes() for path in tmp_path.glob("out/*")},
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    resource.setrlimit(
        resource.RLIMIT_FSIZE, (len(before[tmp_path / "out" / "me.preview.jpg"]) - 100, limits[1])
    )
    try:
        assert not process([tmp_path / "me.png"], tmp_path / "out", hflhfs.segment, REGION_OUTPUTS)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_no_one_file_stops_a_batch_and_any_picture_counts_whatever_its_name(tmp_path, capsys):
    def fussy(image):
        if image[0, 0, 0] == 1:
            raise TypeError("this one")
        return brightness(image)

    write(tmp_path / "in" / "a.png", 1)
    write(tmp_path / "in" / "b.avif", 100)
    write(tmp_path / "in" / "c.png", 3).rename(tmp_path / "in" / "c")
    (tmp_path / "in" / "notes.txt").write_text("words")
    assert not process([tmp_path / "in"], tmp_path / "out", fussy, BOUNDARY_OUTPUTS)
    assert levels(tmp_path / "out") == pytest.approx({"b.png": 100, "c.png": 3}, abs=1)
    said = capsys.readouterr().err
    assert "this one" in said and "Skipped 1" in said
