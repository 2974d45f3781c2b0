"""Soft segments from a boundary map: intervening contours and normalised cuts (HFL section 4.2)."""

from itertools import product

import numpy as np
from scipy import sparse

from ... import devices
from ..._core.checks import check_count, check_range
from ..._core.sparse import equal_rows
from ..._core.working import WorkingSize
from ...images import FilePath, as_boundary_map
from ...models import trial_photo
from .eigensolver import smallest_eigenpairs

RADIUS = 5
SIGMA = 0.14
LEAST_AFFINITY = 1e-4
"""Without a floor, a pixel on a strong boundary has a degree near 1e-20, and every closed loop, however
small, has an eigenvalue of zero. With it, the largest closed regions come first."""


def eigenvectors(
    boundary_map: FilePath | np.ndarray,
    k: int = 16,
    *,
    device: str = "auto",
    sigma: float = SIGMA,
    working_pixels: float = 40_000,
) -> np.ndarray:
    """The `k` smoothest patterns that change only across boundaries: (H, W, k) float32, smoothest first.

    Each has mean 0 and variance 1, weighted by degree, and its largest magnitude is positive.
    A map of `k` pixels or fewer has too few, and the rest are zero.

    boundary_map: (H, W) in [0, 1], or its PNG, such as `hflhfs.boundaries` gives.
    device: "auto", "cpu" or "cuda".
    sigma: as a share of the map's maximum. Smaller lets weaker boundaries separate.
    working_pixels: a larger map is shrunk to this area first. At most 1,000,000.

    >>> eigenvectors(hflhfs.boundaries(hflhfs.datasets.photo(side=64), "se"), k=4).shape
    (64, 64, 4)
    """
    check_count("k", k)
    check_range("k", k, 1, 64, "The paper uses 16.")
    check_range("working_pixels", working_pixels, 1024, 1_000_000)
    lines = as_boundary_map(boundary_map)
    frame, device = WorkingSize(lines.shape, working_pixels), devices.resolve(device, "torch", _agrees_on_gpu)
    small = frame.shrunk_lines(lines)
    vectors = np.zeros((small.size, k), np.float32)
    if small.size > 1:
        found = smallest_eigenpairs(affinity(small, sigma), small.shape[1], k, device)[1]
        vectors[:, : found.shape[1]] = found
    return frame.full_map(vectors.reshape(*small.shape, k))


def line_of_sight(down: int, across: int) -> list[tuple[int, int]]:
    """Every pixel that the segment from (0, 0) touches, corners included: no diagonal contour slips by."""
    box = product(*(range(min(end, 0), max(end, 0) + 1) for end in (down, across)))
    return [(y, x) for y, x in box if 2 * abs(y * across - x * down) <= abs(down) + abs(across)]


def affinity(boundary_map: np.ndarray, sigma: float = SIGMA) -> sparse.csr_array:
    """(HW, HW) W: exp(-M²/σ²) of the strongest boundary M between near pixels. A larger σ links more."""
    if not sigma > 0:
        raise ValueError(f"sigma is a positive share of the map's maximum, not {sigma}. The paper uses 0.14.")
    lines = as_boundary_map(boundary_map)
    height, width = lines.shape
    passing = np.exp(-np.square(lines / (lines.max() or 1) / np.float32(sigma))).clip(LEAST_AFFINITY)
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(passing, RADIUS), lines.shape)
    steps = [at for at in np.argwhere(np.ones(shifted.shape[:2])) - RADIUS if 0 < at @ at <= RADIUS**2]
    weights = np.ones((len(steps), height, width), np.float32)
    for plane, step in zip(weights, steps):
        for y, x in line_of_sight(*step):
            np.minimum(plane, shifted[y + RADIUS, x + RADIUS], out=plane)
    columns = np.arange(lines.size, dtype=np.int32)[:, None] + (np.array(steps) @ (width, 1)).astype(np.int32)
    matrix = equal_rows(weights.reshape(len(steps), -1).T, columns.clip(0, lines.size - 1), lines.size)
    matrix.eliminate_zeros()  # the links that leave the frame
    return matrix


def _agrees_on_gpu() -> bool:
    lines = trial_photo()[..., 0] / np.float32(255)
    links = affinity(lines, sigma=1)
    return devices.agree(lambda on: np.log(smallest_eigenpairs(links, lines.shape[1], 4, on)[0]), 0.02)
