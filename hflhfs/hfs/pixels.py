"""HFS's per-pixel arithmetic, written once and compiled for both the CPU and the GPU.

It is all in whole numbers, or in float32 that holds them exactly, so both devices give the same labels.
Planes are flat, `pitch` values to a row. A filter writes at the top left of its window, so each one uses
up some of the margin and none tests for the frame.
"""

import math

import numpy as np

from .._core.jit import POSITIVE, shared
from .._core.lab import MARGIN

SMOOTH_MARGIN = MARGIN - 2
FAR = np.float32(1e9)
"""Where the centres in the rim of the grid lie, so that no pixel chooses them."""

_CHROMA = np.float32(4)  # a and b count twice in the gradient, as their range in photos is narrow


@shared
def smooth(plane: np.ndarray, at: int, step: int) -> np.int64:
    """Five values, `step` apart, weighted 1 4 6 4 1: a Gaussian of sigma 1."""
    ends = np.int64(plane[at]) + np.int64(plane[at + 4 * step])
    sides = np.int64(plane[at + step]) + np.int64(plane[at + 3 * step])
    return (ends + 4 * sides + 6 * np.int64(plane[at + 2 * step]) + 8) >> 4


@shared
def _differences(lab: np.ndarray, plane: int, at: int, pitch: int) -> tuple:
    across = np.float32(lab[plane, at + pitch + 2]) - np.float32(lab[plane, at + pitch])
    down = np.float32(lab[plane, at + 2 * pitch + 1]) - np.float32(lab[plane, at + 1])
    return across, down


@shared
def gradient(lab: np.ndarray, at: int, pitch: int) -> tuple:
    """The colour gradient's size, up to 255, and its direction: across, down, falling or rising (0 to 3)."""
    lx, ly = _differences(lab, 0, at, pitch)
    ax, ay = _differences(lab, 1, at, pitch)
    bx, by = _differences(lab, 2, at, pitch)
    xx = lx * lx + _CHROMA * (ax * ax + bx * bx)
    yy = ly * ly + _CHROMA * (ay * ay + by * by)
    xy = lx * ly + _CHROMA * (ax * ay + bx * by)
    straight = abs(xx - yy) >= abs(xy + xy)
    direction = (0 if xx >= yy else 1) if straight else (2 if xy > np.float32(0) else 3)
    # The half keeps a perfect square clear of the rounding of either device's square root.
    return np.int32(math.sqrt(min(xx + yy, np.float32(255 * 255)) + np.float32(0.5))), direction


@shared
def ridge(size: np.ndarray, direction: np.ndarray, at: int, pitch: int) -> int:
    """Non-maximum suppression: the gradient where it tops both neighbours along its direction, else 0."""
    middle, bottom = at + pitch, at + 2 * pitch
    way, here = direction[middle + 1], size[middle + 1]
    across = (way == 0) & (here >= max(size[middle], size[middle + 2]))
    down = (way == 1) & (here >= max(size[at + 1], size[bottom + 1]))
    falling = (way == 2) & (here >= max(size[at], size[bottom + 2]))
    rising = (way == 3) & (here >= max(size[at + 2], size[bottom]))
    return here * (across | down | falling | rising)


@shared
def disc_maximum(plane: np.ndarray, at: int, pitch: int) -> int:
    """The largest of 3x3 values. Two such windows, one each side of a boundary, make the paper's disc."""
    largest = plane[at]
    for row in range(3):
        for column in range(3):
            largest = max(largest, plane[at + row * pitch + column])
    return largest


@shared
def seed_centre(
    centre: np.ndarray, smoothed: np.ndarray, row: int, column: int, step: int, size: tuple
) -> None:
    """Put a centre (L, a, b, y, x) in the middle of its cell, or far away if the cell is off the image."""
    height, width = size
    y, x = min(row * step + step // 2, height - 1), min(column * step + step // 2, width - 1)
    inside = 0 <= row * step < height and 0 <= column * step < width
    pixel = read_pixel(smoothed, max(y, 0), max(x, 0), width, SMOOTH_MARGIN)
    for axis in range(5):
        centre[axis] = pixel[axis] if inside else FAR


@shared
def read_pixel(planes: np.ndarray, y: int, x: int, width: int, margin: int) -> tuple:
    """(L, a, b, y, x) in float32, from planes that have that much margin left."""
    at = ((y + margin) * (width + 2 * MARGIN) + x + margin) & POSITIVE
    lightness, a, b = np.float32(planes[0, at]), np.float32(planes[1, at]), np.float32(planes[2, at])
    return lightness, a, b, np.float32(y), np.float32(x)


@shared
def neighbourhood(y: int, x: int, width: int, step: int) -> tuple:
    """The first of the 3x3 cells around a pixel, and the number of cells in a row, rim included."""
    stride = (width + step - 1) // step + 2
    return (y // step * stride + x // step) & POSITIVE, stride & POSITIVE


@shared
def _nearer(best: tuple, pixel: tuple, centres: np.ndarray, cell: int, weight: float) -> tuple:
    dl, da, db = pixel[0] - centres[cell, 0], pixel[1] - centres[cell, 1], pixel[2] - centres[cell, 2]
    dy, dx = pixel[3] - centres[cell, 3], pixel[4] - centres[cell, 4]
    distance = dl * dl + da * da + db * db + weight * (dy * dy + dx * dx)
    closer = distance < best[0]
    return distance if closer else best[0], np.int32(cell) if closer else best[1]


@shared
def _nearest_of_three(best: tuple, pixel: tuple, centres: np.ndarray, first: int, weight: float) -> tuple:
    best = _nearer(best, pixel, centres, first, weight)
    best = _nearer(best, pixel, centres, first + 1, weight)
    return _nearer(best, pixel, centres, first + 2, weight)


@shared
def nearest_centre(pixel: tuple, centres: np.ndarray, corner: int, columns: int, weight: float) -> int:
    """SLIC's choice for a pixel (L, a, b, y, x) among 3x3 cells. Unrolled, so that the CPU vectorises it."""
    best = _nearest_of_three((np.float32(np.inf), np.int32(0)), pixel, centres, corner, weight)
    best = _nearest_of_three(best, pixel, centres, corner + columns, weight)
    return _nearest_of_three(best, pixel, centres, corner + 2 * columns, weight)[1]


@shared
def move_centre(centre: np.ndarray, sums: np.ndarray) -> None:
    """Move a centre to the rounded mean of its pixels, and clear their sums. The last sum is their count."""
    count = sums[5]
    for axis in range(5):
        if count:
            centre[axis] = np.int64(sums[axis] / count + 0.5)
        sums[axis] = 0
    sums[5] = 0


@shared
def root(parent: np.ndarray, member: int) -> np.int64:
    """The top of a member's tree in a union-find forest."""
    top = np.int64(parent[member])
    while parent[top] != top:
        top = np.int64(parent[top])
    return top


@shared
def foster_pixel(lab: np.ndarray, pixel: int, width: int) -> int:
    """Whose region a fragment joins, given its first pixel: the one above or to the left, by colour."""
    y, x, pitch = pixel // width, pixel % width, width + 2 * MARGIN
    at, preference = (y + MARGIN) * pitch + x + MARGIN, np.int64(0)
    for plane in range(3):
        here = np.int64(lab[plane, at])
        preference += abs(here - np.int64(lab[plane, at - 1])) - abs(here - np.int64(lab[plane, at - pitch]))
    return pixel - width if x == 0 or (y > 0 and preference >= 0) else pixel - 1
