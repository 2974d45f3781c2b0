"""BING (Cheng et al. 2014): shrunk to 8x8, an object's window looks like a ring of gradient."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..._core.jit import POSITIVE, kernel
from ..._core.storage import Stored

SIDES = (16, 32, 64, 128, 256, 512)
CELLS = 8
WINDOWS_PER_SIZE = 130


@dataclass(frozen=True, eq=False, repr=False)
class Bing(Stored):
    """An 8x8 template, and for each window size a slope and offset that turn its score into odds."""

    kind = "bing"
    template: np.ndarray
    calibration: np.ndarray
    """(6, 6, 2). A size whose slope is zero is not searched."""

    def windows(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, 4) int32 boxes, and (N,) each one's probability of holding an object, best first."""
        found, logits = [np.zeros((0, 4), np.int32)], [np.zeros(0, np.float32)]
        for size, gradient in gradient_grids(image, self.calibration[..., 0] != 0):
            boxes, scores = best_windows(window_scores(gradient, self.template), *image.shape[:2])
            found.append(boxes)
            logits.append(scores * self.calibration[size][0] + self.calibration[size][1])
        scores = np.concatenate(logits)
        order = np.argsort(-scores)
        return np.concatenate(found)[order], 1 / (1 + np.exp(-scores[order]))


def gradient_grids(
    image: np.ndarray, wanted: np.ndarray | None = None
) -> Iterator[tuple[tuple[int, int], np.ndarray]]:
    """For each window size (indices of SIDES): the gradient of the image, shrunk until that window is 8x8."""
    heights, widths = (
        [max(round(CELLS * length / side), CELLS) for side in SIDES if side < 2 * length]
        for length in image.shape[:2]
    )
    for row, height in enumerate(heights if widths else ()):
        # Each step about halves one axis, where bilinear resizing averages every pixel.
        grid = image = cv2.resize(image, (widths[0], height))
        for column, width in enumerate(widths):
            grid = cv2.resize(grid, (width, height)) if column else grid
            if wanted is None or wanted[row, column]:
                yield (row, column), normed_gradient(grid)


@kernel
def normed_gradient(image: np.ndarray) -> np.ndarray:
    """(H, W) float32 in [0, 1]: |gx| + |gy|, each in the colour channel where it is largest."""
    height, width, _ = image.shape
    result, rows = np.empty((height, width), np.float32), image.reshape(height, -1)
    across, down = np.empty(3 * width, np.int16), np.empty(3 * width, np.int16)
    for y in range(height):
        line, above, below = rows[y], rows[max(y - 1, 0)], rows[min(y + 1, height - 1)]
        gain = 2 if y == 0 or y == height - 1 else 1  # At the frame, a difference spans one pixel, not two.
        for at in range(3 * width):
            down[at] = gain * abs(np.int16(below[at]) - np.int16(above[at]))
        for at in range(3 * width - 6):
            across[at + 3] = abs(np.int16(line[at + 6]) - np.int16(line[at]))
        for at in range(3):
            across[at] = 2 * abs(np.int16(line[at + 3]) - np.int16(line[at]))
            across[-1 - at] = 2 * abs(np.int16(line[-1 - at]) - np.int16(line[-4 - at]))
        for x in range(width):
            gx = max(across[3 * x], across[3 * x + 1], across[3 * x + 2])
            gy = max(down[3 * x], down[3 * x + 1], down[3 * x + 2])
            result[y, x] = np.float32(min(gx + gy, 255)) * np.float32(1 / 255)
    return result


@kernel
def window_scores(gradient: np.ndarray, template: np.ndarray) -> np.ndarray:
    """(H - 7, W - 7): the template's dot product with the window whose top left corner is at each place."""
    height, width = gradient.shape
    flat, scores = gradient.ravel(), np.zeros((height - CELLS + 1) * width, np.float32)
    for down in range(CELLS):
        taps = template[down]
        for at in range(len(scores) - CELLS + 1):  # One long run over all rows vectorises best.
            total = scores[at]
            for across in range(CELLS):
                total += taps[across] * flat[((down * width) & POSITIVE) + at + across]
            scores[at] = total
    return scores.reshape(-1, width)[:, : width - CELLS + 1].copy()


@kernel
def best_windows(scores: np.ndarray, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The boxes and scores of one size's best windows, no two of them neighbours."""
    rows, columns = scores.shape
    flat = scores.ravel()
    # Sorting every window would cost more than scoring them, so a sample sets a bar first.
    sample = np.sort(flat[:: 1 + len(flat) // 200])
    bar = sample[max(len(sample) - 1 - 6 * WINDOWS_PER_SIZE * len(sample) // len(flat), 0)]
    places = np.flatnonzero(flat >= bar)
    boxes, kept = np.empty((WINDOWS_PER_SIZE, 4), np.int32), np.empty(WINDOWS_PER_SIZE, np.float32)
    taken, count = np.zeros((rows + 2, columns + 2), np.bool_), 0
    tall, wide = height / (rows + CELLS - 1), width / (columns + CELLS - 1)
    for place in places[np.argsort(-flat[places])]:
        y, x = divmod(place, columns)
        if count < WINDOWS_PER_SIZE and not taken[y + 1, x + 1]:
            taken[y : y + 3, x : x + 3] = True
            boxes[count, :2] = round(x * wide), round(y * tall)
            boxes[count, 2:] = round((x + CELLS) * wide), round((y + CELLS) * tall)
            kept[count] = flat[place]
            count += 1
    return boxes[:count], kept[:count]
