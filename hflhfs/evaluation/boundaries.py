"""Boundary precision and recall, and the three scores made from them: ODS, OIS and AP."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.checks import check_count, check_size
from .._core.thinning import label_boundaries, thin_each
from .._core.threads import parallel_map
from .matching import TOLERANCE, match, match_each


@dataclass(frozen=True)
class BoundaryScores:
    """The benchmark's scores, the point of the curve where ODS is reached, and the whole curve."""

    ods: float
    ois: float
    ap: float
    threshold: float
    recall: float
    precision: float
    thresholds: np.ndarray = field(repr=False)
    recalls: np.ndarray = field(repr=False)
    precisions: np.ndarray = field(repr=False)


def thresholds(n: int = 99) -> np.ndarray:
    """The benchmark's `n` evenly spaced thresholds, k / (n + 1)."""
    check_count("The number of thresholds", n)
    return np.linspace(1 / (n + 1), n / (n + 1), n)  # rounds as the original does, where 85/255 meets 1/3


def _levels(given: int | ArrayLike) -> np.ndarray:
    return thresholds(int(given)) if isinstance(given, int | np.integer) else np.atleast_1d(np.asarray(given))


def count_matches(
    boundary_map: np.ndarray,
    truth: np.ndarray,
    thresholds: int | ArrayLike = 99,
    tolerance: float = TOLERANCE,
    ignored: np.ndarray | None = None,
) -> np.ndarray:
    """Threshold an (H, W) map in [0, 1], thin it, and match it with each annotator of `truth` (A, H, W).

    Returns (T, 4): matched true pixels, true pixels, matched predicted pixels, predicted pixels.
    A larger `tolerance`, a share of the diagonal, pairs pixels that lie further apart.
    After thinning, predicted pixels in the (H, W) bool mask `ignored` are dropped.
    """
    check_size(boundary_map.shape, np.shape(truth)[1:])
    if not (boundary_map.min() >= 0 and boundary_map.max() <= 1):
        raise ValueError("A boundary map must lie in [0, 1] and hold no NaN. Divide an 8-bit map by 255.")
    # In the map's own precision, so that float32(0.7) counts as reaching 0.7.
    levels = _levels(thresholds).astype(np.result_type(boundary_map, np.float32))
    pixels = np.flatnonzero(boundary_map >= levels.min())
    present = boundary_map.ravel()[pixels] >= levels[:, None]
    return _count(pixels, present, truth, tolerance, ignored)


def count_label_matches(
    label_maps: Iterable[np.ndarray], truth: np.ndarray, tolerance: float = TOLERANCE
) -> np.ndarray:
    """`count_matches` for the outlines of T label maps, one for each scale."""
    outlines = np.array([label_boundaries(labels) for labels in label_maps])
    check_size(outlines.shape[1:], np.shape(truth)[1:])
    pixels = np.flatnonzero(outlines.any(0))
    present = outlines.reshape(len(outlines), -1)[:, pixels]
    return _count(pixels, present, truth, tolerance, None)


def _count(pixels: np.ndarray, present: np.ndarray, truth: np.ndarray, tolerance: float, ignored: Any) -> Any:
    present = np.ascontiguousarray(present[::-1])  # sparsest first: adding pixels is cheapest
    thin_each(pixels, present, *truth[0].shape)
    survives = present.any(0) if ignored is None else present.any(0) & ~ignored.ravel()[pixels]
    pixels, present = pixels[survives], present.compress(survives, axis=1)
    counts = np.zeros((len(present), 4), np.int64)
    correct = np.zeros_like(present)
    for annotator in truth:
        matched = match_each(pixels, present, annotator, tolerance) >= 0
        counts[:, 0] += [np.count_nonzero(row) for row in matched]
        correct |= matched
    counts[:, 1], counts[:, 2], counts[:, 3] = np.count_nonzero(truth), correct.sum(1), present.sum(1)
    return counts[::-1]


def agreement(points: np.ndarray, truth: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
    """For each pixel of a binary map, the share of the annotators in `truth` (A, H, W) paired with it."""
    return np.array([match(points, annotator, tolerance)[0] for annotator in truth]).mean(0, np.float32)


def consensus(truth: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
    """(1, H, W): the sparest annotator's pixels that all the others match. More `tolerance` keeps more."""
    return (agreement(min(truth, key=np.count_nonzero), truth, tolerance) == 1)[None]


def f_measure(recall: ArrayLike, precision: ArrayLike) -> np.ndarray:
    """The harmonic mean, taken as zero where both are zero."""
    return 2 * np.multiply(recall, precision) / np.maximum(np.add(recall, precision), 1e-300)


def _recall_precision(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return counts[..., 0] / np.maximum(counts[..., 1], 1), counts[..., 2] / np.maximum(counts[..., 3], 1)


def summarise_boundaries(counts: Sequence[np.ndarray], thresholds: ArrayLike | None = None) -> BoundaryScores:
    """Pool the (T, 4) counts of each image. `thresholds` only labels the curve."""
    if len(counts) == 0:
        raise ValueError("There is nothing to score: pass the counts of at least one image.")
    table = np.array(counts)
    levels = _levels(table.shape[1] if thresholds is None else thresholds)
    recalls, precisions = _recall_precision(table.sum(0))

    steps = np.arange(len(levels))
    between = np.linspace(0, steps[-1], 99 * steps[-1] + 1)
    level, recall, precision = (np.interp(between, steps, values) for values in (levels, recalls, precisions))
    best = f_measure(recall, precision).argmax()

    own_best = f_measure(*_recall_precision(table)).argmax(1)
    ois = f_measure(*_recall_precision(table[np.arange(len(table)), own_best].sum(0)))

    distinct, first = np.unique(recalls, return_index=True)
    sampled = np.interp(np.arange(101) / 100, distinct, precisions[first], left=0, right=0)
    ap = sampled.sum() / 100 if len(distinct) > 1 else 0.0
    ods, point = f_measure(recall[best], precision[best]), (level[best], recall[best], precision[best])
    values: list = [*map(float, (ods, ois, ap, *point)), levels, recalls, precisions]
    return BoundaryScores(*values)


def score_boundaries(
    maps: Iterable[np.ndarray],
    truths: Iterable[np.ndarray],
    thresholds: int | ArrayLike = 99,
    tolerance: float = TOLERANCE,
) -> BoundaryScores:
    """Score an (H, W) map for each (A, H, W) truth, on all cores. The rest are as for `count_matches`."""
    pairs = zip(maps, truths, strict=True)
    counts = parallel_map(lambda pair: count_matches(pair[0], pair[1], thresholds, tolerance), pairs)
    return summarise_boundaries(counts, _levels(thresholds))


def human_scores(truths: Iterable[np.ndarray], tolerance: float = TOLERANCE) -> BoundaryScores:
    """Score every annotator against the others of the same image."""
    trials = [(truth, index) for truth in truths if len(truth) > 1 for index in range(len(truth))]
    others = (np.delete(truth, index, 0) for truth, index in trials)
    return score_boundaries((truth[index] for truth, index in trials), others, 1, tolerance)
