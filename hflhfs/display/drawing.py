"""Results drawn as (H, W, 3) uint8 RGB pictures, quickly enough for a slider."""

import numpy as np
from PIL import ImageColor

from ..images import ImageLike, as_boundary_map, as_rgb
from .style import COLOURS


def draw_regions(
    image: ImageLike, labels: np.ndarray, outline: str | None = "white", fill: bool = True
) -> np.ndarray:
    """Each region of (H, W) `labels` in its mean colour (as it is, without `fill`), outlined."""
    picture = as_rgb(image)
    if labels.shape != picture.shape[:2]:
        raise ValueError(f"The labels have shape {labels.shape}, but the image has {picture.shape[:2]}.")
    if fill:
        flat = labels.ravel().astype(np.intp)
        sums = np.stack([np.bincount(flat, channel) for channel in picture.reshape(-1, 3).T], axis=1)
        means = np.rint(sums / np.bincount(flat).clip(1)[:, None]).astype(np.uint8)
        picture = means.take(flat, axis=0).reshape(picture.shape)
    else:
        picture = picture.copy()
    if outline is not None:
        picture[:-1][labels[:-1] != labels[1:]] = _rgb(outline)
        picture[:, :-1][labels[:, :-1] != labels[:, 1:]] = _rgb(outline)
    return picture


def draw_boundaries(
    boundary_map: np.ndarray, image: ImageLike | None = None, colour: str = "black"
) -> np.ndarray:
    """An (H, W) map in [0, 1] as lines of `colour` on white, or on `image`."""
    paper = None if image is None else as_rgb(image)
    ink = as_boundary_map(boundary_map, None if paper is None else paper.shape)[..., None]
    return np.rint((1 - ink) * (255 if paper is None else paper) + ink * _rgb(colour)).astype(np.uint8)


def draw_points(image: ImageLike, points: np.ndarray, colour: str = "sky", radius: int = 1) -> np.ndarray:
    """Discs on a copy of `image`. `points` is (N, 2) rows and columns, or an (H, W) bool mask."""
    picture, points = as_rgb(image).copy(), np.asarray(points)
    centres = np.argwhere(points) if points.dtype == bool else np.rint(points).astype(int).reshape(-1, 2)
    square = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1).T
    pixels = (centres[:, None] + square[(square**2).sum(axis=1) <= radius**2]).reshape(-1, 2)
    rows, columns = pixels[((pixels >= 0) & (pixels < picture.shape[:2])).all(axis=1)].T
    picture[rows, columns] = _rgb(colour)
    return picture


def as_picture(panel: np.ndarray) -> np.ndarray:
    """A photo as it is; an (H, W) float or bool map as dark lines on white."""
    is_map = panel.ndim == 2 and panel.dtype.kind in "fb"
    return draw_boundaries(panel) if is_map else as_rgb(panel)


def _rgb(colour: str) -> np.ndarray:
    return np.array(ImageColor.getrgb(COLOURS.get(colour, colour))[:3], np.uint8)
