"""How this package compiles its loops."""

import inspect
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

type Function = Callable[..., Any]

POSITIVE = 2**31 - 1
"""`index & POSITIVE` shows the compiler that an index is not negative, which lets loops vectorise."""


def kernel(function: Function, **options: Any) -> Function:
    """A CPU loop, compiled on first use and cached on disk.

    Kernels release the GIL and are spread by `threads`. numba's own `parallel=True` is avoided,
    because its OpenMP runtime kills a forked worker.
    """
    if numba.config.DISABLE_JIT:  # Plain Python, to step through. Hashes overflow on purpose.
        return np.errstate(over="ignore")(function)
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(_stamped(function))
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache can be written.
        compiled.enable_caching()
    return compiled


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, _event: Any) -> None:
        if not self.said:
            self.said = True
            print("Compiling for this machine. It happens once, and takes up to a minute.", flush=True)

    def on_end(self, _event: Any) -> None:
        pass


@cache
def announce_compiling() -> None:
    """From now on, print a line when the first kernel that is not cached starts to compile."""
    event.register("numba:compile", _CompileNotice())


def shared(function: Function, **options: Any) -> Function:
    """Arithmetic that CPU and GPU kernels both inline. It stays plain Python, as the CUDA simulator needs."""
    return register_jitable(error_model="numpy", forceinline=True, **options)(function)


def gpu_kernel(function: Function) -> Any:
    """A CUDA kernel, compiled on first use and cached on disk."""
    # numba-cuda 0.30 looks this name up when it first compiles, and NumPy 2.5 has removed it.
    vars(np).setdefault("row_stack", np.vstack)
    from numba import cuda

    return cuda.jit(cache=True)(_stamped(function))


def _stamped(function: Function) -> Function:
    """numba's cache overlooks changes to code inlined from other files, so the name gets their checksum."""
    function.__qualname__ += f"_{_checksum(function.__module__):x}"
    return function


@cache
def _checksum(name: str) -> int:
    """Of a module of ours, and of all those that it takes code from."""
    module = sys.modules[name]
    homes = {inspect.getmodule(getattr(value, "py_func", value)) for value in vars(module).values()}
    ours = {home.__name__ for home in homes if home and home.__name__.startswith("hflhfs.")} - {name}
    return zlib.crc32(Path(inspect.getfile(module)).read_bytes()) + sum(map(_checksum, ours))
