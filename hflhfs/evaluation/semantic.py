"""The SBD benchmark: boundaries scored class by class, on the same matcher as BSDS500."""

from collections.abc import Sequence

import cv2
import numpy as np

from .._core.thinning import label_boundaries, thin
from ..datasets import CLASSES, VOID
from .boundaries import BoundaryScores, count_matches, summarise_boundaries
from .drawings import filled

SBD_TOLERANCE = 0.02


def fill_void(classes: np.ndarray) -> np.ndarray:
    """Give each void pixel its nearest class. VOC's void band lies right on the boundaries."""
    return filled(classes, classes == VOID)


def count_class_matches(
    maps: np.ndarray, classes: np.ndarray, boundaries: np.ndarray | None = None, thresholds: int = 99
) -> dict[int, np.ndarray]:
    """`count_matches` of (20, H, W) `maps`, for each class that the (H, W) truth holds.

    False lines count only on images that hold the class, and not deep inside its mask. The true
    (20, H, W) `boundaries` are by default the masks' outlines.
    """
    if maps.shape != (len(CLASSES) - 1, *classes.shape):
        raise ValueError(f"Semantic boundaries are (20, H, W) for an (H, W) truth, not {maps.shape}.")
    classes, counts = fill_void(classes), {}
    for number in np.setdiff1d(classes, (0, VOID)).tolist():
        mask = classes == number
        truth = thin(label_boundaries(mask)) if boundaries is None else boundaries[number - 1]
        distance = cv2.distanceTransform((~truth).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        far = distance > SBD_TOLERANCE * np.hypot(*mask.shape)
        counts[number] = count_matches(maps[number - 1], truth[None], thresholds, SBD_TOLERANCE, mask & far)
    return counts


def summarise_classes(counts: Sequence[dict[int, np.ndarray]]) -> dict[str, BoundaryScores]:
    """Each class's scores over the images that hold it. The benchmark's MF is their `ods`."""
    return {
        CLASSES[number]: summarise_boundaries([image[number] for image in counts if number in image])
        for number in sorted(set().union(*counts))
    }
