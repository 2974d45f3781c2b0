"""Colour photos that come inside the scikit-image and scikit-learn wheels."""

from importlib.metadata import distribution

import numpy as np

from .._core.checks import check_choice
from ..images import read_image, resize_longer_side

_FILES = {
    "astronaut": ("scikit-image", "skimage/data/astronaut.png"),
    "cat": ("scikit-image", "skimage/data/chelsea.png"),
    "coffee": ("scikit-image", "skimage/data/coffee.png"),
    "motorcycle": ("scikit-image", "skimage/data/motorcycle_left.png"),
    "rocket": ("scikit-image", "skimage/data/rocket.jpg"),
    "china": ("scikit-learn", "sklearn/datasets/images/china.jpg"),
    "flower": ("scikit-learn", "sklearn/datasets/images/flower.jpg"),
}
PHOTOS = tuple(_FILES)


def photo(name: str = "astronaut", side: int | None = None) -> np.ndarray:
    """One of PHOTOS as (H, W, 3) uint8 RGB, with its longer side resized to `side` if given."""
    check_choice("The photo", name, PHOTOS)
    wheel, file = _FILES[name]
    image = read_image(str(distribution(wheel).locate_file(file)))
    return image if side is None else resize_longer_side(image, side)
