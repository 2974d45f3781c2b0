"""MTSE (Chen et al. 2015): snap rough boxes to the regions, since objects are made of whole regions."""

from typing import Any

import numpy as np

from ..._core.jit import POSITIVE, kernel, shared

STRADDLING = (0.5, 0.4, 0.3, 0.2, 0.1)
WORTH = (1, 0.3, 0.1, 0.03, 0.01, 0.003)
"""The share of its window's score that each expansion keeps, and last the window itself, unsnapped."""


@kernel
def segment_boxes(labels: np.ndarray) -> np.ndarray:
    """(4, K) float32: x0, y0, x1 and y1 of each region of (H, W) `labels`."""
    height, width = labels.shape
    boxes = np.zeros((4, labels.max() + 1), np.float32)
    boxes[0], boxes[1] = width, height
    for y in range(height):
        start, line = 0, labels[y]
        for x in range(1, width + 1):
            if x == width or line[x] != line[start & POSITIVE]:
                region = line[start]
                boxes[0, region], boxes[1, region] = min(boxes[0, region], start), min(boxes[1, region], y)
                boxes[2, region], boxes[3, region], start = max(boxes[2, region], x), y + 1, x
    return boxes


@shared
def _column(boxes: np.ndarray, index: int) -> tuple:
    return boxes[0, index], boxes[1, index], boxes[2, index], boxes[3, index]


@shared
def _area(box: tuple) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@shared
def _overlap(one: tuple, other: tuple) -> Any:
    across = max(min(one[2], other[2]) - max(one[0], other[0]), np.float32(0))
    return across * max(min(one[3], other[3]) - max(one[1], other[1]), np.float32(0))


@shared
def _iou(one: tuple, other: tuple) -> float:
    return _overlap(one, other) / (_area(one) + _area(other) - _overlap(one, other))


@shared
def _union(one: tuple, other: tuple) -> tuple:
    return min(one[0], other[0]), min(one[1], other[1]), max(one[2], other[2]), max(one[3], other[3])


@shared
def _touching(box: tuple, segments: np.ndarray, shares: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The segments that `box` overlaps. Fills `shares` with how much of each one's box lies inside."""
    for index in range(len(shares)):
        shares[index] = _overlap(box, _column(segments, index)) / _area(_column(segments, index))
    count = 0
    for index in range(len(shares)):
        chosen[count & POSITIVE] = index
        count += shares[index] > 0
    return chosen[:count]


@kernel
def _snap(box: tuple, segments: np.ndarray, scratch: tuple, results: np.ndarray) -> None:
    shares, chosen = scratch
    far = np.float32(1e9)
    aligned, straddling = (far, far, -far, -far), 0
    for index in _touching(box, segments, shares, chosen):
        if shares[index] >= 1:
            aligned = _union(aligned, _column(segments, index))
        else:
            chosen[straddling] = index
            straddling += 1
    fit = _iou(box, aligned)
    while True:  # Add the straddling segment that raises the overlap most, until none does.
        grown = aligned
        for index in chosen[:straddling]:
            trial = _union(aligned, _column(segments, index))
            if _iou(box, trial) > fit:
                grown, fit = trial, _iou(box, trial)
        if grown == aligned:
            break
        aligned = grown
    touching = _touching(aligned, segments, shares, chosen)
    for level, threshold in enumerate(STRADDLING):
        for index in touching:
            if threshold <= shares[index] < 1:
                aligned = _union(aligned, _column(segments, index))
        results[level] = aligned


@kernel
def _snap_all(boxes: np.ndarray, segments: np.ndarray) -> np.ndarray:
    results = np.empty((len(boxes), len(STRADDLING), 4), np.float32)
    shares, chosen = np.empty(segments.shape[1], np.float32), np.empty(segments.shape[1] + 1, np.uint32)
    for index, box in enumerate(boxes):
        _snap((box[0], box[1], box[2], box[3]), segments, (shares, chosen), results[index])
    return results


@kernel
def _suppress(boxes: np.ndarray, order: np.ndarray, most_overlap: float, count: int) -> np.ndarray:
    kept, chosen, found = np.empty((4, count), np.float32), np.empty(count, np.int64), 0
    seen = set()
    for index in order:
        if found == count:
            break
        key = 0
        for side in boxes[index]:
            key = key * 65599 + int(side)
        if key in seen:  # Most boxes repeat an earlier one exactly.
            continue
        seen.add(key)
        box, clashes = (boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3]), 0
        for other in range(found):
            clashes += _iou(box, _column(kept, other)) > np.float32(most_overlap)
        if not clashes:
            kept[:, found], chosen[found] = boxes[index], index
            found += 1
    return chosen[:found]


def snap_box(box: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(5, 4): one box aligned to the regions, then expanded at each straddling threshold, tightest first."""
    box, (height, width) = np.array(box, np.float32), labels.shape
    if not (0 <= box[0] < box[2] <= width and 0 <= box[1] < box[3] <= height):
        raise ValueError(f"A box is x0, y0, x1, y1 within the image's {width}x{height}, not {box.tolist()}.")
    return _snap_all(box[None], segment_boxes(labels))[0].astype(np.int32)


def refine_boxes(
    boxes: np.ndarray, scores: np.ndarray, labels: np.ndarray, count: int = 1000, most_overlap: float = 0.9
) -> tuple[np.ndarray, np.ndarray]:
    """Snap scored boxes to (H, W) `labels`. Keeps the best `count` that overlap by at most `most_overlap`."""
    boxes = boxes.astype(np.float32)
    versions = np.concatenate([_snap_all(boxes, segment_boxes(labels)), boxes[:, None]], 1)
    worth = (scores[:, None] * np.array(WORTH, np.float32)).ravel()
    order = np.argsort(-worth)
    chosen = _suppress(versions.reshape(-1, 4), order, most_overlap, min(count, len(order)))
    return versions.reshape(-1, 4)[chosen].astype(np.int32), worth[chosen]
