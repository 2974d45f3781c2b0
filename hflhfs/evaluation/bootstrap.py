"""How far a difference between two methods could be the luck of the images."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def bootstrap_difference(
    score: Callable[[list[Any]], float], before: Sequence[Any], after: Sequence[Any], draws: int = 1000
) -> dict[str, float]:
    """`score(after) - score(before)`, and its 95% interval when the same images are redrawn for both.

    `before` and `after` hold one item for each image.
    """
    if len(before) != len(after) or not len(before):
        raise ValueError(f"Both sides need the same images, but there are {len(before)} and {len(after)}.")
    picks = np.random.default_rng(0).integers(len(before), size=(draws, len(before)))
    differences = [score([after[i] for i in pick]) - score([before[i] for i in pick]) for pick in picks]
    low, high = np.percentile(differences, [2.5, 97.5]).tolist()
    return {"Difference": float(score(list(after)) - score(list(before))), "Low": low, "High": high}


def verdict(interval: dict[str, float], higher_is_better: bool = True) -> str:
    """Whether a claimed gain "held", was "reversed", or is "not shown" because the interval holds zero."""
    if interval["Low"] <= 0 <= interval["High"]:
        return "not shown"
    return "held" if (interval["Low"] > 0) == higher_is_better else "reversed"
