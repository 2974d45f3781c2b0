"""The region graph (HFS section 3.1). It holds only sums, so merging regions needs no pixels."""

from typing import NamedTuple

import numpy as np

from .jit import POSITIVE, kernel, shared
from .lab import MARGIN

AREA, COLOUR, REGION_COLUMNS = 0, 1, 4
LOW, HIGH, LENGTH, FIRST_MAP, SECOND_MAP, EDGE_COLUMNS = range(6)


class Graph(NamedTuple):
    regions: np.ndarray
    """(K, 4 or more) int64: area and the sums of L, a and b, then any sums for the costly features."""
    edges: np.ndarray
    """(E, 5) int64: the lower and the higher region, their boundary's length, and two maps' sums along it."""


@shared
def first_slot(low: int, high: int, slots: int) -> np.int64:
    """Where a pair of regions starts looking in a hash table of `slots`, a power of two."""
    return (np.int64(low) * 8 + ((np.int64(high) - np.int64(low)) * 2654435761 >> 15 & 7)) & (slots - 1)


@shared
def _edge(slots: np.ndarray, edges: np.ndarray, count: int, one: int, other: int) -> int:
    """The row of `edges` that joins two regions. If there is none, row `count` becomes it."""
    low, high = min(one, other), max(one, other)
    slot = first_slot(low, high, len(slots)) & POSITIVE
    while slots[slot] >= 0:
        row = slots[slot] & POSITIVE
        if (edges[row, LOW] == low) & (edges[row, HIGH] == high):
            return row
        slot = (slot + 1) & (len(slots) - 1) & POSITIVE
    slots[slot], edges[count, LOW], edges[count, HIGH] = count, low, high
    return count


@kernel
def _empty_edges(regions: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    slots = 16
    while slots < max(8 * regions, 2 * most):
        slots *= 2
    return np.full(slots, -1, np.int32), np.zeros((most, EDGE_COLUMNS), np.int64)


@kernel
def build(labels: np.ndarray, lab: np.ndarray, contours: np.ndarray) -> Graph:
    """The graph of (H, W) connected regions, from the Lab planes and one or two flat contour planes."""
    height, width = labels.shape
    pitch, regions = width + 2 * MARGIN, np.zeros((labels.max() + 1, REGION_COLUMNS), np.int64)
    slots, edges = _empty_edges(len(regions), 3 * len(regions))  # a planar graph has fewer than 3K edges
    count, places, running = 0, np.empty(width + 1, np.uint32), np.zeros((width + 1, 3), np.int64)
    for y in range(height):
        line, origin = labels[y], ((y + MARGIN) * pitch + MARGIN) & POSITIVE
        lightness = a = b = np.int64(0)
        for x in range(width):
            lightness, a, b = lightness + lab[0, origin + x], a + lab[1, origin + x], b + lab[2, origin + x]
            running[x + 1, 0], running[x + 1, 1], running[x + 1, 2] = lightness, a, b
        for down in range(2 if y + 1 < height else 1):
            others, found = (labels[y + 1] if down else line[1:]), 0
            for x in range(len(others)):  # no branch, since where labels change is unpredictable
                places[found & POSITIVE] = x
                found += line[x] != others[x]
            for x in places[:found]:
                row = _edge(slots, edges, count, line[x], others[x]) & POSITIVE
                count += row == count
                here = (y * pitch + x) & POSITIVE
                there = (here + (pitch if down else 1)) & POSITIVE
                edges[row, LENGTH] += 1
                edges[row, FIRST_MAP] += max(contours[0, here], contours[0, there])
                if len(contours) > 1:
                    edges[row, SECOND_MAP] += max(contours[1, here], contours[1, there])
            if not down:
                places[found], start = width - 1, 0
                for x in places[: found + 1]:
                    region = line[x] & POSITIVE
                    regions[region, AREA] += x + 1 - start
                    for plane in range(3):
                        regions[region, COLOUR + plane] += running[x + 1, plane] - running[start, plane]
                    start = x + 1
    return Graph(regions, edges[:count])


@kernel
def contract(graph: Graph, owners: np.ndarray) -> Graph:
    """The graph in which region i has become part of region `owners[i]`, numbered from 0."""
    regions = np.zeros((owners.max() + 1, graph.regions.shape[1]), np.int64)
    for region, owner in enumerate(owners):
        for column in range(regions.shape[1]):
            regions[owner, column] += graph.regions[region, column]
    slots, edges = _empty_edges(len(regions), len(graph.edges))
    count = 0
    for old in range(len(graph.edges)):
        one, other = owners[graph.edges[old, LOW]], owners[graph.edges[old, HIGH]]
        if one != other:
            row = _edge(slots, edges, count, one, other)
            count += row == count
            for column in range(LENGTH, EDGE_COLUMNS):
                edges[row, column] += graph.edges[old, column]
    return Graph(regions, edges[:count])


@kernel
def paint_rows(start: int, stop: int, labels: np.ndarray, owners: np.ndarray, result: np.ndarray) -> None:
    """Fill rows of `result` with the owners of `labels`."""
    for y in range(start, stop):
        source, target = labels[y], result[y]
        for x in range(len(target)):
            target[x] = owners[source[x] & POSITIVE]
