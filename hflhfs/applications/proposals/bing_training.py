"""BING's two stages: one linear SVM for the template, then a calibration for each window size."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from ..._core.threads import parallel_map
from ...datasets import Scene
from ...evaluation import box_iou
from .bing import CELLS, SIDES, Bing, best_windows, gradient_grids, window_scores

_LEAST_HITS = 5


def train_bing(scenes: Sequence[Scene]) -> Bing:
    """Learn from scenes with boxes. A window is an object's if it overlaps a true box by 0.5."""
    scenes = [scene for scene in scenes if len(scene.boxes)]
    examples = [each for scene in parallel_map(_examples, scenes) for each in scene]
    windows, labels = (np.array(column) for column in zip(*examples))
    mirrored = np.concatenate([windows, windows[..., ::-1]]).reshape(2 * len(labels), -1)
    svm = LinearSVC(C=1, class_weight="balanced").fit(mirrored, np.tile(labels, 2))
    template = svm.coef_.reshape(CELLS, CELLS).astype(np.float32)

    trials = defaultdict(list)
    for scene in scenes:
        image = scene.image
        for size, gradient in gradient_grids(image):
            boxes, scores = best_windows(window_scores(gradient, template), *image.shape[:2])
            trials[size].append(np.column_stack([scores, box_iou(boxes, scene.boxes).max(1) >= 0.5]))
    calibration = np.zeros((len(SIDES), len(SIDES), 2), np.float32)
    for size, rows in trials.items():
        scores, hits = np.concatenate(rows).T
        if _LEAST_HITS <= hits.sum() < len(hits):
            line = LogisticRegression().fit(scores[:, None], hits)
            if line.coef_.item() > 0:  # Otherwise the template knows nothing at this size.
                calibration[size] = line.coef_.item(), line.intercept_.item()
    return Bing(template, calibration)


def _examples(scene: Scene) -> list[tuple[np.ndarray, bool]]:
    """At each size: the window that lies on each object, and two at random."""
    image, examples = scene.image, []
    random = np.random.default_rng(scene.boxes.clip(0).sum())
    for _, gradient in gradient_grids(image):
        cell = np.divide(image.shape[1::-1], gradient.shape[::-1])
        last = np.subtract(gradient.shape[::-1], CELLS)
        centred = ((scene.boxes[:, :2] + scene.boxes[:, 2:]) / 2 / cell - CELLS / 2).round().clip(0, last)
        corners = np.vstack([centred.astype(int), random.integers(0, last + 1, (2, 2))])
        hits = box_iou(np.hstack([corners * cell, (corners + CELLS) * cell]), scene.boxes).max(1) >= 0.5
        for index, ((x, y), hit) in enumerate(zip(corners, hits)):
            if hit or index >= len(centred):
                examples.append((gradient[y : y + CELLS, x : x + CELLS].copy(), hit))
    return examples
