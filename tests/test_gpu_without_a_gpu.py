"""What can be checked of the GPU path on any machine: its results in simulation, and that it compiles."""

import logging
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from fake_cupy import pipeline_module

import hflhfs
from hflhfs import devices, hfs

IMAGE = np.zeros((8, 8, 3), np.uint8)


@pytest.fixture
def compile_ptx(monkeypatch):
    pytest.importorskip("numba_cuda", reason="numba-cuda has no build for this platform")
    from numba import cuda

    monkeypatch.setattr(
        "numba.cuda.dispatcher.get_current_device", lambda: SimpleNamespace(compute_capability=(9, 0))
    )
    return lambda kernel, *arguments: cuda.compile_ptx(
        kernel.py_func, tuple(map(numba.typeof, arguments)), cc=(9, 0)
    )[0]


def test_the_simulated_pipeline_agrees_with_the_cpu():
    pytest.importorskip("numba_cuda", reason="numba-cuda has no build for this platform")
    command = [sys.executable, "-m", "pytest", "-q", str(Path(__file__).with_name("simulated_gpu.py"))]
    run = subprocess.run(
        command, env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr


def test_every_hfs_kernel_compiles_with_the_arguments_it_is_launched_with(compile_ptx, monkeypatch):
    from hflhfs.hfs import gpu_kernels

    gpu, launches = pipeline_module(monkeypatch), {}

    def note(pipeline, kernel, *arguments):
        launches[kernel] = [pipeline._views[each] if isinstance(each, str) else each for each in arguments]

    monkeypatch.setattr(gpu.Pipeline, "_launch", note)
    unmerged = SimpleNamespace(merge=lambda graph, scale: np.zeros((1, 0), np.int32))
    gpu.Pipeline(gpu.Layout(0, 2, (8, 8), 1, 8, 24.0, 2)).run(
        [(IMAGE, None, IMAGE[..., 0] + np.int32(0))] * 2, unmerged, 1
    )
    assert set(launches) == {each for each in vars(gpu_kernels).values() if hasattr(each, "py_func")}
    for kernel, arguments in launches.items():
        assert ".entry" in compile_ptx(kernel, *arguments)


def test_the_vote_kernel_compiles(compile_ptx):
    from hflhfs.hfl.structured_edges.gpu import vote_kernel

    table, colours = np.zeros((2, 2), np.int32), np.zeros((3, 2, 2), np.float32)
    assert ".entry" in compile_ptx(
        vote_kernel, np.zeros(2, np.int16), 27, colours, table, np.zeros(2, int), table, colours[0]
    )


@pytest.mark.parametrize(("call", "library"), [(hflhfs.segment, "cupy"), (hflhfs.boundaries, "torch")])
def test_cuda_never_falls_back(call, library):
    if devices.why_no_gpu(library) is None:
        pytest.skip("this machine has a GPU")
    with pytest.raises(devices.DeviceError, match=r"CuPy|driver"):
        call(IMAGE, device="cuda")


def crashes():
    raise RuntimeError("no kernel image")


@pytest.mark.parametrize(("trial", "reason"), [(lambda: False, "disagreed"), (crashes, "no kernel image")])
def test_auto_distrusts_a_gpu_that_fails_its_trial_and_says_so_once(trial, reason, monkeypatch, caplog):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    assert devices.resolve("auto", "torch", lambda: True) == devices.last_device() == "cuda"
    with caplog.at_level(logging.WARNING, "hflhfs"):
        assert [devices.resolve("auto", "torch", trial) for _ in range(3)] == ["cpu"] * 3
    assert [reason in record.message for record in caplog.records] == [True]
    assert devices.last_device() == "cpu"
    with pytest.raises(devices.DeviceError, match=reason):
        devices.resolve("cuda", "torch", trial)


def test_costly_features_refuse_the_gpu():
    shipped = hfs.Merger.load()
    costly = hfs.Merger(shipped.weights + 1e-4 * np.eye(14)[6], shipped.thresholds, shipped.least_areas)
    with pytest.raises(devices.DeviceError, match="CPU only"):
        hflhfs.segment(IMAGE, weights=costly, device="cuda")
    assert hflhfs.segment(IMAGE, weights=costly).max() == 0


def test_a_machine_with_no_gpu_is_told_nothing(monkeypatch, caplog):
    if devices.why_no_gpu("torch") is None:
        pytest.skip("this machine has a GPU")
    for has_driver in (False, True):
        monkeypatch.setattr(devices, "_said", set())
        monkeypatch.setattr(devices, "_has_nvidia_driver", lambda answer=has_driver: answer)
        hflhfs.segment(IMAGE), hflhfs.segment(IMAGE, "fast")
        assert bool(caplog.records) == has_driver


@pytest.mark.parametrize(
    "call",
    [
        lambda: hflhfs.eigenvectors(np.eye(30)),
        lambda: hflhfs.applications.dense_crf(IMAGE, np.full((2, 8, 8), 0.5)),
        lambda: hflhfs.applications.class_probabilities(IMAGE),
        lambda: hflhfs.boundaries(IMAGE, "fast"),
    ],
    ids=["eigenvectors", "crf", "classes", "fast"],
)
def test_auto_falls_back_from_a_gpu_that_is_listed_but_does_not_work(call, monkeypatch):
    if devices.why_no_gpu("torch") is None:
        pytest.skip("this machine has a GPU")
    asked = []
    monkeypatch.setattr(devices, "why_no_gpu", lambda library, trial=None: asked.append(trial) or "it failed")
    assert np.isfinite(call()).all() and devices.last_device() == "cpu"
    # The trial itself must run, and pass where both sides are the CPU.
    monkeypatch.setattr(devices, "agree", lambda run, tolerance: np.isfinite(np.asarray(run("cpu"))).all())
    monkeypatch.setattr("hflhfs.modern.dense.agree", devices.agree)
    assert asked[0]()


def test_last_device_is_fresh_after_proposals():
    for options in ({"method": "bing-mtse"}, {"boundary_map": np.eye(40)}):
        for _ in range(10):
            devices._latest.device = "stale"
            hflhfs.proposals(np.eye(40), device="cpu", **options)
            assert devices.last_device() == "cpu"
