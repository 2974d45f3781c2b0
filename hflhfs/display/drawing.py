"""Results drawn as (H, W, 3) uint8 RGB pictures, quickly enough for a slider."""

from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from ..datasets import CLASSES
from ..images import ImageLike, as_boundary_map, as_rgb

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = {
    "blue": "#0072B2",
    "vermilion": "#D55E00",
    "green": "#009E73",
    "orange": "#E69F00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "black": "#000000",
    "yellow": "#F0E442",
}
# One for each object class. Twenty cannot all suit colour-blind readers, so a key names those in use.
_CLASS_COLOURS = (
    *("#56B4E9", "#BFEF45", "#F032E6", "#2E4BFF", "#AAFFC3", "#FFE119", "#E6194B"),
    *("#F58231", "#9A6324", "#FFFAC8", "#808000", "#00D4B0", "#B01050", "#3CB44B"),
    *("#FF9DB5", "#0A6B2D", "#FFFFFF", "#911EB4", "#DCBEFF", "#1B7F8C"),
)


def draw_regions(
    image: ImageLike, labels: np.ndarray, outline: str | None = "white", fill: bool = True
) -> np.ndarray:
    """Each region of (H, W) `labels` in its mean colour (as it is, without `fill`), outlined."""
    picture = as_rgb(image)
    if labels.shape != picture.shape[:2]:
        raise ValueError(f"The labels have shape {labels.shape}, but the image has {picture.shape[:2]}.")
    if fill:
        flat = labels.ravel()  # Runs of one label are far fewer than pixels.
        starts = np.r_[0, np.flatnonzero(flat[1:] != flat[:-1]) + 1]
        owners, lengths = flat[starts].astype(np.intp), np.diff(starts, append=len(flat))
        runs = [np.add.reduceat(channel, starts, dtype=np.int64) for channel in picture.reshape(-1, 3).T]
        sums = np.stack([np.bincount(owners, channel) for channel in runs], axis=1)
        means = np.rint(sums / np.bincount(owners, lengths).clip(1)[:, None]).astype(np.uint8)
        picture = means[owners].repeat(lengths, axis=0).reshape(picture.shape)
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


def draw_boxes(image: ImageLike, boxes: np.ndarray, colour: str = "yellow", width: int = 2) -> np.ndarray:
    """(N, 4) boxes x0, y0, x1, y1 on a copy of `image`."""
    picture = Image.fromarray(as_rgb(image))
    pen = ImageDraw.Draw(picture)
    for x0, y0, x1, y1 in np.reshape(boxes, (-1, 4)).tolist():
        pen.rectangle((x0, y0, x1 - 1, y1 - 1), outline=COLOURS.get(colour, colour), width=width)
    return np.array(picture)


def draw_classes(image: ImageLike, classes: np.ndarray) -> np.ndarray:
    """Tint a grey copy of `image` by its (H, W) VOC `classes`, with a key below it."""
    present = [number for number in np.unique(classes).tolist() if 0 < number <= 20]
    grey = np.array(Image.fromarray(as_rgb(image)).convert("L"))[..., None]
    picture = (grey // 2).repeat(3, 2)
    for number in present:
        picture[classes == number] += _rgb(_CLASS_COLOURS[number - 1]) // 2
    return with_key(picture, {CLASSES[number]: _CLASS_COLOURS[number - 1] for number in present})


def draw_class_lines(maps: np.ndarray, threshold: float = 0.1) -> np.ndarray:
    """(20, H, W) semantic boundaries above `threshold`, in their classes' colours on black, with a key."""
    present = np.flatnonzero(maps.max((1, 2)) > threshold).tolist()
    picture = np.zeros((*maps.shape[1:], 3), np.uint8)
    for index in present:
        thick = np.maximum.reduce([maps[index], np.roll(maps[index], 1, 0), np.roll(maps[index], 1, 1)])
        ink = (thick * (thick > threshold))[..., None] ** 0.5 * _rgb(_CLASS_COLOURS[index])
        np.maximum(picture, ink.astype(np.uint8), out=picture)
    return with_key(picture, {CLASSES[index + 1]: _CLASS_COLOURS[index] for index in present})


def draw_heat(values: np.ndarray, colours: str = "cividis") -> np.ndarray:
    """An (H, W) array in a matplotlib colour map, stretched over its own range."""
    from matplotlib import colormaps

    shares = (values - values.min()) / (np.ptp(values) or 1)
    return np.ascontiguousarray(colormaps[colours](shares, bytes=True)[..., :3])


def as_picture(panel: np.ndarray) -> np.ndarray:
    """A photo as it is; an (H, W) float or bool map as dark lines on white."""
    is_map = panel.ndim == 2 and panel.dtype.kind in "fb"
    return draw_boundaries(panel) if is_map else as_rgb(panel)


def with_key(picture: np.ndarray, key: Mapping[str, str]) -> np.ndarray:
    """A picture with a strip below it, which shows each name of `key` beside its colour."""
    picture = as_picture(picture)
    width, size = picture.shape[1], max(picture.shape[1] // 26, 11)
    font, step, x, y = ImageFont.load_default(size), size * 3 // 2, 2, size // 3
    pen = ImageDraw.Draw(strip := Image.new("RGB", (width, step * (len(key) + 1)), "white"))
    for name, colour in key.items():
        length = 2 * size + int(font.getlength(name))
        x, y = (2, y + step) if x > 2 and x + length > width else (x, y)
        pen.rectangle((x, y, x + size, y + size), tuple(_rgb(colour)), "grey")
        pen.text((x + size * 4 // 3, y - 1), name, "black", font)
        x += length
    return np.vstack([picture, np.array(strip)[: y + step]])


def counted(number: int, noun: str) -> str:
    """Such as "1 region" or "1,204 regions"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith(('x', 's', 'ch')) else 's'}"


def _rgb(colour: str) -> np.ndarray:
    return np.array(ImageColor.getrgb(COLOURS.get(colour, colour))[:3], np.uint8)
