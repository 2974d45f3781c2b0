"""Bring a large photo, and the maps that come with it, down to a working size."""

import math

import numpy as np


def check_working_pixels(working_pixels: float) -> None:
    if not working_pixels >= 1024:
        raise ValueError(f"working_pixels is an area of at least 1,024 pixels, not {working_pixels}.")


def working_shape(shape: tuple[int, ...], working_pixels: float) -> tuple[int, int]:
    """The height and width, in proportion, of about that area. A smaller image keeps its own."""
    check_working_pixels(working_pixels)
    height, width = shape[:2]
    # However thin an image is, margins and pooling make it cost as much as 32 pixels across.
    factor = min(math.sqrt(working_pixels / (height * width)), working_pixels / 32 / max(height, width), 1)
    return max(round(height * factor), 1), max(round(width * factor), 1)


def shrink(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """An (H, W) or (H, W, 3) array averaged down to `shape`."""
    import cv2

    return image if image.shape[:2] == shape else cv2.resize(image, shape[::-1], interpolation=cv2.INTER_AREA)


def shrink_lines(lines: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """An (H, W) boundary map at `shape`. Each block keeps its maximum, so closed contours stay closed."""
    if lines.shape == shape:
        return lines
    rows, columns = (np.arange(count) * length // count for length, count in zip(lines.shape, shape))
    bands = np.array([band.max(0) for band in np.split(lines, rows[1:])])
    return np.maximum.reduceat(bands, columns, 1)


def nearest(length: int, count: int) -> np.ndarray:
    """For each of `count` places along an axis, the nearest of `length` places along the same axis."""
    return (2 * np.arange(count) + 1) * length // (2 * count)
