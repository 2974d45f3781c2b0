"""From a boundary map to a tree of regions: a watershed, then greedy merging."""

import heapq
from typing import Any

import numpy as np

from .._core.graph import AREA, COLOUR, FIRST_MAP, HIGH, LENGTH, LOW, SECOND_MAP, Graph
from .._core.jit import POSITIVE, kernel, shared

PLAIN = 0.6
"""The least strength of a plain object's outline: it survives up to scale 3."""
USUAL_CONTRAST = 60
"""The distance in 8-bit Lab between two regions' means at which colour leaves their border as it is."""
_FLAT = 0.02


@kernel
def watershed(heights: np.ndarray, zones: np.ndarray | None = None) -> np.ndarray:
    """(H, W) int32 basins of a height map, each 4-connected. A pixel drains to its lowest neighbour.

    No basin crosses from one of the (H, W) bool `zones` to the other.
    """
    rows, columns = heights.shape
    flat, drain = heights.ravel(), np.empty(heights.size, np.int32)
    for y in range(rows):
        up, down = columns * (y > 0), columns * (y + 1 < rows)
        for x in range(columns):
            here = y * columns + x
            # On level ground the earliest pixel wins, so no drain runs in a circle.
            lowest, least = here, np.inf
            for other in (here - up, here - (x > 0), here, here + (x + 1 < columns), here + down):
                height = flat[other & POSITIVE]
                if zones is not None and zones.flat[other] != zones[y, x]:
                    continue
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


@shared
def _contrast(border: np.ndarray, means: np.ndarray) -> float:
    """The squared distance between the two sides' mean colours, in which a and b count twice."""
    one, other = means[border[LOW]], means[border[HIGH]]
    return (one[0] - other[0]) ** 2 + 4 * ((one[1] - other[1]) ** 2 + (one[2] - other[2]) ** 2)


@shared
def _strength(border: np.ndarray, contrast: float, shares: np.ndarray, zones: np.ndarray, rule: Any) -> float:
    one, other = zones[border[LOW]], zones[border[HIGH]]
    smaller = min(shares[border[LOW]], shares[border[HIGH]])
    total = rule.place_share * border[FIRST_MAP] + (1 - rule.place_share) * border[SECOND_MAP]
    mean = total / (255 * border[LENGTH])
    if rule.colour:
        gain = ((contrast**0.5 + 5) / USUAL_CONTRAST) ** rule.colour
        mean = mean * gain / (1 - mean + mean * gain)
    mean *= min(smaller / rule.large, 1.0) ** rule.power * min(smaller / rule.speck, 1.0)
    # Where the maps say nothing, small regions with a long border go first, so that they grow compact.
    least = PLAIN if one % 2 != other % 2 else _FLAT * (smaller / border[LENGTH]) ** 0.5
    return least if one == other > 1 else max(mean, least)


@kernel
def merge_greedily(graph: Graph, rule: Any, zones: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join the pair of regions with the weakest boundary, measure again, and repeat until one is left.

    `zones` (K,) are odd within plain objects, whose borders are at least PLAIN. Regions of one zone above 1
    lie on one stretch of level ground, and nothing parts them.
    Returns the (K - 1, 2) region that goes and the one that takes it in, and the (K - 1,) rising heights.
    """
    count, edges, pixels = len(graph.regions), graph.edges.copy(), graph.regions[:, AREA].sum()
    sums = graph.regions / pixels
    share = sums[:, AREA]

    zones = zones.copy()
    means = sums[:, COLOUR:] / sums[:, AREA : AREA + 1]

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
    # The queue holds lower bounds. Growth only raises a strength, but a change of colour may lower it. So an
    # edge first waits as if its sides were alike, and once measured is watched for a fall below `assumed`.
    assumed, bound = np.zeros(len(edges)), np.empty(len(edges))
    for edge in range(len(edges)):
        bound[edge] = _strength(edges[edge], 0.0, share, zones, rule)
    queue = [(bound[edge], edge) for edge in range(len(edges))]
    heapq.heapify(queue)

    pairs, heights, done, height = np.empty((count - 1, 2), np.int32), np.empty(count - 1, np.float32), 0, 0.0
    while done < count - 1:
        promised, edge = heapq.heappop(queue)
        if not alive[edge] or promised != bound[edge]:
            continue
        assumed[edge] = _contrast(edges[edge], means)
        bound[edge] = _strength(edges[edge], assumed[edge], share, zones, rule)
        if bound[edge] > promised:
            heapq.heappush(queue, (bound[edge], edge))
            continue
        gone, kept = edges[edge, LOW], edges[edge, HIGH]
        if degree[gone] > degree[kept]:
            gone, kept = kept, gone
        height, alive[edge] = max(height, promised), False
        pairs[done, 0], pairs[done, 1], heights[done] = gone, kept, height
        degree[kept], done = degree[kept] + degree[gone], done + 1
        zones[kept] = max(zones[kept], zones[gone])
        for column in range(sums.shape[1]):
            sums[kept, column] += sums[gone, column]
        for plane in range(3):
            means[kept, plane] = sums[kept, COLOUR + plane] / share[kept]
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
                    alive[moved], assumed[twin] = False, 0.0
                    bound[twin] = _strength(edges[twin], 0.0, share, zones, rule)
                    heapq.heappush(queue, (bound[twin], twin))
            end = later
        end, earlier = first[kept] if rule.colour else -1, -1
        while end >= 0:
            edge, later = end // 2, following[end]
            if not alive[edge] and earlier >= 0:
                following[earlier], end = later, earlier
            elif alive[edge] and assumed[edge] > 0 and _contrast(edges[edge], means) < assumed[edge]:
                assumed[edge] = 0.8 * _contrast(edges[edge], means)
                bound[edge] = _strength(edges[edge], assumed[edge], share, zones, rule)
                heapq.heappush(queue, (bound[edge], edge))
            end, earlier = later, end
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
