"""Shrinking a photo and enlarging its labels by a whole factor, with the same result on both devices."""

import numpy as np

from .jit import POSITIVE, kernel, shared
from .threads import in_bands


def block_means(image: np.ndarray, factor: int) -> np.ndarray:
    """An (H, W, 3) uint8 image, shrunk by `factor`."""
    if factor == 1:
        return image
    small = np.empty((*(-(-length // factor) for length in image.shape[:2]), 3), np.uint8)
    in_bands(_shrink_rows, len(small), image, factor, small)
    return small


def enlarge_labels(labels: np.ndarray, factor: int, shape: tuple[int, ...]) -> np.ndarray:
    """int32 labels at `shape`, which is about `factor` times their own. Each region stays in one piece."""
    result = np.empty(shape, np.int32)
    in_bands(_enlarge_rows, len(result), labels, factor, result, least=250)
    return result


@shared
def block_mean(image: np.ndarray, y: int, x: int, channel: int, factor: int, depth: int) -> np.int64:
    """One value of an (H, W, 3) image that is shrunk by a whole `factor`. Each entry sums `depth` pixels."""
    bottom, right = min((y + 1) * factor, image.shape[0]), min((x + 1) * factor, image.shape[1])
    total, count = np.int64(0), (bottom - y * factor) * (right - x * factor) * depth
    for row in range(y * factor, bottom):
        for column in range(x * factor, right):
            total += np.int64(image[row, column, channel])
    return np.int64(total / count + 0.5)


@shared
def between(at: int, factor: int, length: int) -> tuple:
    """The two working pixels around a full-size one on an axis, and the second's share of `2 * factor`."""
    doubled = 2 * at + 1 + factor
    after = doubled // (2 * factor)
    return min(max(after - 1, 0), length - 1), min(after, length - 1), doubled - after * 2 * factor


@shared
def vote(corners: tuple, down: int, across: int, whole: int) -> int:
    """Of a 2x2 block's labels, the one with the most bilinear weight: it rounds an outline's steps off."""
    up, back = whole - down, whole - across
    weights = (up * back, up * across, down * back, down * across)
    winner, most = corners[0], -1
    for one in range(4):
        total = 0
        for other in range(4):
            total += weights[other] * (corners[other] == corners[one])
        total = total * 4 * whole * whole + weights[one]  # A tie goes to the nearer corner.
        if total > most:
            winner, most = corners[one], total
    return winner


@kernel
def _shrink_rows(start: int, stop: int, image: np.ndarray, factor: int, small: np.ndarray) -> None:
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
def _enlarge_rows(start: int, stop: int, labels: np.ndarray, factor: int, result: np.ndarray) -> None:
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
            upright, level = corners[:2] == corners[2:], corners[::2] == corners[1::2]
            if not (upright | level):
                first = left * factor + factor // 2
                for x in range(first, min(first + factor, len(target))):
                    target[x] = vote(corners, down, between(x, factor, width)[2], 2 * factor)
