"""Passes over all pixels on the CPU: shrinking, Lab, smoothing, contours, and painting the result."""

import numpy as np

from ..jit import POSITIVE, kernel
from .pixels import (
    LIGHT,
    MARGIN,
    ROOTS,
    between,
    block_mean,
    disc_maximum,
    gradient,
    ridge,
    smooth,
    to_lab,
    vote,
)


@kernel
def shrink_rows(start: int, stop: int, image: np.ndarray, factor: int, small: np.ndarray) -> None:
    """`block_mean` for whole rows. Summing down the columns first lets the CPU vectorise."""
    sums = np.empty((1, *image.shape[1:]), np.uint32)
    for y in range(start, stop):
        rows, flat = image[y * factor : (y + 1) * factor], sums.ravel()
        flat[:] = 0
        for row in rows:
            values = row.ravel()
            for at in range(len(flat)):
                flat[at] += values[at]
        for x in range(small.shape[1]):
            for channel in range(3):
                small[y, x, channel] = block_mean(sums, 0, x, channel, factor & POSITIVE, len(rows))


@kernel
def paint_rows(start: int, stop: int, labels: np.ndarray, owners: np.ndarray, result: np.ndarray) -> None:
    """Fill rows of `result` with the owners of `labels`."""
    for y in range(start, stop):
        source, target = labels[y], result[y]
        for x in range(len(target)):
            target[x] = owners[source[x] & POSITIVE]


@kernel
def enlarge_rows(start: int, stop: int, labels: np.ndarray, factor: int, result: np.ndarray) -> None:
    """Fill rows of `result` with `labels`, enlarged by `factor`. Each region stays in one piece."""
    height, width = labels.shape
    columns = np.minimum(np.arange(result.shape[1]) // factor, width - 1).astype(np.uint32)
    for y in range(start, stop):
        source, target = labels[min(y // factor, height - 1)], result[y]
        for x in range(len(target)):
            target[x] = source[columns[x]]
        above, below, down = between(y, factor, height)
        upper, lower = labels[above], labels[below]
        for left in range(width - 1):  # Only the few blocks in which an outline turns need a vote.
            corners = (upper[left], upper[left + 1], lower[left], lower[left + 1])
            if ((corners[0] != corners[1]) | (corners[2] != corners[3])) & (
                (corners[0] != corners[2]) | (corners[1] != corners[3])
            ):
                first = left * factor + factor // 2
                for x in range(first, min(first + factor, len(target))):
                    target[x] = vote(corners, down, between(x, factor, width)[2], 2 * factor)


@kernel
def lab_planes(image: np.ndarray) -> np.ndarray:
    """(3, flat) uint8 Lab planes with their margin."""
    height, width, _ = image.shape
    lab = np.empty((3, height + 2 * MARGIN, width + 2 * MARGIN), np.uint8)
    for y in range(height):
        row, lightness, a, b = image[y], lab[0, y + MARGIN], lab[1, y + MARGIN], lab[2, y + MARGIN]
        for x in range(width):
            colour = to_lab(row[x, 0], row[x, 1], row[x, 2], LIGHT, ROOTS)
            lightness[x + MARGIN], a[x + MARGIN], b[x + MARGIN] = colour
        for line in (lightness, a, b):
            line[:MARGIN], line[-MARGIN:] = line[MARGIN], line[-MARGIN - 1]
    for plane in lab:
        for y in range(MARGIN):
            for x in range(plane.shape[1]):
                plane[y, x], plane[-1 - y, x] = plane[MARGIN, x], plane[-MARGIN - 1, x]
    return lab.reshape(3, -1)


@kernel
def smooth_planes(lab: np.ndarray, width: int) -> np.ndarray:
    pitch, size = (width + 2 * MARGIN) & POSITIVE, lab.shape[1]
    across, smoothed = np.zeros(size, np.uint8), np.zeros_like(lab)
    for plane in range(3):
        source, target = lab[plane], smoothed[plane]
        for at in range(size - 4):
            across[at] = smooth(source, at, 1)
        for at in range(size - 4 * pitch):
            target[at] = smooth(across, at, pitch)
    return smoothed


@kernel
def ridge_plane(smoothed: np.ndarray, width: int) -> np.ndarray:
    """The suppressed gradient, flat, with a margin of one."""
    pitch, length = (width + 2 * MARGIN) & POSITIVE, smoothed.shape[1]
    size, direction, ridges = (
        np.zeros(length, np.uint8),
        np.zeros(length, np.uint8),
        np.zeros(length, np.uint8),
    )
    for at in range(length - 2 * pitch - 2):
        size[at], direction[at] = gradient(smoothed, at, pitch)
    for at in range(length - 2 * pitch - 2):
        ridges[at] = ridge(size, direction, at, pitch)
    return ridges


@kernel
def widen(ridges: np.ndarray, width: int, contour: np.ndarray) -> None:
    """Fill `contour` with the disc maxima of a flat plane that has a margin of one."""
    pitch = (width + 2 * MARGIN) & POSITIVE
    for at in range(len(ridges) - 2 * pitch - 2):
        contour[at] = disc_maximum(ridges, at, pitch)
