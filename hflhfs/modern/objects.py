"""Plain outlines that the networks miss: they take a crowd for texture, and a thin picture for its frame."""

import cv2
import numpy as np

from .._core.jit import kernel

SMOOTH = 14  # The most that a ground varies, in 8-bit levels, within three pixels.
SHADING = 30  # The most that it varies over the whole picture, as a standard deviation.
CONTRAST = 40  # The least that an object differs from its ground.
LEAST_PIXELS = 9
# As shares of the picture: the least piece of ground, all of them together, and the largest object.
LEAST_GROUND, ALL_GROUND, LARGEST = 0.003, 0.25, 0.02
OBJECTS_SHARE = 0.5  # of all that stands out. With less, they are more likely the details of larger things.
_NEAR = np.ones((3, 3), np.uint8)


def plain_zones(image: np.ndarray) -> np.ndarray | None:
    """(H, W) bool, whose outlines are beyond doubt, for an (H, W, 3) uint8 image. None for most photos."""
    if (objects := _objects(image)) is not None:
        return objects
    sample = image[:: len(image) // 32 + 1, :: image.shape[1] // 32 + 1].reshape(-1, 3).astype(np.float32)
    channel = np.ptp(sample, axis=0).argmax()
    span, middle = np.ptp(tones := sample[:, channel]), (tones.min() + tones.max()) / 2
    if span < 2 * CONTRAST or np.mean(abs(tones - middle) < 0.4 * span) > 0.02:
        return None
    bright = image[..., channel] > middle  # It is a picture in two tones. Specks and dither are no objects.
    for _ in range(2):
        pieces, sizes = _pieces(bright.view(np.uint8), 4)
        bright = ~(sizes >= min(4 * LEAST_PIXELS, bright.size / 4)).take(pieces)
    return bright


def _objects(image: np.ndarray) -> np.ndarray | None:
    """The objects of an image that is mostly small, separate ones on a smooth ground."""
    area = image[..., 0].size
    variation = cv2.morphologyEx(cv2.blur(image, (2, 2)), cv2.MORPH_GRADIENT, _NEAR)
    smooth = cv2.inRange(variation, (0, 0, 0), (SMOOTH,) * 3)
    if cv2.countNonZero(smooth) < ALL_GROUND * area:
        return None
    pieces, sizes = _pieces(smooth, 4)
    is_ground = sizes >= max(LEAST_GROUND * area, 50)
    if not ALL_GROUND * area <= sizes[is_ground].sum() < area:
        return None
    rough = (~is_ground).astype(np.uint8).take(pieces)
    if cv2.meanStdDev(image, mask=1 - rough)[1].max() > SHADING:  # A soft photo is smooth, but not plain.
        return None
    # Nearly every other photo ends here, as what is not ground hangs together in it.
    sizes = _pieces(rough, 8)[1]
    if sizes[sizes < LARGEST * area + 100].sum() < 0.3 * sizes.sum():
        return None
    _, nearest = cv2.distanceTransformWithLabels(rough, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    difference = cv2.absdiff(image, image[rough == 0].take(nearest - 1, 0))
    difference = np.maximum(np.maximum(difference[..., 0], difference[..., 1]), difference[..., 2])
    # A blurred outline lies halfway between the ground and the object.
    peak = cv2.dilate(difference, _NEAR, iterations=2)
    standing_out = (difference > CONTRAST / 2) & (difference > peak // 3)
    outlines = cv2.findContours(standing_out.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    solid = cv2.drawContours(np.zeros_like(rough), outlines, -1, 1, cv2.FILLED) & rough
    solid = cv2.morphologyEx(solid, cv2.MORPH_OPEN, _NEAR)  # The edge between two grounds is no object.
    objects, sizes = _pieces(solid, 4)
    contrast = np.bincount(objects.ravel(), difference.ravel()) / sizes.clip(1)
    is_object = (sizes >= LEAST_PIXELS) & (sizes < LARGEST * area + 100) & (contrast >= CONTRAST)
    return is_object.take(objects) if sizes[is_object].sum() > OBJECTS_SHARE * sizes.sum() else None


def _pieces(mask: np.ndarray, connectivity: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's connected piece, and each piece's area. What is not set is piece 0, of no area."""
    count, labels = cv2.connectedComponents(mask, connectivity=connectivity)
    return labels, _areas(labels.ravel(), count)


@kernel
def _areas(labels: np.ndarray, count: int) -> np.ndarray:
    """Several times as fast as `np.bincount`, which waits on itself along a run of one label."""
    areas, start = np.zeros(count, np.int64), 0
    for at in range(1, len(labels) + 1):
        if at == len(labels) or labels[at] != labels[at - 1]:
            areas[labels[at - 1]] += at - start
            start = at
    areas[0] = 0
    return areas
