"""Other people's machines and programs: installed copies, no network, threads, workers and clusters."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
import torch
from PIL import Image

import hflhfs
from hflhfs import datasets
from hflhfs.course import Run

PHOTO = datasets.photo("coffee", side=96)


def results(image):
    return [
        hflhfs.segment(image),
        hflhfs.segment(image, "fast"),
        hflhfs.boundaries(image),
        hflhfs.boundaries(image, "best"),
        hflhfs.proposals(image, "bing-mtse")[0],
        hflhfs.saliency(image),
    ]


def assert_alike(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):  # Sums round differently on other numbers of threads.
        assert np.mean(np.abs(np.asarray(one) - other) > 0.01) < 0.002


def test_threads_and_data_loader_workers_give_the_same_results():
    expected = results(PHOTO)
    with ThreadPoolExecutor(4) as pool:
        for each in pool.map(results, [PHOTO] * 4):
            assert_alike(each, expected)
    for each in torch.utils.data.DataLoader(
        [PHOTO] * 2, None, num_workers=2, collate_fn=results, timeout=200
    ):
        assert_alike(each, expected)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
def test_a_forked_worker_runs_torchs_models_after_its_parent_has():
    code = """
import multiprocessing, hflhfs, torch
torch.set_num_threads(2)
calls = (hflhfs.segment, "fast"), (hflhfs.boundaries, "se")
def work(_):
    photo = hflhfs.datasets.photo(side=200)
    return [call(photo, model).max() > 0 for call, model in calls]
assert work(0) == multiprocessing.get_context("fork").Pool(1).map_async(work, [0]).get(200)[0] == [True] * 2
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_kernels_give_the_same_results_as_plain_python(tmp_path):
    for flag in "01":
        command = [sys.executable, Path(__file__).with_name("without_jit.py"), tmp_path / flag]
        subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": flag}, check=True)
    compiled, plain = (dict(np.load(tmp_path / f"{flag}.npz")) for flag in "01")
    assert not [
        k for k, v in compiled.items() if v.shape != plain[k].shape or not np.allclose(v, plain[k], atol=2e-3)
    ]


@pytest.mark.parametrize("model", ["se", "fast"])
def test_memory_stays_flat_over_photos_of_many_sizes(model):
    code = f"""
import hflhfs, psutil
photo, used = hflhfs.datasets.photo(), []
for step in range(70):
    hflhfs.boundaries(photo[: 100 + step * 37 % 200, : 100 + step * 53 % 200], "{model}")
    used.append(psutil.Process().memory_info().rss)
assert used[-1] - used[19] < 25e6, (used[-1] - used[19]) / 1e6
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_it_works_offline_and_leaves_thread_settings_and_random_states_alone():
    hflhfs.boundaries(PHOTO), hflhfs.boundaries(PHOTO, "best")  # downloads, if need be
    code = """
import os, sys, cv2, numpy, threadpoolctl, torch
torch.set_num_threads(1), cv2.setNumThreads(3)
def refuse(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), "used the network"
sys.addaudithook(refuse)
pools = {each["filepath"] for each in threadpoolctl.threadpool_info()}
def settings():
    return (
        torch.get_num_threads(), cv2.getNumThreads(), torch.is_grad_enabled(), torch.get_rng_state().tolist(),
        {key: value for key, value in os.environ.items() if "THREAD" in key},
        {p["filepath"]: p["num_threads"] for p in threadpoolctl.threadpool_info() if p["filepath"] in pools},
    )
before = settings()
import hflhfs
photo = hflhfs.datasets.photo(side=64)
hflhfs.segment(photo, "hfs-enhanced"), hflhfs.segment(photo, "best"), hflhfs.saliency(photo)
assert settings() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_data_set_run_spreads_over_a_dask_cluster(cache):
    from distributed import Client

    def count(sample):
        return os.getpid(), hflhfs.segment(sample.image).max()

    samples, run = datasets.toy("val", 6), Run("lesson", "toy")
    cluster = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(**cluster), joblib.parallel_config(backend="dask"):
        places, counts = zip(*run.map(count, samples[:3]), *run.map(count, samples[3:], jobs=1))
    assert os.getpid() not in places and list(counts) == [count(sample)[1] for sample in samples]
    assert [each[0] for each in run.map(count, samples)] == list(places)  # and the results were cached


@pytest.fixture(scope="module")
def installed(tmp_path_factory, pytestconfig):
    """Folders with the package installed from a wheel, and from a git URL."""
    if not shutil.which("git") or not (pytestconfig.rootpath / ".git").exists():
        pytest.skip("needs git, and a clone")
    root, pip = tmp_path_factory.mktemp("installed"), [sys.executable, "-m", "pip", "-q"]
    options = ["--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "wheel", *options, "-w", root, pytestconfig.rootpath], check=True)
    sources = {"wheel": next(root.glob("*.whl")), "git": f"git+{pytestconfig.rootpath.as_uri()}"}
    for name, source in sources.items():
        subprocess.run(
            [*pip, "install", *options, "--no-compile", "--target", root / name, source], check=True
        )
    return root


def run_installed(folder, code, cwd, **variables):
    check = f"import hflhfs; assert hflhfs.__file__.startswith({str(folder)!r})\n"
    environment = {**os.environ, "PYTHONPATH": str(folder), **variables}
    return subprocess.check_output([sys.executable, "-c", check + code], cwd=cwd, env=environment, text=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_has_its_notebooks_weights_and_results(source, installed, tmp_path):
    code = """
from pathlib import Path
from hflhfs import course, datasets, hfs
from hflhfs.course.notebooks import copy_notebooks
from hflhfs.datasets.catalogue import published_names
copy_notebooks(Path("course"))
print(len(published_names("ecssd")), course.recorded("04", "test")["count"])
print(hfs.Merger.load().step)
"""
    assert run_installed(installed / source, code, tmp_path).split() == ["400", "200", "8"]
    assert (tmp_path / "course" / "00_tour.ipynb").exists()


def test_the_command_runs_where_nothing_can_be_cached_and_says_that_it_compiles(installed, tmp_path):
    """Files in the place of the cache folders stop even root from writing them."""
    for folder in {path.parent for path in (installed / "wheel").rglob("*.py")}:
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        (folder / "__pycache__").touch()
    Image.fromarray(PHOTO).save(photo := tmp_path / "photo.png")
    code = "from hflhfs.cli import main; raise SystemExit(main(['segment', 'photo.png', '-o', 'out']))"
    said = run_installed(installed / "wheel", code, tmp_path, XDG_CACHE_HOME=str(photo), NUMBA_CACHE_DIR="")
    assert said.count("Compiling") == 1
    np.testing.assert_array_equal(Image.open(tmp_path / "out" / "photo.png"), hflhfs.segment(PHOTO))
