"""Saliency by single-level DRFI: a regression forest scores each region (HFS section 4.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._core.jit import kernel
from ..._core.storage import Stored
from ..._core.threads import CORES
from ..._core.working import WorkingImage
from ...images import FilePath, ImageLike, as_rgb
from ...models import Model
from ..inputs import region_model, regions
from .features import region_features

PURITY = 0.75


@dataclass(frozen=True, eq=False, repr=False)
class SaliencyForest(Stored):
    """Trees one after another, depth first, so that a split's left child is the next node."""

    kind = "saliency"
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
    model: str | Model = "hfs",
    scale: float | None = None,
    device: str = "auto",
    weights: SaliencyForest | FilePath | None = None,
    working_pixels: float = 400 * 400,
) -> np.ndarray:
    """How much each pixel belongs to the object that draws the eye: (H, W) float32 in [0, 1].

    A blank or tiny image, which is a single region, gives zeros.

    model: a model of `segment`, or "egb".
    scale: of the regions. The default is the model's own, and larger gives fewer.
    weights: your own `SaliencyForest`, or its file.
    device, working_pixels: as for `boundaries`.

    >>> print(saliency(hflhfs.datasets.photo("flower"))[210, 320].round())
    1.0
    """
    working = WorkingImage(as_rgb(image), working_pixels)
    forest, model = SaliencyForest.load(weights), region_model(model)
    scale = model.application_scale("saliency") if scale is None else scale
    labels = regions(working.small, model, scale, device)
    return working.full_map(forest.paint(region_features(working.small, labels), labels)).clip(0, 1)


def saliency_examples(image: np.ndarray, mask: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(N, 95) for the regions 75% on one side of the mask: features, share of the image, and side."""
    areas = np.bincount(labels.ravel())
    inside = np.bincount(labels.ravel(), mask.ravel()) / areas
    rows = np.column_stack([region_features(image, labels), areas / labels.size, inside > 0.5])
    return rows[np.maximum(inside, 1 - inside) >= PURITY].astype(np.float32)


def train_saliency(examples: Sequence[np.ndarray], trees: int = 200, draws: int = 6000) -> SaliencyForest:
    """Fit `trees` trees, each to `draws` rows of `saliency_examples`. Large regions count for more."""
    from sklearn.ensemble import RandomForestRegressor

    rows = np.concatenate(examples)
    options = {"max_features": 15, "min_samples_leaf": 3, "max_samples": min(len(rows), draws)}
    forest = RandomForestRegressor(trees, **options, n_jobs=CORES, random_state=0)
    grown = [each.tree_ for each in forest.fit(rows[:, :-2], rows[:, -1], rows[:, -2] ** 0.5).estimators_]
    jumps = np.concatenate([tree.children_right - np.arange(tree.node_count) for tree in grown]).clip(0)
    features = np.concatenate([tree.feature for tree in grown]).clip(0)  # Both are negative at a leaf.
    values = np.concatenate([np.where(t.children_right > 0, t.threshold, t.value.ravel()) for t in grown])
    roots = np.cumsum([0] + [tree.node_count for tree in grown[:-1]])
    return SaliencyForest(roots, features.astype(np.uint8), values.astype(np.float32), jumps.astype(np.int32))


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
