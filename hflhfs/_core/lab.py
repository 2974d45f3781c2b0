"""8-bit Lab in whole numbers, the same on the CPU and the GPU, as flat planes with a margin."""

import numpy as np

from .jit import kernel, shared

MARGIN = 5
"""Repeated pixels around the Lab planes: HFS takes 2 to smooth, and 1 each for gradient, ridge and disc."""

_levels, _light = np.arange(256) / 255, np.arange(4096) / 4095
_linear = np.where(_levels > 0.04045, ((_levels + 0.055) / 1.055) ** 2.4, _levels / 12.92)
_roots = np.where(_light > 0.008856, np.cbrt(_light), 7.787 * _light + 16 / 116)
_WHITE_SHARES = (0.433953, 0.376219, 0.189828), (0.212671, 0.715160, 0.072169), (0.017758, 0.109477, 0.872765)
_shares = np.rint(np.multiply.outer(_WHITE_SHARES, _linear) * 4095 * 256).astype(np.int64)
LIGHT = ((_shares + 43) << np.array([0, 21, 42])[:, None, None]).sum(0).ravel()
"""What each level of red, green and blue adds to X, Y and Z, packed so that one addition serves all three."""

ROOTS = np.rint(_roots * 32768).astype(np.uint16)


@shared
def to_lab(red: int, green: int, blue: int, light: np.ndarray, roots: np.ndarray) -> tuple:
    """One sRGB colour in 8-bit Lab, in OpenCV's units: L times 2.55, a and b plus 128."""
    packed = light[red] + light[256 + np.int64(green)] + light[512 + np.int64(blue)]
    x, y = np.int64(roots[packed >> 8 & 4095]), np.int64(roots[packed >> 29 & 4095])
    z = np.int64(roots[packed >> 50 & 4095])
    return (1183 * y - 5282000) >> 17, (500 * (x - y) + 4210688) >> 15, (200 * (y - z) + 4210688) >> 15


@kernel
def lab_planes(image: np.ndarray) -> np.ndarray:
    """(3, flat) uint8 Lab planes with their margin."""
    height, width, _ = image.shape
    lab = np.empty((3, height + 2 * MARGIN, width + 2 * MARGIN), np.uint8)
    for y in range(height):
        row, lightness, a, b = image[y], lab[0, y + MARGIN], lab[1, y + MARGIN], lab[2, y + MARGIN]
        for x in range(width):
            colour = to_lab(row[x, 0], row[x, 1], row[x, 2], LIGHT, ROOTS)
            lightness[x + MARGIN], a[x + MARGIN], b[x + MARGIN] = colour
        for line in (lightness, a, b):
            line[:MARGIN], line[-MARGIN:] = line[MARGIN], line[-MARGIN - 1]
    for plane in lab:
        for y in range(MARGIN):
            for x in range(plane.shape[1]):
                plane[y, x], plane[-1 - y, x] = plane[MARGIN, x], plane[-MARGIN - 1, x]
    return lab.reshape(3, -1)
