"""As much of CuPy as HFS's GPU pipeline uses, on the host, for numba's simulator and compiler."""

import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np


class Array(np.ndarray):
    def get(self):
        return np.array(self)


class Stream(nullcontext):
    """Work is done at once, so there is nothing to wait for, and a capture records nothing."""

    ptr = 0
    synchronize = begin_capture = end_capture = staticmethod(lambda: None)

    def __init__(self, non_blocking=False):
        super().__init__()


CUPY = SimpleNamespace(
    ndarray=Array,
    asarray=lambda values: np.array(values).view(Array),
    zeros=lambda shape, dtype: np.zeros(shape, dtype).view(Array),
    cuda=SimpleNamespace(Stream=Stream, Device=nullcontext, get_current_stream=Stream, get_device_id=int),
)


def pipeline_module(monkeypatch):
    """`hflhfs.hfs.gpu`, running on the stand-in."""
    with monkeypatch.context() as importing:
        importing.setitem(sys.modules, "cupy", real_or_fake())
        import hflhfs.hfs.gpu as gpu
    if gpu.cupy is CUPY:
        del sys.modules[gpu.__name__]
        # It leaves with the test, or later stages' keys would cover code that other processes cannot import.
        monkeypatch.setitem(sys.modules, gpu.__name__, gpu)
    cuda = SimpleNamespace(as_cuda_array=lambda array, sync: np.asarray(array), external_stream=int)
    monkeypatch.setattr(gpu, "cupy", CUPY)
    monkeypatch.setattr(gpu, "cuda", cuda)
    return gpu


def real_or_fake():
    """Where CuPy is installed, the module must keep the real one for the tests that follow."""
    try:
        import cupy
    except ImportError:
        return CUPY
    return cupy
