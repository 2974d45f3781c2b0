import json
import sys

import nbformat
import numpy as np
import pytest

import publishing
from hflhfs.cli import main
from hflhfs.course import Run, notebooks
from hflhfs.datasets import Sample

pytestmark = pytest.mark.usefixtures("cache")


def test_a_run_picks_describes_and_records():
    run = Run("lesson", "toy")
    samples = run.data("test", toy=2)
    assert run.pick(toy=1, quick=2, full=3) == 1
    assert run.describe(samples, "test") == "toy scenes, 2 images"
    run.record("scores", {"ods": np.float32(0.5), "curve": np.arange(2)})
    run.record("one", 1, samples[:1])
    figures = json.loads((run.folder / "results.json").read_text())
    value = {"ods": 0.5, "curve": [0, 1]}
    assert figures["scores"] == {"value": value, "data": "toy scenes", "count": 2, "hardware": run.hardware}
    assert figures["one"]["count"] == 1
    with pytest.raises(ValueError, match="toy, quick, full"):
        Run("lesson", "huge")


def test_a_quick_run_takes_a_few_real_images(bsds_root):
    run = Run("lesson", "quick")
    assert run.describe(run.data("val", quick=3), "val") == "BSDS500 val, 3 images"


def test_a_readers_own_samples_are_captioned_as_theirs():
    toy = Run("lesson", "toy").data("test", toy=1)[0]
    mine = Sample("cat", toy.image, toy.segmentations, toy.boundaries)
    assert Run("lesson", "quick").describe([mine]) == "your photos, 1 image"


def test_notebooks_are_found_in_order_and_copied_without_overwriting(tmp_path, monkeypatch, write_notebook):
    tour, training = write_notebook(name="00_tour"), write_notebook(name="04_hfl_training")
    monkeypatch.setattr(notebooks, "NOTEBOOKS", tmp_path)
    for names in ([], ["4", "tour"], ["04_hfl_training.ipynb", "00", "0"]):
        assert notebooks.find_notebooks(names) == [tour, training]
    with pytest.raises(ValueError, match="00_tour, 04_hfl_training"):
        notebooks.find_notebooks(["7"])

    mine = tmp_path / "mine"
    mine.mkdir()
    (mine / tour.name).write_text("my notes")
    notebooks.copy_notebooks(mine)
    assert (mine / tour.name).read_text() == "my notes"
    assert nbformat.read(mine / training.name, 4) == nbformat.read(training, 4)


def test_reproduce_uses_this_interpreter_and_leaves_the_source(tmp_path, monkeypatch, write_notebook):
    stranger = tmp_path / "jupyter" / "kernels" / "python3"
    stranger.mkdir(parents=True)
    (stranger / "kernel.json").write_text(json.dumps({"argv": ["absent-python"], "display_name": "Other"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    source = write_notebook("import sys; print(size, sys.prefix)")
    before = source.read_bytes()
    assert main(["reproduce", str(source), "--size", "toy", "-o", str(tmp_path / "out")]) == 0
    executed = nbformat.read(tmp_path / "out" / "toy" / source.name, 4)
    assert executed.cells[-1].outputs[0].text == f"toy {sys.prefix}\n"
    assert source.read_bytes() == before


def test_publish_ships_weights_and_figures_and_a_clean_notebook(tmp_path, write_notebook, cache):
    source = write_notebook(
        "from hflhfs.course import Run\nrun = Run('lesson', size)\nprint(size, run.folder)",
        "run.weights_path('se').write_bytes(b'new')\nrun.record('ods', 0.5)",
        ("print('a photo from the data set')", "dataset-picture"),
        "import ipywidgets\nipywidgets.IntSlider()",
        "import time\ndef slow(x): time.sleep(0.6); return x\nrun.map(slow, range(3), jobs=1)",
    )
    Run("lesson", "full").weights_path("stale").write_bytes(b"old")
    root = tmp_path / "checkout"
    publishing.publish(source, root)

    assert {path.name: path.read_bytes() for path in root.glob("hflhfs/weights/*")} == {"se.npz": b"new"}
    assert json.loads((root / "results" / "lesson.json").read_text())["ods"]["value"] == 0.5
    notebook, text = nbformat.read(source, 4), source.read_text()
    nbformat.validate(notebook)
    assert [cell.execution_count for cell in notebook.cells] == [1, 2, 3, 4, 5, 6]
    assert [len(cell.outputs) for cell in notebook.cells] == [0, 1, 0, 0, 0, 1]
    assert notebook.cells[1].outputs[0].text.startswith("full <cache>")
    assert not any(word in text for word in ("papermill", "injected", "widget-", "iopub", tmp_path.name))


@pytest.mark.parametrize(
    ("code", "cause"),
    [("import warnings; warnings.warn('careful')", "careful"), ("'x' * 1_600_000", "bytes")],
)
def test_publish_refuses_warnings_and_bulk_and_writes_nothing(code, cause, tmp_path, write_notebook):
    source = write_notebook("from hflhfs.course import Run\nRun('lesson', size).record('ods', 1)", code)
    before = source.read_bytes()
    with pytest.raises(ValueError, match=cause):
        publishing.publish(source, tmp_path / "checkout")
    assert source.read_bytes() == before and not (tmp_path / "checkout").exists()


def test_publish_and_reproduce_leave_what_someone_else_wrote(tmp_path, write_notebook):
    source = write_notebook(f"open({str(tmp_path / 'lesson.ipynb')!r}, 'a').write('  ')")
    with pytest.raises(ValueError, match="edited during its run"):
        publishing.publish(source, tmp_path / "checkout")
    assert source.read_text().endswith("  ")
    (tmp_path / "mine.ipynb").write_text("my notes")
    with pytest.raises(ValueError, match="not an earlier run"):
        notebooks.execute(source, tmp_path / "mine.ipynb", "toy")
