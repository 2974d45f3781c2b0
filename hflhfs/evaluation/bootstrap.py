"""How far a difference between two methods could be the luck of the images."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def redrawn[T](score: Callable[[list[Any]], T], items: Sequence[Any], draws: int = 1000) -> list[T]:
    """`score` of all the images, then of each draw with repeats. Lists of one length are drawn alike."""
    picks = np.random.default_rng(0).integers(len(items), size=(draws, len(items))).tolist()
    return [score(list(items)), *(score([items[index] for index in pick]) for pick in picks)]


def interval(values: np.ndarray) -> dict[str, float]:
    """The first of `redrawn` differences, and the range that holds 95% of the rest."""
    low, high = np.percentile(values[1:], [2.5, 97.5]).tolist()
    return {"Difference": float(values[0]), "Low": low, "High": high}


def verdict(interval: dict[str, float], higher_is_better: bool = True) -> str:
    """Whether a claimed gain "held", was "reversed", or is "not shown" because the interval holds zero."""
    if not (interval["Low"] > 0 or interval["High"] < 0):
        return "not shown"
    return "held" if (interval["Low"] > 0) == higher_is_better else "reversed"
