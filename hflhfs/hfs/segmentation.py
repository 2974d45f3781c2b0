"""HFS from pixels to labels, on the CPU."""

import math
from typing import NamedTuple

import numpy as np

from ..images import ImageLike, as_boundary_map, as_rgb
from ..threads import in_bands
from . import planes, slic
from .features import with_costly_sums
from .graph import Graph, build
from .merging import COMPACTNESS, Merger
from .pixels import MARGIN

ITERATIONS = 5

# glibc hands freed memory back at once until it has seen a large block freed. Without this, every call
# would spend a third of its time faulting its scratch arrays in again.
np.empty(30_000_000, np.uint8)


class Superpixels(NamedTuple):
    labels: np.ndarray
    """(H, W) int32, numbered in reading order, each one 4-connected."""
    graph: Graph


def slic_settings(step: int, compactness: float, pixels: int) -> tuple[int, np.float32, int]:
    """SLIC's step, its weight of position against colour, and the least area of a superpixel."""
    if not (isinstance(step, int | np.integer) and 2 <= step <= 128):
        raise ValueError(
            f"step must be a whole number of pixels from 2 to 128, not {step}. The paper uses 8."
        )
    if not 0.1 <= compactness <= 100:
        raise ValueError(f"compactness must lie between 0.1 and 100, not {compactness}. Try 24.")
    least = max(step * step // 8, 4)
    if pixels >= least << 22:  # EGB sorts two region numbers and a distance in one 64-bit key
        raise ValueError(f"At step {step} HFS takes under {least << 22:,} pixels. Lower working_pixels.")
    return int(step), np.float32((compactness / step) ** 2), least


def shrink_factor(shape: tuple[int, ...], working_pixels: float) -> int:
    """The least whole factor that brings an image down to about `working_pixels`."""
    return max(math.ceil(math.sqrt(shape[0] * shape[1] / working_pixels)), 1)


def strength_plane(boundary_map: np.ndarray, factor: int) -> np.ndarray:
    """A NumPy or CuPy map in [0, 1] as a flat uint8 plane like the gradient's, shrunk by maxima."""
    levels = (boundary_map * 255 + 0.5).astype(np.uint8)
    if factor > 1:
        levels = np.pad(levels, [(0, -length % factor) for length in levels.shape])
        levels = levels.reshape(-1, factor, levels.shape[1]).max(1)
        levels = levels.reshape(len(levels), -1, factor).max(2)
    # A learned line lies less exactly on the superpixels' boundary than a gradient does: widen its disc.
    levels = np.pad(levels, (2, 2 * MARGIN))
    levels = np.maximum(np.maximum(levels[:-2], levels[1:-1]), levels[2:])
    return np.maximum(np.maximum(levels[:, :-2], levels[:, 1:-1]), levels[:, 2:]).ravel()


def _image_of(flat: np.ndarray, shape: tuple[int, ...], margin: int) -> np.ndarray:
    return flat.reshape(-1, shape[0] + 2 * MARGIN, shape[1] + 2 * MARGIN)[:, margin:, margin:][
        :, : shape[0], : shape[1]
    ]


def lab_image(image: ImageLike) -> np.ndarray:
    """(H, W, 3) uint8 Lab in OpenCV's units: L times 2.55, a and b plus 128."""
    image = as_rgb(image)
    return np.dstack(tuple(_image_of(planes.lab_planes(image), image.shape, MARGIN)))


def gradient_image(image: ImageLike) -> np.ndarray:
    """(H, W) uint8: the colour gradient after non-maximum suppression, which the feature dg averages."""
    image = as_rgb(image)
    smoothed = planes.smooth_planes(planes.lab_planes(image), image.shape[1])
    return _image_of(planes.ridge_plane(smoothed, image.shape[1]), image.shape, 1)[0].copy()


def superpixels(
    image: ImageLike,
    step: int = 8,
    compactness: float = COMPACTNESS,
    *,
    boundary_map: np.ndarray | None = None,
    costly: bool = False,
) -> Superpixels:
    """SLIC superpixels about `step` pixels across, and their graph. More compactness gives squarer ones.

    `boundary_map` (H, W) in [0, 1] supplies the feature dh, and `costly` the histograms and variances.
    """
    image = as_rgb(image)
    strength = None if boundary_map is None else strength_plane(as_boundary_map(boundary_map, image.shape), 1)
    return _cut(image, step, compactness, strength, costly)


def _cut(
    image: np.ndarray, step: int, compactness: float, strength: np.ndarray | None, costly: bool
) -> Superpixels:
    height, width, _ = image.shape
    step, weight, least = slic_settings(step, compactness, height * width)
    lab = planes.lab_planes(image)
    smoothed = planes.smooth_planes(lab, width)
    contours = np.zeros((1 if strength is None else 2, lab.shape[1]), np.uint8)
    planes.widen(planes.ridge_plane(smoothed, width), width, contours[0])
    if strength is not None:
        planes.widen(strength, width, contours[1])
    centres = slic.find_centres(smoothed, height, width, step, weight, ITERATIONS)
    cells = np.empty(height * width, np.int32)
    in_bands(slic.assign_rows, -(-height // step), lab, centres, width, step, weight, cells, least=20)
    labels = slic.connect(cells, lab, width, least).reshape(height, width)
    graph = build(labels, lab, contours)
    if costly:
        graph = with_costly_sums(graph, labels, image, np.dstack(tuple(_image_of(lab, image.shape, MARGIN))))
    return Superpixels(labels, graph)


def segment(
    image: np.ndarray, boundary_map: np.ndarray | None, merger: Merger, scale: float, working_pixels: float
) -> np.ndarray:
    """(H, W) int32 labels for an (H, W, 3) uint8 image, with a float32 map if the weights need one."""
    shape, factor = image.shape[:2], shrink_factor(image.shape, working_pixels)
    if factor > 1:
        small = np.empty((*(-(-length // factor) for length in image.shape[:2]), 3), np.uint8)
        in_bands(planes.shrink_rows, len(small), image, factor, small)
        image = small
    strength = None if boundary_map is None else strength_plane(boundary_map, factor)
    labels, graph = _cut(image, merger.step, merger.compactness, strength, merger.needs_costly_sums)
    in_bands(planes.paint_rows, len(labels), labels, merger.merge(graph, scale)[-1], labels, least=500)
    return enlarge_labels(labels, factor, shape)


def enlarge_labels(labels: np.ndarray, factor: int, shape: tuple[int, ...]) -> np.ndarray:
    """int32 labels at `shape`, which is about `factor` times their own, with the steps rounded off."""
    if factor == 1:
        return labels
    result = np.empty(shape, np.int32)
    in_bands(planes.enlarge_rows, len(result), labels, factor, result, least=250)
    return result
