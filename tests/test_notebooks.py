"""Every experiment runs at `toy`, and at `quick` if HFLHFS_QUICK names it, as in HFLHFS_QUICK="00 06"."""

import json
import os

import pytest

from benchmarks.pretrained import save_random_weights
from hflhfs import hfl
from hflhfs._core.files import data_folder
from hflhfs.course.notebooks import execute, find_notebooks
from publishing import with_tables

pytestmark = pytest.mark.usefixtures("cache")
QUICK = os.environ.get("HFLHFS_QUICK", "").replace(",", " ").split()
RUNS = [(path, "toy") for path in find_notebooks(["13", *map(str, range(1, 13))])]
RUNS += [(path, "quick") for path in find_notebooks(QUICK) if QUICK]


@pytest.mark.parametrize(("notebook", "size"), RUNS, ids=lambda value: getattr(value, "stem", value))
def test_notebook_runs_without_warnings(notebook, size, tmp_path):
    if size == "quick":
        folder = "BSR" if notebook.name < "07" else "ECSSD" if notebook.name.startswith("11") else "VOCdevkit"
        if not (data_folder() / folder).is_dir():
            pytest.skip(f"{folder} is absent from HFLHFS_DATA, and tests never download a data set")
    executed = execute(notebook, tmp_path / notebook.name, size)
    outputs = [output for cell in executed.cells for output in cell.get("outputs", ())]
    warnings = [o.text for o in outputs if o.get("name") == "stderr" and "Warning: " in o.text]
    assert not [text for text in warnings if "HF Hub" not in text]  # The hub's advice on a first download.


@pytest.mark.parametrize("name", ["03_vgg_features", "04_hfl_training"])
def test_the_papers_own_backbone_goes_through_the_experiments(name, tmp_path, cache, monkeypatch):
    repository = tmp_path / "hub" / "models--timm--vgg19.tv_in1k"
    for folder in ("refs", "snapshots/standin"):
        (repository / folder).mkdir(parents=True)
    (repository / "refs" / "main").write_text("standin")
    save_random_weights("vgg19", repository / "snapshots" / "standin" / "model.safetensors")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # So any use of VGG16 fails.
    text = find_notebooks([name])[0].read_text("utf-8")
    (changed := tmp_path / "vgg19.ipynb").write_text(
        text.replace(r"= \"vgg16\"  #", r"= \"vgg19\"  #"), "utf-8"
    )
    execute(changed, tmp_path / "executed.ipynb", "toy")
    folder = cache / "runs" / "toy" / name
    if name.startswith("03"):
        assert (
            json.loads((folder / "results.json").read_text())["blocks"]["value"]["Block 5"]["Features"]
            == 2048
        )
    else:
        assert hfl.Head.load(folder / "weights" / "hfl-vgg19.npz").hidden_weights.shape == (5504, 256)


@pytest.mark.parametrize(
    "code",
    [
        "import ipywidgets\nipywidgets.interact(lambda n: 1 / n, n=(-1, 1));",
        "import numpy as np\nfrom hflhfs.display import check, explore\n"
        "check(explore(lambda n: np.eye(4) * (1 / n), n=(0, 10)))",
    ],
    ids=["error only in the widget state", "error only at a slider's end"],
)
def test_a_widget_callback_that_raises_fails_its_notebook(code, tmp_path, write_notebook):
    with pytest.raises(ValueError, match="ZeroDivisionError"):
        execute(write_notebook(code), tmp_path / "executed.ipynb", "toy")


def test_the_docs_tables_are_those_that_the_notebooks_recorded(pytestconfig):
    for name in ("README.md", "docs/results.md"):
        page = (pytestconfig.rootpath / name).read_text(encoding="utf-8")
        assert "<!-- recorded" in page and with_tables(page) == page
