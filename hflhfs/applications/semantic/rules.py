"""HFL's two rules for naming a boundary after the classes around it (section 4.1)."""

import cv2
import numpy as np

from ..._core.checks import check_choice
from ..._core.working import nearest
from ...datasets import CLASSES

WINDOW = 9


def window_maximum(probabilities: np.ndarray, background: str = "weigh") -> np.ndarray:
    """(20, H, W): how much of a boundary at each pixel goes to each class, by the 9x9 maxima of (21, H, W).

    The paper gives it all to the class with the largest, and leaves open what happens if that is the
    background. "drop" loses the point; "ignore" takes the best object class; "weigh" gives each its maximum.
    """
    check_choice("background", background, ("weigh", "drop", "ignore"))
    maxima = np.array([cv2.dilate(plane, np.ones((WINDOW, WINDOW), np.uint8)) for plane in probabilities])
    if background == "weigh":
        return maxima[1:].clip(0, 1)
    return _one_hot(maxima.argmax(0) if background == "drop" else 1 + maxima[1:].argmax(0))


def window_mode(classes: np.ndarray) -> np.ndarray:
    """(20, H, W): 1 for the commonest object class, if any, in each 9x9 window of (H, W) `classes`."""
    winner, most = np.zeros((2, *classes.shape), np.uint8)
    for number in np.setdiff1d(classes, 0):
        mask = (classes == number).astype(np.uint8)
        votes = cv2.boxFilter(mask, -1, (WINDOW, WINDOW), normalize=False, borderType=cv2.BORDER_CONSTANT)
        winner[votes > most], most = number, np.maximum(most, votes)
    return _one_hot(winner)


def label_lines(boundary_map: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(20, H, W) float32: an (H, W) map times each class's (20, h, w) `shares`, which may be smaller."""
    rows, columns = np.nonzero(boundary_map)
    strengths = boundary_map[rows, columns]
    down, across = (nearest(*lengths) for lengths in zip(shares.shape[1:], boundary_map.shape))
    result = np.zeros((len(shares), *boundary_map.shape), np.float32)
    for plane, share in zip(result, shares[:, down[rows], across[columns]]):
        # Memory that is never written is never taken, which spares a large photo most of its 20 maps.
        shown = share >= 0.01
        plane[rows[shown], columns[shown]] = (strengths * share)[shown]
    return result


def _one_hot(classes: np.ndarray) -> np.ndarray:
    return (classes == np.arange(1, len(CLASSES))[:, None, None]).astype(np.float32)
