"""Measures of object proposals: recall (HFL's Table 5) and MABO (HFS's Figure 6)."""

from collections.abc import Sequence

import numpy as np

BOX_COUNTS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)


def box_iou(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(N, M) intersection over union of boxes x0, y0, x1, y1, whose ends are exclusive."""
    one, other = np.asarray(boxes, float).reshape(-1, 1, 4), np.asarray(others, float).reshape(1, -1, 4)
    sides = np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2])
    both = sides.clip(0).prod(-1)
    areas = sum((each[..., 2:] - each[..., :2]).prod(-1) for each in (one, other))
    return both / np.maximum(areas - both, 1e-12)


def best_overlaps(boxes: np.ndarray, truth: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A row for each true box: its class, then its best IoU among the first 1, 2, 5, ... 5,000 `boxes`."""
    best = np.maximum.accumulate(np.pad(box_iou(truth, boxes), ((0, 0), (1, 0))), axis=1)
    return np.column_stack([classes, best[:, np.minimum(BOX_COUNTS, len(boxes))]])


def mabo(overlaps: Sequence[np.ndarray]) -> np.ndarray:
    """At each of BOX_COUNTS: the mean over classes of their objects' mean best overlap."""
    rows = np.concatenate(overlaps)
    return np.mean([rows[rows[:, 0] == each, 1:].mean(0) for each in np.unique(rows[:, 0])], 0)


def box_recall(overlaps: Sequence[np.ndarray], iou: float) -> np.ndarray:
    """At each of BOX_COUNTS: the share of objects that some box overlaps by at least `iou`."""
    return (np.concatenate(overlaps)[:, 1:] >= iou).mean(0)


def summarise_boxes(overlaps: Sequence[np.ndarray], iou: float) -> dict[str, float | None]:
    """The area under recall against log(count), the boxes that 75% needs (or None), and the last recall."""
    recall, logs = box_recall(overlaps, iou), np.log(BOX_COUNTS)
    reached = int(np.argmax(recall >= 0.75))
    step = slice(max(reached - 1, 0), reached + 1)
    needed = round(np.exp(np.interp(0.75, recall[step], logs[step]))) if recall[-1] >= 0.75 else None
    return {"AUC": float(np.trapezoid(recall, logs / logs[-1])), "N@75%": needed, "Recall": float(recall[-1])}
