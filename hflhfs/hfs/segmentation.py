"""HFS from pixels to labels, on the CPU."""

from typing import NamedTuple

import numpy as np

from .._core.blocks import block_means
from .._core.checks import check_count, check_range
from .._core.graph import Graph, build
from .._core.jit import POSITIVE, kernel
from .._core.lab import MARGIN, lab_planes
from .._core.threads import in_bands
from .._core.working import WorkingImage
from ..images import ImageLike, as_rgb
from . import pixels, slic
from .features import with_costly_sums

ITERATIONS = 5
COMPACTNESS = 24.0
"""The authors use about 8, which in textured areas leaves ragged superpixels in many pieces."""


class Superpixels(NamedTuple):
    labels: np.ndarray
    """(H, W) int32, numbered in reading order, each one 4-connected."""
    graph: Graph


def slic_settings(step: int, compactness: float, shape: tuple[int, ...]) -> tuple[int, np.float32, int]:
    """SLIC's step, its weight of position against colour, and the least area of a superpixel."""
    check_count("step", step)
    check_range("step", step, 2, 128, "The paper uses 8.")
    check_range("compactness", compactness, 0.1, 100, "Try 24.")
    step = min(step, max(min(shape) // 4, 1))  # A thin picture still gets several rows of cells.
    least = min(max(step * step // 8, 4), step * step)
    if shape[0] * shape[1] >= least << 22:  # EGB sorts two region numbers and a distance in one 64-bit key
        raise ValueError(f"At step {step} HFS takes under {least << 22:,} pixels. Lower working_pixels.")
    return int(step), np.float32((compactness / step) ** 2), least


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
    framed = flat.reshape(-1, shape[0] + 2 * MARGIN, shape[1] + 2 * MARGIN)
    return np.dstack(tuple(framed[:, margin : margin + shape[0], margin : margin + shape[1]]))


def lab_image(image: ImageLike) -> np.ndarray:
    """(H, W, 3) uint8 Lab in OpenCV's units: L times 2.55, a and b plus 128."""
    image = as_rgb(image)
    return _image_of(lab_planes(image), image.shape, MARGIN)


def gradient_image(image: ImageLike) -> np.ndarray:
    """(H, W) uint8: the colour gradient after non-maximum suppression, which the feature dg averages."""
    image = as_rgb(image)
    smoothed = _smoothed(lab_planes(image), image.shape[1])
    return _image_of(_ridges(smoothed, image.shape[1]), image.shape, 1)[..., 0]


def superpixels(
    image: ImageLike,
    step: int = 8,
    compactness: float = COMPACTNESS,
    *,
    boundary_map: np.ndarray | None = None,
    costly: bool = False,
) -> Superpixels:
    """(H, W) superpixels about `step` pixels across, and their graph. More `compactness` squares them.

    `boundary_map` (H, W) in [0, 1] supplies the feature dh, and `costly` the histograms and variances.
    """
    return cut(WorkingImage(image, lines=boundary_map, as_is=True), step, compactness, costly)


def cut(working: WorkingImage, step: int, compactness: float, costly: bool) -> Superpixels:
    """`superpixels` for a photo that is shrunk by its whole factor."""
    image, lines = block_means(working.photo, factor := working.whole_factor()), working.boundary_map
    height, width, _ = image.shape
    step, weight, least = slic_settings(step, compactness, (height, width))
    lab = lab_planes(image)
    smoothed = _smoothed(lab, width)
    contours = np.zeros((1 if lines is None else 2, lab.shape[1]), np.uint8)
    _widen(_ridges(smoothed, width), width, contours[0])
    if lines is not None:
        _widen(strength_plane(lines, factor), width, contours[1])
    centres = slic.find_centres(smoothed, height, width, step, weight, ITERATIONS)
    cells = np.empty(height * width, np.int32)
    in_bands(slic.assign_rows, -(-height // step), lab, centres, (width, step, weight), cells, least=20)
    labels = slic.connect(cells, lab, width, least).reshape(height, width)
    graph = build(labels, lab, contours)
    if costly:
        graph = with_costly_sums(graph, labels, image, _image_of(lab, image.shape, MARGIN))
    return Superpixels(labels, graph)


@kernel
def _smoothed(lab: np.ndarray, width: int) -> np.ndarray:
    pitch, size = (width + 2 * MARGIN) & POSITIVE, lab.shape[1]
    across, smoothed = np.zeros(size, np.uint8), np.zeros_like(lab)
    for plane in range(3):
        source, target = lab[plane], smoothed[plane]
        for at in range(size - 4):
            across[at] = pixels.smooth(source, at, 1)
        for at in range(size - 4 * pitch):
            target[at] = pixels.smooth(across, at, pitch)
    return smoothed


@kernel
def _ridges(smoothed: np.ndarray, width: int) -> np.ndarray:
    """The suppressed gradient, flat, with a margin of one."""
    pitch, length = (width + 2 * MARGIN) & POSITIVE, smoothed.shape[1]
    size, direction = np.zeros(length, np.uint8), np.zeros(length, np.uint8)
    ridges = np.zeros(length, np.uint8)
    for at in range(length - 2 * pitch - 2):
        size[at], direction[at] = pixels.gradient(smoothed, at, pitch)
    for at in range(length - 2 * pitch - 2):
        ridges[at] = pixels.ridge(size, direction, at, pitch)
    return ridges


@kernel
def _widen(ridges: np.ndarray, width: int, contour: np.ndarray) -> None:
    """Fill `contour` with the disc maxima of a flat plane that has a margin of one."""
    pitch = (width + 2 * MARGIN) & POSITIVE
    for at in range(len(ridges) - 2 * pitch - 2):
        contour[at] = pixels.disc_maximum(ridges, at, pitch)
