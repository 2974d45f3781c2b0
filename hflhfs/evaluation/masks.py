"""Measures of class masks (HFL's Table 4) and of saliency maps (HFS's Figure 7)."""

from collections.abc import Sequence

import numpy as np

from .._core.checks import check_size
from ..datasets import CLASSES, VOID


def count_overlap(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(20, 3): each object class's intersection, union and true area in one image, void pixels left out."""
    check_size(predicted.shape, truth.shape)
    ours, theirs = predicted[truth != VOID], truth[truth != VOID]
    both, found, true = (np.bincount(x, None, len(CLASSES))[1:] for x in (ours[ours == theirs], ours, theirs))
    return np.column_stack([both, found + true - both, true])


def per_pixel_iou(counts: Sequence[np.ndarray]) -> np.ndarray:
    """PP-IOU, (20,) in percent: pixels pooled over the images. NaN for a class that never occurs."""
    both, either, _ = np.sum(counts, 0).T
    return _percent(both, either)


def per_image_iou(counts: Sequence[np.ndarray]) -> np.ndarray:
    """PI-IOU, (20,) in percent: the mean over the images whose truth or prediction holds the class."""
    both, either, _ = np.moveaxis(np.array(counts), -1, 0)
    return _percent((both / either.clip(1)).sum(0), (either > 0).sum(0))


def _percent(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return 100 * part / np.where(whole > 0, whole, np.nan)


def count_saliency(saliency: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(257,): one image's mean absolute error, then its F (β² = 0.3) at the thresholds 0 to 255.

    As in the field's benchmarks, the map is first rounded to 8 bits and stretched to fill [0, 1].
    """
    if saliency.shape != truth.shape or not (saliency.min() >= 0 and saliency.max() <= 1):
        raise ValueError(f"A saliency map lies in [0, 1] and has its mask's shape, {truth.shape}.")
    values, truth = np.rint(saliency * 255).astype(float) / 255, truth.astype(bool)
    if np.ptp(values):
        values = (values - values.min()) / np.ptp(values)
    levels = (values * 255).astype(np.uint8)
    hits, chosen = (np.bincount(x, None, 256)[::-1].cumsum()[::-1] for x in (levels[truth], levels.ravel()))
    f = 1.3 * hits / np.maximum(0.3 * truth.sum() + chosen, 1e-9)
    return np.array([np.abs(values - truth).mean(), *f])


def summarise_saliency(counts: Sequence[np.ndarray]) -> dict[str, float]:
    """The mean absolute error, and the mean F at the one threshold that is best for the set."""
    means = np.mean(counts, 0)
    return {"MAE": float(means[0]), "Max F": float(means[1:].max())}
