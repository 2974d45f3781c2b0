"""From a dense model's two maps to thin boundaries."""

import cv2
import numpy as np
import torch

from .._core.lines import suppress
from .hierarchy import Hierarchy, build_hierarchy

_FAINTEST = 0.01
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def thin_lines(
    logits: np.ndarray,
    place_share: float = 0.2,
    contour_share: float = 0.35,
    tree: Hierarchy | None = None,
    radius: int = 0,
) -> np.ndarray:
    """(H, W) float32 in [0, 1] from (2, H, W) `logits`: the ridges of the first map.

    Their strength is the second map's, moved `place_share` of the way to the first's, and then
    `contour_share` of the way to the contours of `tree`, which judge a line by its whole length.
    A ridge's direction is read after smoothing over `radius` pixels: pass the model's own `radius`.
    """
    # A boundary pixel stands for its lower right corner, and the logits lie at the centres.
    corners = [cv2.blur(each, (2, 2), anchor=(0, 0), borderType=cv2.BORDER_REPLICATE) for each in logits]
    place, agreement = torch.from_numpy(np.array(corners)).sigmoid()
    contours = torch.from_numpy(cv2.dilate((tree or build_hierarchy(logits)).contours, _NEIGHBOURS))
    contours.clamp_(min=2 * _FAINTEST)  # A faint line on level ground encloses nothing, but may be real.
    # Agreement is wide, so a ripple of the first map beside a line would borrow that line's strength.
    crest = torch.from_numpy(cv2.dilate(place.numpy(), _NEIGHBOURS))
    ridges = suppress(place, 1.0, 1, radius) > torch.maximum(0.1 * agreement, 0.5 * crest)
    lines = _without_strays(ridges) * agreement.lerp(place, place_share).lerp(contours, contour_share)
    return (lines * (lines >= _FAINTEST)).numpy()


def _without_strays(ridges: torch.Tensor) -> torch.Tensor:
    """An (H, W) bool map less the lines that run along its frame, and the lone pixels beside a line."""
    kept = np.pad(ridges.numpy().astype(np.uint8), (0, 1))
    # The first row and column have no neighbour outside, so any rise towards the frame passes for a ridge.
    kept[0] &= kept[1]
    kept[:, 0] &= kept[:, 1]
    touching, near = (
        cv2.boxFilter(kept, -1, (side, side), normalize=False, borderType=cv2.BORDER_CONSTANT) - kept
        for side in (3, 5)
    )
    kept[(touching == 0) & (near >= 3)] = 0
    return torch.from_numpy(kept[:-1, :-1])
