"""Colour photos that come inside the scikit-image and scikit-learn wheels."""

import numpy as np

from .._core.checks import check_choice
from ..images import resize_longer_side

PHOTOS = ("astronaut", "cat", "coffee", "motorcycle", "rocket", "china", "flower")


def photo(name: str = "astronaut", side: int | None = None) -> np.ndarray:
    """One of PHOTOS as (H, W, 3) uint8 RGB, with its longer side resized to `side` if given."""
    check_choice("The photo", name, PHOTOS)
    if name in ("china", "flower"):
        from sklearn.datasets import load_sample_image

        image = load_sample_image(f"{name}.jpg").copy()
    else:
        from skimage import data

        image = data.stereo_motorcycle()[0] if name == "motorcycle" else getattr(data, name)()
    return image if side is None else resize_longer_side(image, side)
