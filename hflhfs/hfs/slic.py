"""SLIC superpixels on the CPU, each one a connected piece (HFS section 3.2)."""

import numpy as np

from .._core.jit import POSITIVE, kernel, shared
from .._core.lab import MARGIN
from . import pixels
from .pixels import SMOOTH_MARGIN, foster_pixel, move_centre, read_pixel, root, seed_centre


@kernel
def find_centres(
    smoothed: np.ndarray, height: int, width: int, step: int, weight: float, iterations: int
) -> np.ndarray:
    """SLIC's k-means on every second pixel of every second row. Returns (cells with a rim, 5)."""
    rows, columns = -(-height // step), -(-width // step)
    stride = (columns + 2) & POSITIVE
    centres = np.empty(((rows + 2) * stride, 5), np.float32)
    for cell in range(len(centres)):
        seed_centre(centres[cell], smoothed, cell // stride - 1, cell % stride - 1, step, (height, width))
    most = ((step + 1) // 2) ** 2
    tiles, counts = np.empty((rows * columns, 5, most), np.float32), np.empty(rows * columns, np.int64)
    for cell in range(len(tiles)):
        top, left = cell // columns * step, cell % columns * step
        window = top + top % 2, min(top + step, height), left + left % 2, min(left + step, width)
        counts[cell] = _gather(smoothed, width, SMOOTH_MARGIN, window, 2, tiles[cell])
    sums, chosen = np.zeros((len(centres), 6), np.int64), np.empty(most, np.int32)
    for _ in range(iterations - 1):
        for row in range(rows):
            for column in range(columns):
                tile, count = tiles[row * columns + column], counts[row * columns + column]
                _choose(tile, count, centres, (row * stride + column, stride, weight), chosen)
                for index in range(count):
                    cell = chosen[index] & POSITIVE
                    for axis in range(5):
                        sums[cell, axis] += np.int32(tile[axis, index])
                    sums[cell, 5] += 1
        for cell in range(len(centres)):
            move_centre(centres[cell], sums[cell])
    return centres


@shared
def _gather(planes: np.ndarray, width: int, margin: int, window: tuple, every: int, tile: np.ndarray) -> int:
    """Copy a cell's pixels side by side, where the CPU can take eight at a time."""
    top, bottom, left, right = window
    count = 0
    for y in range(top, bottom, every):
        for x in range(left, right, every):
            pixel = read_pixel(planes, y, x, width, margin)
            tile[0, count], tile[1, count], tile[2, count], tile[3, count], tile[4, count] = pixel
            count += 1
    return count


@shared
def _choose(tile: np.ndarray, count: int, centres: np.ndarray, rule: tuple, chosen: np.ndarray) -> None:
    corner, stride, weight = rule
    for index in range(count):
        pixel = tile[0, index], tile[1, index], tile[2, index], tile[3, index], tile[4, index]
        chosen[index] = pixels.nearest_centre(pixel, centres, corner & POSITIVE, stride, np.float32(weight))


@kernel
def assign_rows(
    start: int, stop: int, lab: np.ndarray, centres: np.ndarray, grid: tuple, cells: np.ndarray
) -> None:
    """SLIC's last iteration, on every pixel of some rows of cells. A cell's pixels may lie in pieces."""
    width, step, weight = grid
    tile, chosen = np.empty((5, step * step), np.float32), np.empty(step * step, np.int32)
    height = len(cells) // width
    for top in range(start * step, stop * step, step):
        for left in range(0, width, step):
            bottom, right = min(top + step, height), min(left + step, width)
            count = _gather(lab, width, MARGIN, (top, bottom, left, right), 1, tile)
            corner, stride = pixels.neighbourhood(top, left, width, step)
            _choose(tile, count, centres, (corner, stride, weight), chosen)
            count = 0
            for y in range(top, bottom):
                for x in range(left, right):
                    cells[(y * width + x) & POSITIVE] = chosen[count]
                    count += 1


@kernel
def connect(cells: np.ndarray, lab: np.ndarray, width: int, least: int) -> np.ndarray:
    """Number the 4-connected pieces in reading order. One under `least` pixels joins an earlier neighbour."""
    width &= POSITIVE
    # Which pixels start a run, and which link two runs, is unpredictable: so these loops have no branches.
    runs, starts, count = np.empty(len(cells), np.int32), np.empty(len(cells) + 1, np.int32), 0
    for first in range(0, len(cells), width):
        line, numbers, previous = cells[first : first + width], runs[first : first + width], -1
        for x in range(width):
            starts[count & POSITIVE] = first + x
            count += line[x] != previous
            numbers[x], previous = count - 1, line[x]
    starts[count] = len(cells)
    links, linked = np.empty(2 * count + 1, np.int32), 0
    for start in starts[:count]:
        here = start & POSITIVE
        above, below = max(here - width, 0), min(here + width, len(cells) - 1)
        links[linked & POSITIVE] = above
        linked += (here >= width) & (cells[above] == cells[here])
        links[linked & POSITIVE] = here
        inside_a_run = starts[runs[below] & POSITIVE] != below
        linked += (here + width < len(cells)) & (cells[below] == cells[here]) & inside_a_run

    parent = np.arange(count).astype(np.uint32)
    for upper in links[:linked]:
        one, other = root(parent, runs[upper]), root(parent, runs[upper + width])
        parent[max(one, other)] = min(one, other)
    area = np.zeros(count, np.int32)
    for run in range(count):
        parent[run] = parent[parent[run]]
        area[parent[run]] += starts[run + 1] - starts[run]
    number, regions = np.empty(count, np.int32), 0
    for first_run in np.flatnonzero(area):
        if area[first_run] >= least or first_run == 0:
            number[first_run] = regions
            regions += 1
        else:
            number[first_run] = number[parent[runs[foster_pixel(lab, starts[first_run], width)]]]
    for run in range(count):
        number[run] = number[parent[run]]
    for pixel in range(len(runs)):
        runs[pixel] = number[runs[pixel] & POSITIVE]
    return runs
