"""DRFI's 93 features of a region (Jiang et al. 2013): its contrast, its likeness to the frame, its shape."""

from functools import cache

import cv2
import numpy as np

from ..._core.jit import POSITIVE, kernel
from ..._core.threads import in_bands

FEATURE_GROUPS = {"contrast": slice(0, 29), "backgroundness": slice(29, 58), "property": slice(58, 93)}
BORDER = 15
_FILTERS = 15
_MEANS = 9 + _FILTERS
_BIN_STARTS = (0, 216, 472, 600, 616, 872)  # RGB, Lab, HSV, the strongest filter, local binary patterns


def region_features(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(K, 93) float32 for an (H, W, 3) uint8 image and its (H, W) regions, numbered from 0 with no gaps."""
    if labels.shape != image.shape[:2] or labels.min() < 0 or not np.bincount(labels.ravel()).all():
        raise ValueError(f"labels must be {image.shape[:2]}, and count from 0 with no gaps.")
    if labels.max() >= 5000:
        raise ValueError(f"DRFI takes up to 5,000 regions, not {labels.max() + 1:,}. Raise scale.")
    labels = np.ascontiguousarray(labels, np.int32)
    sums, counts, profiles = _describe(labels, *_planes(image))
    areas = counts[:, : _BIN_STARTS[1]].sum(1, keepdims=True)  # The last row is the frame's.
    means, squares = np.hsplit(sums / areas, 2)
    places = [_place(each[:-1] / areas[:-1]) for each in np.hsplit(profiles, [labels.shape[0]])]
    centres = np.column_stack([place[:, 0] for place in places])

    weights = np.exp(-np.square(centres[:, None] - centres).sum(2) / (2 * 0.4**2)) * areas[:-1, 0]
    np.fill_diagonal(weights, 0)
    weights /= weights.sum(1, keepdims=True).clip(1e-9)
    differences = np.empty((len(centres), 2, 29), np.float32)
    described = means[:, :_MEANS].astype(np.float32), counts / areas, weights.astype(np.float32)
    in_bands(_compare, len(centres), *described, differences, least=30)

    perimeters, touching = _touching(labels)
    shares = areas[:-1, 0] / labels.size
    aspect = places[1][:, 3] / places[0][:, 3]
    shape = [*(place[:, :3] for place in places), perimeters / sum(labels.shape), aspect, shares]
    variances = (squares - means**2)[:-1]
    columns = differences.reshape(len(centres), -1), *shape, touching @ shares, variances
    return np.column_stack(columns).astype(np.float32)


def _planes(image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Nine colour channels, the grey image with a margin, and the filters' magnitudes at half size."""
    lab, hsv = cv2.cvtColor(image, cv2.COLOR_RGB2Lab), cv2.cvtColor(image, cv2.COLOR_RGB2HSV)
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    half = cv2.pyrDown(grey).astype(np.float32)
    responses = np.abs(cv2.merge([cv2.filter2D(half, -1, each) for each in _filter_bank()]))
    return cv2.merge([image, lab, hsv]), np.pad(grey, 1, mode="edge"), responses


@cache
def _filter_bank() -> list[np.ndarray]:
    """After Leung and Malik: edges and bars at six angles, and three spots."""
    y, x = np.mgrid[-3:4, -3:4]
    bank = [(1 - (x * x + y * y) / (2 * s)) * np.exp(-(x * x + y * y) / (2 * s)) for s in (0.4, 1, 2.5)]
    for angle in np.arange(6) * np.pi / 6:
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        window = np.exp(-(along**2) / 6 - across**2 / 1.2)
        bank += [across * window, (across**2 - 0.6) * window]
    return [((each - each.mean()) / np.abs(each - each.mean()).sum()).astype(np.float32) for each in bank]


def _place(profiles: np.ndarray) -> np.ndarray:
    """From each region's share of pixels along one axis: their mean, 10th and 90th percentile, and extent."""
    length, running = profiles.shape[1], profiles.cumsum(1)
    mean = profiles @ (np.arange(length) + 0.5)
    low, high, extent = (running < 0.1).sum(1), (running < 0.9).sum(1), (profiles > 0).sum(1)
    return np.column_stack([mean, low, high, extent]) / length


@kernel
def _describe(
    labels: np.ndarray, colours: np.ndarray, grey: np.ndarray, responses: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each region, then the frame: sums, sums of squares, histograms, and pixels per row and column."""
    (height, width), frame = labels.shape, labels.max() + 1
    sums, counts = np.zeros((frame + 1, 2 * _MEANS + 2)), np.zeros((frame + 1, _BIN_STARTS[-1]), np.float32)
    profiles, values = np.zeros((frame + 1, height + width)), np.empty(_MEANS + 1, np.float32)
    for y in range(height):
        for x in range(width):
            pattern = strongest = 0
            for bit in range(9):
                if bit != 4:
                    pattern = 2 * pattern + (grey[y + bit // 3, x + bit % 3] > grey[y + 1, x + 1])
            for index in range(9):
                values[index] = colours[y, x, index]
            for index in range(_FILTERS):
                values[9 + index] = responses[y >> 1, x >> 1, index]
                strongest = index if values[9 + index] > values[9 + (strongest & POSITIVE)] else strongest
            values[_MEANS] = pattern
            red, green, blue, light = int(values[0]), int(values[1]), int(values[2]), int(values[3])
            a, b = min(max(int(values[4]) - 80, 0) // 12, 7), min(max(int(values[5]) - 80, 0) // 12, 7)
            bins = (
                red // 43 * 36 + green // 43 * 6 + blue // 43,
                light // 64 * 64 + a * 8 + b,
                int(values[6]) // 23 * 16 + int(values[7]) // 64 * 4 + int(values[8]) // 64,
                strongest,
                pattern,
            )
            on_frame = min(y, x, height - 1 - y, width - 1 - x) < BORDER
            for row in (labels[y, x] + 0, frame):
                if row < frame or on_frame:
                    for index in range(_MEANS + 1):
                        sums[row & POSITIVE, index] += values[index]
                        sums[row & POSITIVE, _MEANS + 1 + index] += values[index] ** 2
                    for kind in range(5):
                        counts[row, _BIN_STARTS[kind] + bins[kind]] += 1
                    profiles[row, y] += 1
                    profiles[row, height + x] += 1
    return sums, counts, profiles


@kernel
def _compare(
    start: int, stop: int, means: np.ndarray, histograms: np.ndarray, weights: np.ndarray, results: np.ndarray
) -> None:
    """Each region's 29 differences: from the others, as a weighted mean, and from the frame."""
    columns, gaps = np.ascontiguousarray(histograms.T), np.empty((29, len(means)), np.float32)
    for region in range(start, stop):
        for feature in range(_MEANS):
            gaps[feature] = np.abs(means[:, feature] - means[region, feature])
        for kind in range(5):
            # χ² of two histograms that sum to 1 is 1 - Σ 2pq / (p + q), so empty bins can be skipped.
            gap = gaps[_MEANS + kind]
            gap[:] = 1
            for place in range(_BIN_STARTS[kind], _BIN_STARTS[kind + 1]):
                ours, theirs = histograms[region, place], columns[place]
                for other in range(len(gap) if ours else 0):
                    gap[other] -= (ours + ours) * theirs[other] / (ours + theirs[other])
        for feature in range(29):
            results[region, 0, feature] = (gaps[feature, :-1] * weights[region]).sum()
        results[region, 1] = gaps[:, -1]


@kernel
def _touching(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    (height, width), count = labels.shape, labels.max() + 1
    perimeters, touching = np.zeros(count), np.zeros((count, count), np.bool_)
    for y in range(height):
        for x in range(width):
            one = labels[y, x]
            for other in (labels[min(y + 1, height - 1), x], labels[y, min(x + 1, width - 1)]):
                if one != other:
                    perimeters[one], perimeters[other] = perimeters[one] + 1, perimeters[other] + 1
                    touching[one, other] = touching[other, one] = True
    return perimeters, touching
