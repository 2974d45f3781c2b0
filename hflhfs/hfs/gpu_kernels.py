"""HFS's CUDA kernels. Each array has a leading axis of images, and each image a row of blocks.

Sums are of integers, so the order in which threads arrive never shows in the result.
"""

from typing import Any

import numpy as np
from numba import cuda

from .._core import blocks, graph
from .._core.jit import gpu_kernel
from .._core.lab import MARGIN, to_lab
from . import pixels
from .pixels import SMOOTH_MARGIN, foster_pixel

type Array = Any
CHUNK = 256
"""Regions are numbered by counting the earlier ones: whole chunks of pixels first, then single pixels."""


@gpu_kernel
def convert(
    images: Array, factor: int, height: int, width: int, light: Array, roots: Array, lab: Array
) -> None:
    n, pitch = cuda.blockIdx.y, width + 2 * MARGIN
    for at in range(cuda.grid(1), lab.shape[2], cuda.gridsize(1)):
        y, x = min(max(at // pitch - MARGIN, 0), height - 1), min(max(at % pitch - MARGIN, 0), width - 1)
        red = blocks.block_mean(images[n], y, x, 0, factor, 1)
        green = blocks.block_mean(images[n], y, x, 1, factor, 1)
        blue = blocks.block_mean(images[n], y, x, 2, factor, 1)
        lab[n, 0, at], lab[n, 1, at], lab[n, 2, at] = to_lab(red, green, blue, light, roots)


@gpu_kernel
def smooth(source: Array, step: int, target: Array) -> None:
    n = cuda.blockIdx.y
    for at in range(cuda.grid(1), source.shape[2] - 4 * step, cuda.gridsize(1)):
        for plane in range(3):
            target[n, plane, at] = pixels.smooth(source[n, plane], at, step)


@gpu_kernel
def differentiate(smoothed: Array, pitch: int, gradients: Array) -> None:
    n = cuda.blockIdx.y
    for at in range(cuda.grid(1), smoothed.shape[2] - 2 * pitch - 2, cuda.gridsize(1)):
        gradients[n, 0, at], gradients[n, 1, at] = pixels.gradient(smoothed[n], at, pitch)


@gpu_kernel
def suppress(gradients: Array, pitch: int, ridges: Array) -> None:
    n = cuda.blockIdx.y
    for at in range(cuda.grid(1), gradients.shape[2] - 2 * pitch - 2, cuda.gridsize(1)):
        ridges[n, 0, at] = pixels.ridge(gradients[n, 0], gradients[n, 1], at, pitch)


@gpu_kernel
def widen(ridges: Array, pitch: int, contours: Array) -> None:
    n = cuda.blockIdx.y
    for at in range(cuda.grid(1), ridges.shape[2] - 2 * pitch - 2, cuda.gridsize(1)):
        for plane in range(ridges.shape[1]):
            contours[n, plane, at] = pixels.disc_maximum(ridges[n, plane], at, pitch)


@gpu_kernel
def seed(smoothed: Array, height: int, width: int, step: int, centres: Array) -> None:
    n, stride = cuda.blockIdx.y, (width + step - 1) // step + 2
    for cell in range(cuda.grid(1), centres.shape[1], cuda.gridsize(1)):
        row, column = cell // stride - 1, cell % stride - 1
        pixels.seed_centre(centres[n, cell], smoothed[n], row, column, step, (height, width))


@gpu_kernel
def gather(
    smoothed: Array, height: int, width: int, step: int, weight: float, centres: Array, sums: Array
) -> None:
    n, across = cuda.blockIdx.y, (width + 1) // 2
    for index in range(cuda.grid(1), (height + 1) // 2 * across, cuda.gridsize(1)):
        y, x = index // across * 2, index % across * 2
        pixel = pixels.read_pixel(smoothed[n], y, x, width, SMOOTH_MARGIN)
        corner, stride = pixels.neighbourhood(y, x, width, step)
        cell = pixels.nearest_centre(pixel, centres[n], corner, stride, weight)
        for axis in range(5):
            cuda.atomic.add(sums, (n, cell, axis), np.int64(pixel[axis]))
        cuda.atomic.add(sums, (n, cell, 5), 1)


@gpu_kernel
def move(sums: Array, centres: Array) -> None:
    n = cuda.blockIdx.y
    for cell in range(cuda.grid(1), centres.shape[1], cuda.gridsize(1)):
        pixels.move_centre(centres[n, cell], sums[n, cell])


@gpu_kernel
def assign(
    lab: Array, width: int, step: int, weight: float, centres: Array, cells: Array, parent: Array
) -> None:
    n = cuda.blockIdx.y
    for at in range(cuda.grid(1), cells.shape[1], cuda.gridsize(1)):
        pixel = pixels.read_pixel(lab[n], at // width, at % width, width, MARGIN)
        corner, stride = pixels.neighbourhood(at // width, at % width, width, step)
        cells[n, at], parent[n, at] = pixels.nearest_centre(pixel, centres[n], corner, stride, weight), at


@gpu_kernel
def link(cells: Array, width: int, parent: Array) -> None:
    """Lock-free union-find (Komura 2015). A piece's root ends up as its first pixel."""
    n = cuda.blockIdx.y
    for at in range(cuda.grid(1), cells.shape[1], cuda.gridsize(1)):
        for other in (at - 1 if at % width else -1, at - width):
            one = at
            if other < 0 or cells[n, other] != cells[n, at]:
                continue
            while one != other:
                one, other = pixels.root(parent[n], one), pixels.root(parent[n], other)
                high, other = max(one, other), min(one, other)
                # If another thread gave `high` a parent first, that parent still has to be joined.
                one = cuda.atomic.min(parent, (n, high), other)
                if one == high:
                    break


@gpu_kernel
def measure(parent: Array, least: int, areas: Array, chunks: Array) -> None:
    """Each piece's area, and for each chunk the number of pieces that start in it and are large enough."""
    n = cuda.blockIdx.y
    for at in range(cuda.grid(1), parent.shape[1], cuda.gridsize(1)):
        first = pixels.root(parent[n], at)
        parent[n, at] = first
        if cuda.atomic.add(areas, (n, first), 1) == (least - 1 if first else 0):
            cuda.atomic.add(chunks, (n, first // CHUNK), 1)


@gpu_kernel
def number(areas: Array, least: int, chunks: Array, numbers: Array, counts: Array) -> None:
    n = cuda.blockIdx.y
    for at in range(cuda.grid(1), areas.shape[1], cuda.gridsize(1)):
        earlier = -1
        if at == 0 or areas[n, at] >= least:
            earlier = 0
            for chunk in range(at // CHUNK):
                earlier += chunks[n, chunk]
            for other in range(at - at % CHUNK, at):
                earlier += 1 if (other == 0) | (areas[n, other] >= least) else 0
            cuda.atomic.add(counts, (n, 0), 1)
        numbers[n, at] = earlier


@gpu_kernel
def label(parent: Array, numbers: Array, lab: Array, width: int, labels: Array, regions: Array) -> None:
    n = cuda.blockIdx.y
    for at in range(cuda.grid(1), labels.shape[1], cuda.gridsize(1)):
        first = np.int64(parent[n, at])
        while numbers[n, first] < 0:
            first = np.int64(parent[n, foster_pixel(lab[n], first, width)])
        labels[n, at] = region = numbers[n, first]
        pixel = pixels.read_pixel(lab[n], at // width, at % width, width, MARGIN)
        cuda.atomic.add(regions, (n, region, graph.AREA), 1)
        for plane in range(3):
            cuda.atomic.add(regions, (n, region, graph.COLOUR + plane), np.int64(pixel[plane]))


@gpu_kernel
def find_edges(labels: Array, width: int, contours: Array, keys: Array, totals: Array) -> None:
    """Sum each boundary in a hash table, whose empty slots hold the key 0."""
    n, pitch, slots = cuda.blockIdx.y, width + 2 * MARGIN, keys.shape[1]
    for at in range(cuda.grid(1), labels.shape[1], cuda.gridsize(1)):
        here = at // width * pitch + at % width
        for down in range(2):
            other, there = (at + width, here + pitch) if down else (at + 1, here + 1)
            inside = other < labels.shape[1] if down else other % width > 0
            if not inside or labels[n, other] == labels[n, at]:
                continue
            low, high = min(labels[n, at], labels[n, other]), max(labels[n, at], labels[n, other])
            key, slot = np.int64(low) << 32 | np.int64(high), graph.first_slot(low, high, slots)
            found = cuda.atomic.cas(keys, (n, slot), 0, key)
            while found != 0 and found != key:
                slot = (slot + 1) % slots
                found = cuda.atomic.cas(keys, (n, slot), 0, key)
            cuda.atomic.add(totals, (n, slot, 0), 1)
            for plane in range(contours.shape[1]):
                strength = max(contours[n, plane, here], contours[n, plane, there])
                cuda.atomic.add(totals, (n, slot, 1 + plane), np.int32(strength))


@gpu_kernel
def list_edges(keys: Array, totals: Array, counts: Array, edges: Array) -> None:
    n = cuda.blockIdx.y
    for slot in range(cuda.grid(1), keys.shape[1], cuda.gridsize(1)):
        if keys[n, slot]:
            row = cuda.atomic.add(counts, (n, 1), 1)
            edges[n, row, 0], edges[n, row, 1] = keys[n, slot] >> 32, keys[n, slot] & 0xFFFFFFFF
            for column in range(3):
                edges[n, row, graph.LENGTH + column] = totals[n, slot, column]


@gpu_kernel
def paint(labels: Array, width: int, factor: int, owners: Array, result: Array) -> None:
    n = cuda.blockIdx.y
    for at in range(cuda.grid(1), result.shape[1] * result.shape[2], cuda.gridsize(1)):
        y, x = at // result.shape[2], at % result.shape[2]
        above, below, down = blocks.between(y, factor, labels.shape[1] // width)
        left, right, across = blocks.between(x, factor, width)
        upper = owners[n, labels[n, above * width + left]], owners[n, labels[n, above * width + right]]
        lower = owners[n, labels[n, below * width + left]], owners[n, labels[n, below * width + right]]
        result[n, y, x] = blocks.vote((upper[0], upper[1], lower[0], lower[1]), down, across, 2 * factor)
