"""Choosing between the CPU and a CUDA GPU, and telling the user which one ran."""

import logging
import os
import shutil
import threading
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .images import on_gpu

type Trial = Callable[[], bool]
"""Runs a tiny job on the GPU and on the CPU, and says whether they agree."""

_log = logging.getLogger("hflhfs")
_latest = threading.local()
_said: set[str] = set()
_INSTALL = 'Install the GPU extra: pip install ".[gpu]" in a checkout, or ".[gpu-cu12]" for CUDA 12.'


class DeviceError(RuntimeError):
    """The GPU was asked for and cannot be used."""


def last_device() -> str | None:
    """Where this thread's latest call ran: "cpu" or "cuda". None before the first."""
    return getattr(_latest, "device", None)


@cache
def why_no_gpu(library: str, trial: Trial | None = None) -> str | None:
    """What keeps "torch" or "cupy" (with numba-cuda) from using a GPU. None if nothing does."""
    try:
        if library == "torch":
            import torch

            if not torch.cuda.is_available():
                return "torch finds no CUDA GPU. It needs an NVIDIA driver and a CUDA build of torch."
        else:
            packages = {"cupy": "CuPy", "numba_cuda": "numba-cuda"}
            if missing := [name for module, name in packages.items() if not find_spec(module)]:
                return f"{' and '.join(missing)} cannot be found. {_INSTALL}"
            import cupy

            cupy.cuda.runtime.getDeviceCount()
        if trial and not trial():
            return "a trial run on the GPU disagreed with the CPU. Check the driver and the CUDA packages."
    except Exception as error:  # drivers and compilers fail in more ways than can be listed
        return f"{library} failed on the GPU ({type(error).__name__}: {error}). Check the NVIDIA driver."
    return None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=why_no_gpu.cache_clear)  # CUDA does not survive a fork


def resolve(device: str, library: str, trial: Trial | None = None, photos: Sequence[Any] = ()) -> str:
    """Turn "auto", "cpu" or "cuda" into "cpu" or "cuda". Only "auto" falls back, and says once why."""
    if device not in ("auto", "cpu", "cuda"):
        raise ValueError(f'device must be "auto", "cpu" or "cuda", not {device!r}.')
    if any(map(on_gpu, photos)):
        if device == "cpu":
            raise ValueError('The image is on the GPU, but device is "cpu". Pass a NumPy array, or "cuda".')
        device = "cuda"
    reason = None if device == "cpu" else why_no_gpu(library, trial)
    if reason and device == "cuda":
        raise DeviceError(f"Cannot run on the GPU: {reason}")
    if reason and reason not in _said:
        _said.add(reason)
        if _has_nvidia_driver() or reason != why_no_gpu(library):  # With no GPU there is nothing to mend.
            _log.warning("hflhfs runs this on the CPU, as %s", reason)
    _latest.device = "cpu" if reason or device == "cpu" else "cuda"
    return _latest.device


def stay_on_cpu(device: str, photos: Sequence[Any] = ()) -> str:
    """`resolve` for work that has no GPU path, whatever the call's other parts may have."""
    return resolve("cpu" if device in ("auto", "cuda") else device, "torch", None, photos)


def agree(run: Callable[[str], Any], tolerance: float) -> bool:
    """A trial's verdict: whether `run("cuda")` is on average within `tolerance` of `run("cpu")`."""
    return bool(abs(run("cuda") - run("cpu")).mean() <= tolerance)


def _has_nvidia_driver() -> bool:
    return bool(shutil.which("nvidia-smi")) or Path("/proc/driver/nvidia").is_dir()
