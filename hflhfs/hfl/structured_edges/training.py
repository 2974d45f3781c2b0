"""Growing the Structured Edges forest."""

from collections.abc import Sequence
from itertools import accumulate, combinations
from typing import Any

import cv2
import numpy as np

from ..._core.jit import kernel
from ..._core.threads import parallel_map
from ..._core.working import as_tensor
from ...datasets import Sample
from .channels import MARGIN, PLANES, feature_channels, mirrored
from .votes import MASK

_PAIRS = 256  # pixel pairs that describe a mask at a node
_BINS = 64
_FEATURE, _THRESHOLD, _LEAF = range(3)  # A growing node. A leaf holds the complement of its patch's place.


def feature_table() -> np.ndarray:
    """The 7,228 features, (F, 2, 3): each is the value at one (row, column, plane) less that at another."""
    grid = [(row, column) for row in (2, 5, 8, 11, 14) for column in (2, 5, 8, 11, 14)]
    plain = [((*cell, plane), (*cell, PLANES - 1)) for *cell, plane in np.ndindex(MASK, MASK, 13)]
    similar = [((*a, plane), (*b, plane)) for a, b in combinations(grid, 2) for plane in range(13, 26)]
    return np.array(plain + similar, np.uint8)


def grow_trees(samples: Sequence[Sample], patches: int, trees: int, leaf_size: int, seed: int) -> dict:
    """The arrays of a `Forest`."""
    views = [_view(sample, step) for sample in samples for step in (1, -1)]
    # One wide array, so that a feature is the same two offsets from any patch's corner.
    tops = [0, *accumulate(len(view[0]) for view in views)]
    features = np.zeros((tops[-1], max(view[0].shape[1] for view in views), PLANES), np.int16)
    for top, (planes, _, _) in zip(tops, views):
        features[top : top + len(planes), : planes.shape[1]] = planes
    labels = [(top, *pair) for top, view in zip(tops, views) for pair in zip(*view[1:], strict=True)]
    del views
    table = feature_table()
    offsets = table @ np.array([features.shape[1] * PLANES, PLANES, 1])

    def grow(tree: int) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng([seed, tree])
        each = -(-patches // (2 * len(labels)))
        drawn = [_draw(*entry, features.shape[1], each, random) for entry in labels]
        corners, masks = (np.concatenate(part) for part in zip(*drawn, strict=True))
        allowed = random.choice(len(table), len(table) // 4, replace=False)
        nodes = _grow((features.ravel(), corners, masks), offsets, allowed, leaf_size, random)
        return nodes, masks[~nodes[nodes[:, _LEAF] < 0, _LEAF]]

    grown = parallel_map(grow, list(range(trees)))
    nodes, leaves = (np.concatenate(part) for part in zip(*grown, strict=True))
    is_split = nodes[:, _LEAF] >= 0
    return {
        "tree_sizes": np.array([len(tree) for tree, _ in grown]),
        "is_split": is_split,
        "features": table,
        "split_features": nodes[is_split, _FEATURE].astype(np.int16),
        "thresholds": nodes[is_split, _THRESHOLD].astype(np.int16),
        "leaf_masks": leaves,
    }


def _view(sample: Sample, step: int) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """The features of a sample or of its mirror, each annotator's labels, and where a boundary is near."""
    features = feature_channels(as_tensor(sample.image[:, ::step]))[0].numpy()
    frame = np.ix_(*map(mirrored, sample.image.shape[:2]))
    labels = [segments[:, ::step][frame].astype(np.uint16) for segments in sample.segmentations]
    blank = (~lines[:, ::step][frame] for lines in sample.boundaries)
    distances = (cv2.distanceTransform(each.astype(np.uint8), cv2.DIST_L2, 5) for each in blank)
    return features, labels, [each[MARGIN:-MARGIN:2, MARGIN:-MARGIN:2] < 8 for each in distances]


def _draw(
    top: int, labels: np.ndarray, near: np.ndarray, width: int, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` patches near one annotator's boundaries and as many far: their corners and masks."""
    pools = np.flatnonzero(near), np.flatnonzero(~near)
    places = np.concatenate([random.choice(pool, min(count, len(pool)), replace=False) for pool in pools])
    rows, columns = np.add(np.divmod(np.sort(places), near.shape[1]), 4)
    masks, usable = _pack(labels, 2 * rows + 8, 2 * columns + 8)
    return ((top + rows) * width + columns)[usable] * PLANES, masks[usable]


@kernel
def _pack(labels: np.ndarray, tops: np.ndarray, lefts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut out masks, numbering segments as they appear. The few with more than four are not usable."""
    masks, usable = np.zeros((len(tops), MASK), np.uint32), np.ones(len(tops), np.bool_)
    seen = np.empty(MASK * MASK + 1, labels.dtype)
    for patch in range(len(tops)):
        count = 0
        for y, x in np.ndindex(MASK, MASK):
            seen[count], number = labels[tops[patch] + y, lefts[patch] + x], 0
            while seen[number] != seen[count]:
                number += 1
            count = max(count, number + 1)
            masks[patch, y] |= (number & 3) << 2 * x
        usable[patch] = count <= 4
    return masks, usable


@kernel
def _describe(masks: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """(N, pairs): do the two pixels of a pair lie in different segments?"""
    apart, pixels = np.empty((len(masks), len(pairs)), np.float32), np.empty(MASK * MASK, np.uint8)
    for patch in range(len(masks)):
        if not masks[patch].any():
            apart[patch] = 0
            continue
        for y in range(MASK):
            for x in range(MASK):
                pixels[y * MASK + x] = masks[patch, y] >> 2 * x & 3
        for pair in range(len(pairs)):
            apart[patch, pair] = pixels[pairs[pair, 0]] != pixels[pairs[pair, 1]]
    return apart


@kernel
def _two_classes(masks: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, int]:
    """Divide masks by the sign of their first principal component. Also returns the most central mask."""
    pairs = random.integers(0, MASK * MASK, (_PAIRS, 2)).astype(np.uint8)
    stride = len(masks) // 256 + 1  # a few hundred masks fix the component well enough
    some = _describe(np.ascontiguousarray(masks[::stride]), pairs)
    mean = some.sum(0) / np.float32(len(some))
    some -= mean
    spread = (some * some).sum(1)
    axis = some[spread.argmax()].copy()
    for _ in range(6):
        axis = (some @ axis) @ some
        axis /= np.abs(axis).max() + np.float32(1e-9)
    classes = np.empty(len(masks), np.bool_)
    for start in range(0, len(masks), 32):
        classes[start : start + 32] = _describe(masks[start : start + 32], pairs) @ axis > mean @ axis
    return classes, spread.argmin() * stride


@kernel
def _best_split(values: np.ndarray, classes: np.ndarray, leaf_size: int) -> tuple[int, int]:
    """The row of `values` (features, N) and the threshold that lower the Gini impurity most, or -1."""
    total, ones = len(classes), classes.sum()
    best, feature, threshold = ones * ones / total + 1e-9, -1, 0
    counts = np.empty((_BINS, 2), np.int64)
    for index, row in enumerate(values):
        low = row.min()
        width = (row.max() - low) // _BINS + 1
        scale = 1 / width
        counts[:] = 0
        for patch in range(total):
            counts[int((row[patch] - low + 0.5) * scale), np.int64(classes[patch])] += 1
        left = left_ones = 0
        for level in range(_BINS - 1):
            left, left_ones = left + counts[level, 0] + counts[level, 1], left_ones + counts[level, 1]
            if leaf_size <= left <= total - leaf_size:
                purity = left_ones**2 / left + (ones - left_ones) ** 2 / (total - left)
                if purity > best:
                    best, feature, threshold = purity, index, low + (level + 1) * width - 1
    return feature, threshold


@kernel
def _grow(patches: tuple, offsets: np.ndarray, allowed: np.ndarray, leaf_size: int, random: Any) -> Any:
    """Grow one tree's nodes breadth first, reordering the patches in place."""
    features, corners, masks = patches
    spans = [(0, len(corners))]
    nodes = np.zeros((2 * len(corners) // leaf_size + 1, 3), np.int64)
    node = 0
    while node < len(spans):
        start, stop = spans[node]
        classes, central = _two_classes(masks[start:stop], random)
        nodes[node, _LEAF] = ~(start + central)
        if stop - start >= 2 * leaf_size and classes.any():
            tried = allowed[random.integers(0, len(allowed), 2 * int(np.sqrt(len(allowed))))]
            taps = offsets[tried]
            values = np.empty((len(tried), stop - start), np.int16)
            for patch, corner in enumerate(corners[start:stop]):
                for at in range(len(tried)):
                    values[at, patch] = features[corner + taps[at, 0]] - features[corner + taps[at, 1]]
            feature, threshold = _best_split(values, classes, leaf_size)
            if feature >= 0:
                left = np.flatnonzero(values[feature] <= threshold)
                order = start + np.concatenate((left, np.flatnonzero(values[feature] > threshold)))
                corners[start:stop], masks[start:stop] = corners[order], masks[order]
                nodes[node] = tried[feature], threshold, 0
                spans.append((start, start + len(left)))
                spans.append((start + len(left), stop))
        node += 1
    return nodes[:node]
