"""A Gaussian blur in many dimensions, on the permutohedral lattice (Adams, Baek and Davis 2010).

Each pixel is spread over the corners of its simplex, the corners are blurred along each axis in turn,
and the pixel reads them back. All three are sparse matrices.
"""

import numpy as np
import torch

from ..._core.jit import POSITIVE, kernel
from ..._core.sparse import Product, equal_rows, product
from ..._core.threads import in_bands


def gaussian_filter(features: np.ndarray, device: str = "cpu") -> Product:
    """A function of (N, C) values that gives, up to a factor, the sums over j of exp(-|f_i - f_j|²/2) v_j."""
    count, depth = features.shape
    # A corner is known by a random linear hash of its coordinates, so its neighbours' are one addition away.
    # Among ten million corners, two share a hash about once in 400,000 lattices.
    axes = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, depth + 1)
    hashes, shares = np.empty((count, depth + 1), np.int64), np.empty((count, depth + 1), np.float32)
    in_bands(_enclose, count, np.ascontiguousarray(features, np.float32), axes, hashes, shares, least=5000)
    corners, slots, known = _number(hashes)
    beside = np.empty((depth + 1, len(known), 3), np.int32)
    in_bands(_link, depth + 1, axes * (depth + 1) - axes.sum(), slots, known, beside)

    reading = equal_rows(shares, corners, len(known))
    taps = np.tile(np.float32([0.5, 1, 0.5]), (len(known), 1))  # type: ignore[arg-type]
    matrices = [reading.T.tocsr(), *(equal_rows(taps, each, len(known)) for each in beside), reading]
    steps = [product(matrix, device) for matrix in matrices]

    def blur(values: torch.Tensor) -> torch.Tensor:
        for step in steps:
            values = step(values)
        return values

    return blur


@kernel
def _enclose(
    start: int, stop: int, features: np.ndarray, axes: np.ndarray, hashes: np.ndarray, shares: np.ndarray
) -> None:
    """Find each point's simplex: its corners' hashes, and the point's barycentric coordinates."""
    size = len(axes)
    scale = size * np.sqrt(2 / 3 / (np.arange(1, size) * np.arange(2, size + 1)))
    offset, nearest, rank = np.empty(size, np.float32), np.empty(size, np.int64), np.empty(size, np.int64)
    weights, ranked = np.empty(size + 1, np.float32), np.empty(size, np.int64)
    for point in range(start, stop):
        total, excess = 0.0, 0
        for axis in range(size - 1, -1, -1):  # Lift onto the plane whose coordinates sum to zero.
            value = features[point, axis - 1] * scale[axis - 1] if axis else 0.0
            lifted = (total - axis * value) / size
            nearest[axis] = np.floor(lifted + 0.5)
            offset[axis], total, excess = lifted - nearest[axis], total + value, excess + nearest[axis]
        weights[:] = 0
        code = 0
        for axis in range(size):
            place = excess
            for other in range(size):
                place += (offset[other] > offset[axis]) | ((offset[other] == offset[axis]) & (other < axis))
            rank[axis] = place
        for axis in range(size):
            wrap = int(rank[axis] < 0) - int(rank[axis] >= size)
            place, part = rank[axis] + wrap * size, offset[axis] - wrap
            weights[size - 1 - place] += part
            weights[size - place] -= part
            ranked[size - 1 - place] = axes[axis]
            code += (nearest[axis] + wrap) * size * axes[axis]
        weights[0] += 1 + weights[size]
        all_axes = axes.sum()
        for corner in range(size):
            hashes[point, corner], shares[point, corner] = code, weights[corner]
            code += all_axes - size * ranked[corner]


@kernel
def _slot(slots: np.ndarray, known: np.ndarray, code: int) -> int:
    slot = (code * 0x2545F4914F6CDD1D >> 32) & (len(slots) - 1)
    while slots[slot & POSITIVE] and known[slots[slot & POSITIVE] & POSITIVE] != code:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _number(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the distinct corners from 1. Corner 0 stands for all that are empty."""
    corners, known = np.empty(hashes.shape, np.int32), np.empty(hashes.size + 1, np.int64)
    slots, count = np.zeros(1 << 16, np.int32), 1
    for point in range(len(hashes)):
        if 4 * count > len(slots):
            slots = np.zeros(4 * len(slots), np.int32)
            for corner in range(1, count):
                slots[_slot(slots, known, known[corner])] = corner
        for corner in range(hashes.shape[1]):
            code = hashes[point, corner]
            if point and code == hashes[point - 1, corner]:
                corners[point, corner] = corners[point - 1, corner]
                continue
            slot = _slot(slots, known, code)
            if not slots[slot]:
                slots[slot], known[count] = count, code
                count += 1
            corners[point, corner] = slots[slot]
    return corners, slots, known[:count].copy()


@kernel
def _link(
    start: int, stop: int, steps: np.ndarray, slots: np.ndarray, known: np.ndarray, beside: np.ndarray
) -> None:
    """For each axis and corner: the corner before, itself, and the corner after."""
    for axis in range(start, stop):
        links = beside[axis]
        links[:] = 0
        for corner in range(1, len(known)):
            after = slots[_slot(slots, known, known[corner] + steps[axis])]
            links[corner, 1], links[corner, 2] = corner, after
            if after:
                links[after, 0] = corner
