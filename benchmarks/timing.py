"""What the benchmarks share: timing side by side, and naming the machine."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from hflhfs import datasets
from hflhfs._core.threads import describe_cpu


def photos(width: int, height: int, count: int | None = None) -> list[np.ndarray]:
    """The bundled photos, stretched to one size. Nothing was trained or tuned on them."""
    return [
        np.array(Image.fromarray(datasets.photo(name)).resize((width, height)))
        for name in datasets.PHOTOS[:count]
    ]


def side_by_side(
    calls: Mapping[str, Callable[[Any], Any]], inputs: Sequence[Any], repeats: int = 3
) -> dict[str, float]:
    """Each call's seconds per input: the median of the repeats, averaged over the inputs.

    Calls are warmed up first, and take turns, so that a busy spell of the machine falls on all alike.
    """
    seconds = np.empty((repeats, len(calls), len(inputs)))
    for call in calls.values():
        call(inputs[0])
    for repeat, which, index in np.ndindex(seconds.shape):
        call = list(calls.values())[which]
        start = time.perf_counter()
        call(inputs[index])
        seconds[repeat, which, index] = time.perf_counter() - start
    return dict(zip(calls, np.median(seconds, 0).mean(1), strict=True))


def report(title: str, seconds: Mapping[str, float]) -> None:
    """Print times, and how many times as fast each is as the first."""
    print(f"\n{title} ({describe_cpu()})")
    for name, each in seconds.items():
        ratio = next(iter(seconds.values())) / each
        print(f"  {name:<44}{each * 1000:>11.2f} ms{1 / each:>10.1f} a second{ratio:>9.1f}x", flush=True)
