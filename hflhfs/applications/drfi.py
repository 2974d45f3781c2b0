"""Saliency by single-level DRFI: a regression forest scores each region (HFS section 4.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from ..images import FilePath, ImageLike, as_rgb
from ..jit import kernel
from ..resizing import shrink, working_shape
from ..storage import Stored
from ..threads import CORES
from .drfi_features import region_features
from .region_models import regions

SALIENCY_PIXELS = 400 * 400
SALIENCY_SCALES = {"hfs": 0.25, "hfs-enhanced": 0.5, "fast": 0.5, "best": 0.5, "egb": 2.0}
PURITY = 0.75


@dataclass(frozen=True, eq=False, repr=False)
class SaliencyForest(Stored):
    """Trees one after another, depth first, so that a split's left child is the next node."""

    kind: ClassVar[str] = "saliency"
    roots: np.ndarray
    features: np.ndarray
    values: np.ndarray
    """A split's threshold, or a leaf's saliency."""
    jumps: np.ndarray
    """How far on the right child lies. Zero at a leaf."""
    contrast: float = 15.0

    def predict(self, features: np.ndarray) -> np.ndarray:
        """(K,) the trees' mean for (K, 93) features."""
        return _walk(features, self.roots, self.features, self.values, self.jumps)

    def paint(self, features: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """(H, W) float32: the regions' scores stretched over [0, 1], and pushed apart by `contrast`."""
        scores = _stretch(self.predict(features))
        if self.contrast:
            scores = _stretch(np.tanh(self.contrast * (scores - 0.5) / 2))
        return scores.astype(np.float32)[labels]


def saliency(
    image: ImageLike,
    *,
    model: str = "hfs",
    scale: float | None = None,
    device: str = "auto",
    weights: SaliencyForest | FilePath | None = None,
    working_pixels: float = SALIENCY_PIXELS,
) -> np.ndarray:
    """How much each pixel belongs to the object that draws the eye: (H, W) float32 in [0, 1].

    A blank or tiny image, which is a single region, gives zeros.

    model: a model of `segment`, or "egb".
    scale: of the regions. Larger gives fewer.
    device: "auto", "cpu" or "cuda", for the regions.
    weights: your own `SaliencyForest`, or its file.
    working_pixels: a larger photo is shrunk to this area first.
    """
    image, forest = as_rgb(image), SaliencyForest.load(weights)
    small = shrink(image, working_shape(image.shape, working_pixels))
    labels = regions(small, model, SALIENCY_SCALES.get(model, 1) if scale is None else scale, device)
    result = forest.paint(region_features(small, labels), labels)
    return result if small is image else cv2.resize(result, image.shape[1::-1]).clip(0, 1)


def saliency_examples(image: np.ndarray, mask: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(N, 95) for the regions 75% on one side of the mask: features, share of the image, and side."""
    areas = np.bincount(labels.ravel())
    inside = np.bincount(labels.ravel(), mask.ravel()) / areas
    rows = np.column_stack([region_features(image, labels), areas / labels.size, inside > 0.5])
    return rows[np.maximum(inside, 1 - inside) >= PURITY].astype(np.float32)


def train_saliency(examples: Sequence[np.ndarray], trees: int = 200) -> SaliencyForest:
    """Fit a forest to `saliency_examples`. Large regions count for more, as they do in the error."""
    from sklearn.ensemble import RandomForestRegressor

    rows = np.concatenate(examples)
    forest = RandomForestRegressor(
        trees,
        max_features=15,
        min_samples_leaf=3,
        max_samples=min(len(rows), 6000),
        n_jobs=CORES,
        random_state=0,
    )
    grown = [each.tree_ for each in forest.fit(rows[:, :-2], rows[:, -1], rows[:, -2] ** 0.5).estimators_]
    splits = np.concatenate([tree.children_right > 0 for tree in grown])
    return SaliencyForest(
        np.cumsum([0] + [tree.node_count for tree in grown[:-1]]),
        (np.concatenate([tree.feature for tree in grown]) * splits).astype(np.uint8),
        np.concatenate(
            [np.where(t.children_right > 0, t.threshold, t.value.ravel()) for t in grown], dtype="f4"
        ),
        (np.concatenate([t.children_right - np.arange(t.node_count) for t in grown]) * splits).astype(
            np.int32
        ),
    )


def _stretch(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.min()) / max(np.ptp(scores), 1e-9)


@kernel
def _walk(
    rows: np.ndarray, roots: np.ndarray, features: np.ndarray, values: np.ndarray, jumps: np.ndarray
) -> np.ndarray:
    totals = np.zeros(len(rows))
    for root in roots:
        for index, row in enumerate(rows):
            node = root
            while jumps[node]:
                node += 1 if row[features[node]] <= values[node] else jumps[node]
            totals[index] += values[node]
    return totals / len(roots)
