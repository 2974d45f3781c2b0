"""Soft segments from a boundary map: intervening contours and normalised cuts (HFL section 4.2)."""

import cv2
import numpy as np
from scipy import sparse

from .. import devices
from ..images import FilePath, as_boundary_map
from ..resizing import shrink_lines, working_shape
from .eigensolver import smallest_eigenpairs
from .sparse import equal_rows

RADIUS = 5
SIGMA = 0.14
LEAST_AFFINITY = 1e-4
"""Without a floor, a pixel on a strong boundary has a degree near 1e-20, and every closed loop, however
small, has an eigenvalue of zero. With it, the largest closed regions come first."""
SPECTRAL_PIXELS = 40_000
MOST_PIXELS = 1_000_000


def eigenvectors(
    boundary_map: FilePath | np.ndarray,
    k: int = 16,
    *,
    device: str = "auto",
    sigma: float = SIGMA,
    working_pixels: float = SPECTRAL_PIXELS,
) -> np.ndarray:
    """The `k` smoothest patterns that change only across boundaries: (H, W, k) float32, smoothest first.

    Each has mean 0 and variance 1, weighted by degree, and its largest magnitude is positive.
    A map of `k` pixels or fewer has too few, and the rest are zero.

    boundary_map: (H, W) in [0, 1], or its PNG, such as `hflhfs.boundaries` gives.
    device: "auto", "cpu" or "cuda".
    sigma: as a share of the map's maximum. Smaller lets weaker boundaries separate.
    working_pixels: a larger map is shrunk to this area first. At most 1,000,000.
    """
    if not (isinstance(k, int | np.integer) and 1 <= k <= 64):
        raise ValueError(f"k must be a whole number from 1 to 64, not {k}. The paper uses 16.")
    if not 1024 <= working_pixels <= MOST_PIXELS:
        raise ValueError(f"working_pixels lies between 1,024 and {MOST_PIXELS:,}, not {working_pixels}.")
    lines = as_boundary_map(boundary_map)
    small = shrink_lines(lines, working_shape(lines.shape, working_pixels))
    device = devices.resolve(device, "cupy+torch")
    vectors = np.zeros((small.size, k), np.float32)
    if small.size > 1:
        found = smallest_eigenpairs(affinity(small, sigma), small.shape[1], k, device)[1]
        vectors[:, : found.shape[1]] = found
    return cv2.resize(vectors.reshape(*small.shape, k), lines.shape[::-1]).reshape(*lines.shape, k)


def line_of_sight(down: int, across: int) -> list[tuple[int, int]]:
    """Every pixel that the segment from (0, 0) touches, corners included: no diagonal contour slips by."""
    return [
        (y, x)
        for y in range(min(down, 0), max(down, 0) + 1)
        for x in range(min(across, 0), max(across, 0) + 1)
        if 2 * abs(y * across - x * down) <= abs(down) + abs(across)
    ]


def affinity(boundary_map: np.ndarray, sigma: float = SIGMA) -> sparse.csr_array:
    """W, for the pixels in reading order: exp(-M²/σ²) of the strongest boundary M between two near pixels."""
    if not sigma > 0:
        raise ValueError(f"sigma is a positive share of the map's maximum, not {sigma}. The paper uses 0.14.")
    lines = as_boundary_map(boundary_map)
    height, width = lines.shape
    passing = np.exp(-np.square(lines / (lines.max() or 1) / np.float32(sigma))).clip(LEAST_AFFINITY)
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(passing, RADIUS), lines.shape)
    steps = [
        step for step in np.argwhere(np.ones(shifted.shape[:2])) - RADIUS if 0 < step @ step <= RADIUS**2
    ]
    weights = np.ones((len(steps), height, width), np.float32)
    for plane, step in zip(weights, steps):
        for y, x in line_of_sight(*step):
            np.minimum(plane, shifted[y + RADIUS, x + RADIUS], out=plane)
    columns = np.arange(lines.size, dtype=np.int32)[:, None] + (np.array(steps) @ (width, 1)).astype(np.int32)
    matrix = equal_rows(weights.reshape(len(steps), -1).T, columns.clip(0, lines.size - 1), lines.size)
    matrix.eliminate_zeros()  # the links that leave the frame
    return matrix
