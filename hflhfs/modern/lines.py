"""From a dense model's two maps to thin boundaries."""

import cv2
import numpy as np
import torch

from ..hfl import suppress
from .hierarchy import Hierarchy, build_hierarchy

_FAINTEST = 0.01
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def thin_lines(
    logits: np.ndarray, place_share: float = 0.2, contour_share: float = 0.35, tree: Hierarchy | None = None
) -> np.ndarray:
    """(H, W) float32 in [0, 1] from (2, H, W) `logits`: the ridges of the first map.

    Their strength mixes both maps with the contours of `tree`, which judge a line by its whole length.
    """
    # A boundary pixel stands for its lower right corner, and the logits lie at the centres.
    corners = [cv2.blur(each, (2, 2), anchor=(0, 0), borderType=cv2.BORDER_REPLICATE) for each in logits]
    place, agreement = torch.from_numpy(np.array(corners)).sigmoid()
    contours = torch.from_numpy(cv2.dilate((tree or build_hierarchy(logits)).contours, _NEIGHBOURS))
    # Agreement is wide, so a ripple of the first map beside a line would borrow that line's strength.
    crest = torch.from_numpy(cv2.dilate(place.numpy(), _NEIGHBOURS))
    ridges = suppress(place, 1.0, 1) > torch.maximum(0.1 * agreement, 0.5 * crest)
    lines = ridges * agreement.lerp(place, place_share).lerp(contours, contour_share)
    return (lines * (lines >= _FAINTEST)).numpy()
