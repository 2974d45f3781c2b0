"""What a label file is, decided from its content: lines, a map of strengths, or regions."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from .._core.decoding import Decoded, decode
from .._core.thinning import label_boundaries
from ..datasets import VOID

_VOC_VOID = 224 | 224 << 8 | 192 << 16  # the void band's colour, once a VOC mask is saved as RGB
_CLEAR = -1


class Drawing(NamedTuple):
    kind: str
    """What the file was taken for, in words."""
    values: np.ndarray
    """(H, W): labels; or for lines, bool or strengths in [0, 1]."""
    is_lines: bool


def read_drawing(path: Path, soft: bool = False) -> Drawing:
    """Read a label file. With `soft` it is a prediction, whose lines keep their strengths."""
    picture = decode(path)
    codes = _codes(picture)
    tones, numbers, areas = _numbered(codes)
    # A tone is solid if it fills areas, as a label does. A blurred rim's and a soft map's tones do not.
    solid = np.bincount(numbers[~label_boundaries(numbers)], minlength=len(tones)) >= areas / 4
    is_deep = picture.values.itemsize > 1
    counting = is_deep and picture.values.dtype.kind != "f" and tones[-1] < min(2 * len(tones), 50_000)
    if not picture.lossy and (len(tones) <= 8 or solid.mean() >= 0.5 or counting):
        ground = numbers == areas.argmax()
        if len(tones) == 1:
            return Drawing("blank", np.zeros(codes.shape, float if soft else np.uint8), True)
        has_void = _has_void(tones) and not (soft and _is_grey(picture))
        if not has_void and _is_lines(np.where(ground, 0, numbers + 1)):
            # Lines of one colour, or stored as 0 and 1, are simply there. Grey ones have a strength.
            graded = soft and (tones[-1] > 1 or tones[0] == _CLEAR) and _is_grey(picture)
            return Drawing("lines", _ink(picture) if graded else ~ground * 1.0 if soft else ~ground, True)
        return _regions(codes, tones)
    ink = _ink(picture)
    if soft:
        return Drawing("strengths of boundaries", ink, True)
    drawn = ink > (0.5 if picture.lossy else 0.1) * ink.max()
    if _is_lines(drawn):
        return Drawing("lines", drawn, True)
    if picture.lossy and np.mean((ink > 0.2 * ink.max()) & (ink < 0.8 * ink.max())) < 0.05 * drawn.mean():
        return Drawing("masks", drawn.astype(np.int32), False)
    if not picture.lossy and areas[~solid].sum() < 0.25 * codes.size:
        return Drawing("label maps with blurred rims", filled(codes, ~solid[numbers]), False)
    if picture.indices is not None or is_deep:
        return _regions(codes, tones)
    raise ValueError(
        f"{path.name} is neither a line drawing nor a label map: its tones blend, as a photo's do. "
        "Save labels as PNG, with one flat colour for each region, or as lines on a plain ground."
    )


def filled(labels: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """(H, W) labels in which each pixel of the bool `gaps` has taken its nearest other pixel's."""
    from scipy.ndimage import distance_transform_edt

    return labels[tuple(distance_transform_edt(gaps, return_distances=False, return_indices=True))]


def _regions(codes: np.ndarray, tones: np.ndarray) -> Drawing:
    for void in (each for each in (_VOC_VOID, VOID, 0) if each in tones):
        if (void and _has_void(tones)) or _parts_the_rest(codes == void, codes, len(tones)):
            return Drawing("label maps with a void band", filled(codes, codes == void), False)
    return Drawing("label maps", codes, False)


def _has_void(tones: np.ndarray) -> bool:
    """Whether a tone is VOC's void: its colour, or its number far beyond those of the classes."""
    return len(tones) > 2 and (_VOC_VOID in tones or (tones[-1] == VOID and tones[-2] <= 100))


def _parts_the_rest(band: np.ndarray, codes: np.ndarray, count: int) -> bool:
    """Whether other labels meet only across the `band`, and never directly, as in a watershed's result."""
    direct = np.count_nonzero((codes[1:] != codes[:-1]) & ~band[1:] & ~band[:-1])
    return count > 2 and bool(direct < 0.1 * np.count_nonzero(band[1:] != band[:-1])) and _is_lines(band)


def _is_lines(marks: np.ndarray) -> bool:
    """Whether the pieces that are not zero are long and narrow, as opposed to areas of any size."""
    area = np.count_nonzero(marks)
    sides = np.count_nonzero(marks[1:] != marks[:-1]) + np.count_nonzero(marks[:, 1:] != marks[:, :-1])
    width, pen = 2 * int(area) / (int(sides) or 1), max(6, 0.012 * np.hypot(*marks.shape))
    if area > 0.5 * marks.size or width > 1.5 * pen:
        return False
    if width <= 1.2:
        return True
    from skimage.measure import label

    blot = np.ones((int(2 * pen),) * 2, np.uint8)  # A figure with thin limbs still has a body that holds one.
    if cv2.morphologyEx((marks != 0).view(np.uint8), cv2.MORPH_OPEN, blot).sum() > area / 5:
        return False
    length = sides / 2 / label(marks, return_num=True)[1]
    return length >= width * (8 if width <= pen else 40)


def _is_grey(picture: Decoded) -> bool:
    return picture.values.shape[2] < 3 or not np.ptp(picture.values[..., :3], axis=2).any()


def _codes(picture: Decoded) -> np.ndarray:
    """(H, W): a number for each index, value or colour, and one for all that is clear."""
    values = picture.values
    colours = values[..., : 1 if values.shape[2] < 3 else 3]
    if picture.indices is not None:
        codes: np.ndarray = picture.indices.astype(np.int32)
    elif _is_grey(picture):
        codes = colours[..., 0].astype(np.int32 if colours.itemsize <= 2 else np.float64)
    else:
        codes = colours @ (256**colours.itemsize) ** np.arange(3)
    if codes.dtype.kind == "f":
        codes = np.unique(codes, return_inverse=True)[1] if (codes % 1).any() else codes.astype(np.int64)
    return np.where(values[..., -1] > 0, codes, _CLEAR) if values.shape[2] in (2, 4) else codes


def _numbered(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `np.unique` with its inverse and counts, which would take seconds to sort a large picture."""
    if np.ptp(codes) >= 2**24 + 2:
        return np.unique(codes, return_inverse=True, return_counts=True)
    areas = np.bincount((shifted := codes - codes.min()).ravel())
    tones = np.flatnonzero(areas)
    return tones + codes.min(), np.cumsum(areas > 0, dtype=np.int32)[shifted] - 1, areas[tones]


def _ink(picture: Decoded) -> np.ndarray:
    """(H, W) in [0, 1]: how far each pixel is from the ground, be that black, white or clear."""
    values = picture.values
    full = picture.white or (np.iinfo(values.dtype).max if values.dtype.kind in "ui" else 1)
    if values.itemsize > 2:
        full = next(top for top in (1, 255, 65535, np.inf) if top >= values.max())
    if values.shape[2] in (2, 4) and np.median(values[::4, ::4, -1]) < full / 2:
        shown = values[..., :-1].max(2) / full * (alpha := values[..., -1] / full)
        return shown if np.ptp(shown[alpha == alpha.max()]) > 0.25 else alpha  # Tones may hold the strengths.
    colours = values[..., : 1 if values.shape[2] < 3 else 3]
    # The benchmark divides in double precision, which decides the values that sit on a threshold.
    return 1 - colours.min(2) / full if np.median(colours[::4, ::4]) > full / 2 else colours.max(2) / full
