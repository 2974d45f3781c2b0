"""Region measures: covering, the probabilistic Rand index (PRI) and the variation of information (VI)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from .._core.checks import check_size
from .._core.jit import kernel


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


def _numbered(labels: np.ndarray) -> np.ndarray:
    """Flat int32 labels that are small enough to index a table."""
    if labels.dtype.kind not in "biu":
        raise ValueError(f"Labels must be whole numbers, not {labels.dtype}. Convert them with astype(int).")
    if labels.min() < 0 or labels.max() > max(labels.size, 65535):
        labels = np.unique(labels, return_inverse=True)[1]
    return labels.astype(np.int32, copy=False).ravel()


@kernel
def _overlaps(ours: np.ndarray, theirs: np.ndarray, areas: np.ndarray | None) -> tuple:
    latest = np.full(ours.max() + 1, -1)
    pairs = np.empty((len(ours), 4), np.int64)  # our label, theirs, their shared area, our previous pair
    count = pair = 0
    for pixel in range(len(ours)):
        if pixel == 0 or ours[pixel] != ours[pixel - 1] or theirs[pixel] != theirs[pixel - 1]:
            pair = latest[ours[pixel]]
            while pair >= 0 and pairs[pair, 1] != theirs[pixel]:
                pair = pairs[pair, 3]
            if pair < 0:
                pairs[count, 0], pairs[count, 1] = ours[pixel], theirs[pixel]
                pairs[count, 2], pairs[count, 3] = 0, latest[ours[pixel]]
                pair = latest[ours[pixel]] = count
                count += 1
        pairs[pair, 2] += 1 if areas is None else areas[pixel]
    return pairs[:count, 0].copy(), pairs[:count, 1].copy(), pairs[:count, 2].astype(np.float64)


def overlaps(labels: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of regions that two label maps share pixels in: one label, the other, and how many."""
    check_size(labels.shape, others.shape)
    return _overlaps(_numbered(labels), _numbered(others), None)


@kernel
def _compare(labels: np.ndarray, truth: np.ndarray, areas: np.ndarray | None) -> tuple:
    """Against one annotator: the covered area of each true region, the Rand index, and VI in bits."""
    ours, theirs, shared = _overlaps(labels, truth, areas)
    our_area, their_area, total = np.bincount(ours, shared), np.bincount(theirs, shared), shared.sum()
    best_iou, vi = np.zeros(len(their_area)), 0.0
    for our, their, both in zip(ours, theirs, shared):
        best_iou[their] = max(best_iou[their], both / (our_area[our] + their_area[their] - both))
        vi += both * np.log2(our_area[our] * their_area[their] / both**2) / total
    disputed_pairs = (our_area**2).sum() + (their_area**2).sum() - 2 * (shared**2).sum()
    return best_iou * their_area, 1 - disputed_pairs / max(total * (total - 1), 1), vi


def compare_regions(
    label_maps: Iterable[np.ndarray], truth: np.ndarray, areas: np.ndarray | None = None
) -> RegionCounts:
    """Compare one image's label maps, one for each scale, with its annotators' (A, H, W).

    Given `areas` (N,), the labels are (N,) and (A, N), and belong to pieces of so many pixels each.
    """
    annotators, results = [_numbered(annotator) for annotator in truth], []
    for labels in label_maps:
        check_size(labels.shape, truth[0].shape)
        numbered = _numbered(labels)
        results.append([_compare(numbered, annotator, areas) for annotator in annotators])
    area = len(truth) * int(truth[0].size if areas is None else areas.sum())
    covered = np.array([np.concatenate([result[0] for result in scale]) for scale in results])
    pri, vi = np.array([[result[1:] for result in scale] for scale in results]).mean(1).T
    return RegionCounts(covered.sum(1) / area, pri, vi, covered.max(0).sum() / area, area)


def summarise_regions(counts: Sequence[RegionCounts]) -> RegionScores:
    """Pool the images' measures. Each measure picks its own best scale."""
    if len({len(image.pri) for image in counts}) != 1:
        raise ValueError("Pass at least one image, and the same number of scales for every image.")
    covering, pri, vi, best, area = map(np.array, zip(*(vars(image).values() for image in counts)))
    share = area / area.sum()
    coverings, pris, vis = share @ covering, pri.mean(0), vi.mean(0)
    by_covering = coverings.max(), share @ covering.max(1), share @ best
    by_pri, by_vi = (pris.max(), pri.max(1).mean()), (vis.min(), vi.min(1).mean())
    values: list = [*map(float, (*by_covering, *by_pri, *by_vi)), coverings, pris, vis]
    return RegionScores(*values)
