"""The figures that the published notebooks recorded, and the counts behind them."""

import json
import lzma
from typing import Any

import numpy as np

from .._core.files import HOME
from ..evaluation import BOX_COUNTS, RegionCounts
from .scoring import Scores


def recorded(notebook: str, name: str) -> dict[str, Any]:
    """What a notebook, such as "04", stored with `run.record`: its value, data, count and hardware."""
    return _entry(f"{notebook}*.json", name)


def recorded_scores(notebook: str, name: str) -> dict[str, Scores]:
    """The `Scores` that a notebook recorded, with each image's counts. They need no data set."""
    rows = _entry(f"{notebook}*.json.xz", name).items()
    return {row: Scores(task, [_restored(task, each) for each in counts]) for row, (task, counts) in rows}


def _entry(pattern: str, name: str) -> Any:
    for path in (HOME / "results").glob(pattern):
        data = path.read_bytes()
        if name in (entries := json.loads(lzma.decompress(data) if path.suffix == ".xz" else data)):
            return entries[name]
    raise OSError(f"results/{pattern} holds no {name!r}. Run: hflhfs publish {pattern.split('*')[0]}")


def _restored(task: str, counts: Any) -> Any:
    if task == "regions":
        return RegionCounts(*map(np.array, counts[0].values())), np.array(counts[1])  # type: ignore[arg-type]
    if task == "class boundaries":
        return {int(number): np.array(each) for number, each in counts.items()}
    if task == "boxes":
        return np.reshape(counts, (-1, 1 + len(BOX_COUNTS)))
    return counts if task == "means" else np.array(counts)
