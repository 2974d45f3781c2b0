"""The GPU's parity tests, then its timings, on the bundled photos. Needs no download and no Jupyter."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import hflhfs
from hflhfs import applications, devices

from .pretrained import transformers_without_download, weights_without_download
from .timing import photos, report, side_by_side


def main() -> None:
    if reason := devices.why_no_gpu("cupy") or devices.why_no_gpu("torch"):
        sys.exit(f"Cannot run on the GPU: {reason}")
    tests = Path(__file__).parents[1] / "tests" / "test_gpu.py"
    failed = subprocess.run([sys.executable, "-m", "pytest", "-q", "--tb=short", str(tests)]).returncode
    print(torch.cuda.get_device_name())
    time_hfs()
    with tempfile.TemporaryDirectory() as folder:
        time_hfl(*weights_without_download(Path(folder)))
        with transformers_without_download(Path(folder)) as which:
            print(f"\nDINOv2 and Hiera have {which}.")
            time_dense_models()
            time_applications()
    sys.exit(failed)


def on_both(call: Callable, **options: Any) -> dict[str, Callable]:
    return {device: partial(call, device=device, **options) for device in ("cpu", "cuda")}


def time_hfs() -> None:
    import cupy

    images = photos(481, 321)
    pairs = [[hflhfs.segment(image, device=device) for device in ("cpu", "cuda")] for image in images]
    rand = min(hflhfs.evaluation.compare_regions([ours], theirs[None]).pri[0] for ours, theirs in pairs)
    print(f"HFS against the CPU, {len(images)} photos: least Rand index {rand:.6f}")
    calls = on_both(hflhfs.segment)
    for size, repeats in (((481, 321), 30), ((1500, 1000), 10), ((6000, 4000), 3)):
        report(
            "HFS, one image, {}x{}, NumPy in and out".format(*size),
            side_by_side(calls, photos(*size), repeats),
        )
    resident = [cupy.asarray(image) for image in images]
    report("HFS, one image, 481x321, CuPy in and out", side_by_side({"cuda": calls["cuda"]}, resident, 30))
    batch = [images[index % len(images)] for index in range(512)]
    on_device = [cupy.asarray(image) for image in batch]
    batches = {
        "cpu": lambda _: hflhfs.segment_batch(batch, device="cpu"),
        "cuda, NumPy in and out": lambda _: hflhfs.segment_batch(batch, device="cuda"),
        "cuda, CuPy in and out": lambda _: hflhfs.segment_batch(on_device),
    }
    seconds = side_by_side(batches, [None], 7)
    report(
        "HFS, batches of 512, 481x321, per image", {name: each / len(batch) for name, each in seconds.items()}
    )


def time_hfl(weights: Path, which: str) -> None:
    calls = on_both(hflhfs.boundaries, backbone_weights=weights)
    images = photos(481, 321)
    difference = np.mean([np.abs(calls["cpu"](image) - calls["cuda"](image)).mean() for image in images])
    print(f"\nHFL against the CPU, with {which}: mean absolute difference {difference:.6f}")
    report("HFL, 481x321, NumPy in and out", side_by_side(calls, images, 3))
    for size in ((1500, 1000), (6000, 4000)):
        report(
            "HFL, {}x{}, NumPy in and out".format(*size), side_by_side({"cuda": calls["cuda"]}, photos(*size))
        )
    edges = on_both(hflhfs.boundaries, model="se")
    report("Structured Edges, 481x321, NumPy in and out", side_by_side(edges, images, 3))


def time_dense_models() -> None:
    images = photos(481, 321)
    for model, count in (("fast", 128), ("best", 16)):
        for call in (hflhfs.boundaries, hflhfs.segment):
            report(f"{call.__name__}, {model}, 481x321", side_by_side(on_both(call, model=model), images))
        large = side_by_side(on_both(hflhfs.segment, model=model), photos(6000, 4000, 2))
        report(f"segment, {model}, 6000x4000", large)
        batch = [images[index % len(images)] for index in range(count)]
        seconds = side_by_side(on_both(hflhfs.segment_batch, model=model), [batch])
        report(f"{model}, batches of {count}, per image", {on: each / count for on, each in seconds.items()})


def time_applications() -> None:
    images = photos(481, 321, 2)
    lines = [hflhfs.boundaries(image, "fast") for image in images]
    pairs = [(image, applications.class_probabilities(image)) for image in images]
    for name, call, inputs in (
        ("eigenvectors", hflhfs.eigenvectors, lines),
        ("class_probabilities", applications.class_probabilities, images),
        ("dense_crf", lambda pair, device: applications.dense_crf(*pair, device=device), pairs),
    ):
        report(f"{name}, 481x321", side_by_side(on_both(call), inputs))


if __name__ == "__main__":
    main()
