"""From a boundary map to a tree of regions: a watershed, then greedy merging."""

import heapq
from typing import Any

import numpy as np

from .._core.graph import AREA, FIRST_MAP, HIGH, LENGTH, LOW, SECOND_MAP, Graph
from .._core.jit import POSITIVE, kernel

USUAL_CONTRAST = 60
"""The distance in 8-bit Lab between two regions' means at which colour leaves their border as it is."""


@kernel
def watershed(heights: np.ndarray) -> np.ndarray:
    """(H, W) int32 basins of a height map, each 4-connected. A pixel drains to its lowest neighbour."""
    rows, columns = heights.shape
    flat, drain = heights.ravel(), np.empty(heights.size, np.int32)
    for y in range(rows):
        up, down = columns * (y > 0), columns * (y + 1 < rows)
        for x in range(columns):
            here = y * columns + x
            # On level ground the earliest pixel wins, so no drain runs in a circle.
            lowest, least = here - up, flat[(here - up) & POSITIVE]
            for other in (here - (x > 0), here, here + (x + 1 < columns), here + down):
                height = flat[other & POSITIVE]
                lowest, least = (other if height < least else lowest), min(height, least)
            drain[here & POSITIVE] = lowest
    basins = 0
    for start in range(len(drain)):  # A pixel whose basin is known holds its number, inverted.
        end = start
        while drain[end & POSITIVE] >= 0 and drain[end & POSITIVE] != end:
            end = drain[end & POSITIVE]
        if drain[end & POSITIVE] >= 0:
            drain[end & POSITIVE] = ~basins
            basins += 1
        step = start
        while step != end:
            following = drain[step & POSITIVE]
            drain[step & POSITIVE], step = drain[end & POSITIVE], following
    return ~drain.reshape(rows, columns)


@kernel
def merge_greedily(graph: Graph, rule: Any) -> tuple[np.ndarray, np.ndarray]:
    """Join the pair of regions with the weakest boundary, measure again, and repeat until one is left.

    Returns the (K - 1, 2) region that goes and the one that takes it in, and the (K - 1,) rising heights.
    """
    place_share, large, power, speck, colour, _ = rule
    count, edges, pixels = len(graph.regions), graph.edges.copy(), graph.regions[:, AREA].sum()
    sums = graph.regions / pixels
    share = sums[:, AREA]

    def strength(edge: int) -> float:
        one, other = edges[edge, LOW], edges[edge, HIGH]
        smaller = min(share[one], share[other])
        total = place_share * edges[edge, FIRST_MAP] + (1 - place_share) * edges[edge, SECOND_MAP]
        mean = total / (255 * edges[edge, LENGTH])
        if colour:
            squares = 0.0
            for plane, weight in ((1, 1), (2, 4), (3, 4)):
                squares += weight * (sums[one, plane] / share[one] - sums[other, plane] / share[other]) ** 2
            gain = ((squares**0.5 + 5) / USUAL_CONTRAST) ** colour
            mean = mean * gain / (1 - mean + mean * gain)
        return mean * min(smaller / large, 1.0) ** power * min(smaller / speck, 1.0)

    # Each region's edges form a linked list of edge ends, and `between` finds the edge of a pair.
    first, following = np.full(count, -1), np.empty(2 * len(edges), np.int64)
    degree, alive = np.zeros(count, np.int64), np.ones(len(edges), np.bool_)
    between = {}
    for end in range(2 * len(edges)):
        region = edges[end // 2, end % 2]
        following[end], first[region] = first[region], end
        degree[region] += 1
    for edge in range(len(edges)):
        between[edges[edge, LOW] * count + edges[edge, HIGH]] = edge
    queue = [(strength(edge), edge) for edge in range(len(edges))]
    heapq.heapify(queue)

    pairs, heights, done, height = np.empty((count - 1, 2), np.int32), np.empty(count - 1, np.float32), 0, 0.0
    while done < count - 1:
        promised, edge = heapq.heappop(queue)
        if not alive[edge]:
            continue
        if strength(edge) > promised:  # Its regions have grown since it was queued.
            heapq.heappush(queue, (strength(edge), edge))
            continue
        gone, kept = edges[edge, LOW], edges[edge, HIGH]
        if degree[gone] > degree[kept]:
            gone, kept = kept, gone
        height, alive[edge] = max(height, promised), False
        pairs[done, 0], pairs[done, 1], heights[done] = gone, kept, height
        degree[kept], done = degree[kept] + degree[gone], done + 1
        for column in range(sums.shape[1]):
            sums[kept, column] += sums[gone, column]
        end = first[gone]
        while end >= 0:
            moved, later = end // 2, following[end]
            if alive[moved]:
                other = edges[moved, 1 - end % 2]
                twin = between.setdefault(min(kept, other) * count + max(kept, other), moved)
                if twin == moved:
                    edges[moved, end % 2] = kept
                    following[end], first[kept] = first[kept], end
                else:
                    for column in range(LENGTH, edges.shape[1]):
                        edges[twin, column] += edges[moved, column]
                    alive[moved] = False
                    heapq.heappush(queue, (strength(twin), twin))
            end = later
    return pairs, heights


@kernel
def owners_after(pairs: np.ndarray, merges: int) -> np.ndarray:
    """Each basin's region, numbered in order of appearance, once the first `merges` pairs have joined."""
    owners = np.arange(len(pairs) + 1).astype(np.int32)
    for step in range(merges - 1, -1, -1):
        owners[pairs[step, 0]] = owners[pairs[step, 1]]
    numbers, regions = np.full(len(owners), -1, np.int32), 0
    for basin, owner in enumerate(owners):
        if numbers[owner] < 0:
            numbers[owner] = regions
            regions += 1
        owners[basin] = numbers[owner]
    return owners


@kernel
def draw_contours(basins: np.ndarray, pairs: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """For each pixel, the height at which its 2x2 block becomes one region."""
    parent, leaves = np.arange(len(pairs) + 1), np.full(len(pairs) + 1, len(pairs))
    for step in range(len(pairs)):
        parent[pairs[step, 0]], leaves[pairs[step, 0]] = pairs[step, 1], step
    rows, columns = basins.shape
    contours = np.zeros(basins.shape, np.float32)
    for y in range(rows):
        below = min(y + 1, rows - 1)
        for x in range(columns):
            right = min(x + 1, columns - 1)
            for other in (basins[y, right], basins[below, x], basins[below, right]):
                one = basins[y, x]
                while one != other:
                    if leaves[other] < leaves[one]:
                        one, other = other, one
                    contours[y, x] = max(contours[y, x], heights[leaves[one]])
                    one = parent[one]
    return contours
