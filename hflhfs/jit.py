"""How this package compiles its CPU loops."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use and cache on disk.

    Kernels release the GIL and are spread by `hflhfs.threads`. numba's own `parallel=True` is avoided,
    because its OpenMP runtime kills a forked worker.
    """
    return numba.njit(nogil=True, cache=True, error_model="numpy")(function)
