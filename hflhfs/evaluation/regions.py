"""Region measures: covering, the probabilistic Rand index (PRI) and the variation of information (VI)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..jit import kernel


@dataclass(frozen=True)
class RegionCounts:
    """One image's measures at each scale. `area` is pixels times annotators: covering's weight."""

    covering: np.ndarray
    pri: np.ndarray
    vi: np.ndarray
    best_covering: float
    area: int


@dataclass(frozen=True)
class RegionScores:
    """Each measure at the best scale for the set (ODS) and for each image (OIS), and at every scale."""

    covering_ods: float
    covering_ois: float
    covering_best: float
    pri_ods: float
    pri_ois: float
    vi_ods: float
    vi_ois: float
    coverings: np.ndarray = field(repr=False)
    pris: np.ndarray = field(repr=False)
    vis: np.ndarray = field(repr=False)


def ucm_regions(ucm2: np.ndarray, threshold: float) -> np.ndarray:
    """The (H, W) regions of a (2H+1, 2W+1) ultrametric contour map, cut at `threshold`."""
    return cv2.connectedComponents((ucm2 <= threshold).astype(np.uint8), connectivity=8)[1][1::2, 1::2]


@kernel
def _runs(ours: np.ndarray, theirs: np.ndarray, span: int) -> tuple[np.ndarray, np.ndarray]:
    """The key and length of each run of pixels over which neither label changes."""
    keys, ends, count = np.empty(len(ours), np.int64), np.zeros(len(ours) + 1, np.int64), 0
    for pixel in range(1, len(ours) + 1):
        if pixel == len(ours) or ours[pixel] != ours[pixel - 1] or theirs[pixel] != theirs[pixel - 1]:
            keys[count], ends[count + 1] = ours[pixel - 1] * span + theirs[pixel - 1], pixel
            count += 1
    return keys[:count], np.diff(ends[: count + 1])


def overlaps(labels: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of regions that two label maps share pixels in: one label, the other, and how many."""
    if labels.shape != others.shape:
        raise ValueError(f"Label maps must have one size, not {labels.shape} and {others.shape}.")
    if any(each.dtype.kind not in "biu" or each.min() < 0 or each.max() >= 2**31 for each in (labels, others)):
        raise ValueError("Labels must be whole numbers from 0 to 2**31 - 1. Renumber them with np.unique.")
    span = int(others.max()) + 1
    keys, lengths = _runs(*(each.astype(np.int32, copy=False).ravel() for each in (labels, others)), span)
    distinct, which = np.unique(keys, return_inverse=True)
    return distinct // span, distinct % span, np.bincount(which, lengths)


def _compare(labels: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Against one annotator: the covered area of each true region, the Rand index, and VI in bits."""
    *pairs, shared = overlaps(labels, truth)
    ours, theirs = (np.unique(side, return_inverse=True)[1] for side in pairs)
    our_area, their_area, total = np.bincount(ours, shared), np.bincount(theirs, shared), labels.size
    best_iou = np.zeros(len(their_area))
    np.maximum.at(best_iou, theirs, shared / (our_area[ours] + their_area[theirs] - shared))
    disputed_pairs = (our_area**2).sum() + (their_area**2).sum() - 2 * (shared**2).sum()
    vi = (shared * np.log2(our_area[ours] * their_area[theirs] / shared**2)).sum() / total
    return best_iou * their_area, 1 - disputed_pairs / max(total * (total - 1), 1), vi


def compare_regions(label_maps: Iterable[np.ndarray], truth: np.ndarray) -> RegionCounts:
    """Compare one image's label maps, one for each scale, with its annotators' (A, H, W)."""
    truth = np.asarray(truth)
    results = [[_compare(labels, annotator) for annotator in truth] for labels in label_maps]
    covered = np.array([np.concatenate([result[0] for result in scale]) for scale in results])
    pri, vi = np.array([[result[1:] for result in scale] for scale in results]).mean(1).T
    return RegionCounts(covered.sum(1) / truth.size, pri, vi, covered.max(0).sum() / truth.size, truth.size)


def summarise_regions(counts: Sequence[RegionCounts]) -> RegionScores:
    """Pool the images' measures. Each measure picks its own best scale."""
    if len({len(image.pri) for image in counts}) != 1:
        raise ValueError("Pass at least one image, and the same number of scales for every image.")
    covering, pri, vi, best, area = (
        np.array([getattr(image, name) for image in counts])
        for name in ("covering", "pri", "vi", "best_covering", "area")
    )
    share = area / area.sum()
    return RegionScores(
        covering_ods=float((share @ covering).max()),
        covering_ois=float(share @ covering.max(1)),
        covering_best=float(share @ best),
        pri_ods=float(pri.mean(0).max()),
        pri_ois=float(pri.max(1).mean()),
        vi_ods=float(vi.mean(0).min()),
        vi_ois=float(vi.min(1).mean()),
        coverings=share @ covering,
        pris=pri.mean(0),
        vis=vi.mean(0),
    )
