"""Find the photos that two collections share, though rescaled, recompressed, mirrored or cropped."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import batched, product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

_SPANS = [slice(*ends) for ends in ((0, 64), (0, 56), (4, 60), (8, 64), (0, 48), (8, 56), (16, 64))]


def shared_photos(these: Sequence[Path], those: Sequence[Path], least: float = 0.98) -> Iterator[tuple]:
    """Pairs whose thumbnails correlate by `least`. At 0.75 most crops come too, among mere lookalikes."""
    known = np.stack([_crops(path) for path in those], axis=1)
    for paths in batched(these, 100):
        asked = np.stack([_crops(path, mirror) for path in paths for mirror in (1, -1)], axis=1)
        trials = (np.maximum(asked[0] @ theirs.T, ours @ known[0].T) for ours, theirs in zip(asked, known))
        likeness = reduce(np.maximum, trials).reshape(len(paths), 2, -1).max(axis=1)
        yield from ((path, those[row.argmax()]) for path, row in zip(paths, likeness) if row.max() >= least)


def _crops(path: Path, mirror: int = 1) -> np.ndarray:
    """(49, 64) unit vectors: the whole and its crops at 8x8, less the shading that most photos share."""
    with Image.open(path) as photo:
        photo.draft("L", (64, 64))
        grey = np.array(photo.convert("L").resize((64, 64), Image.Resampling.BOX), np.float32)[:, ::mirror]
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 8)
    crops = [cv2.resize(detail[box], (8, 8), interpolation=cv2.INTER_AREA) for box in product(_SPANS, _SPANS)]
    return np.reshape(crops, (-1, 64)) / np.linalg.norm(crops, axis=(1, 2)).clip(1e-3)[:, None]
