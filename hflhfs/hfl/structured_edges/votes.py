"""What the forest says at one location. Written once, and compiled for both the CPU and the GPU."""

from functools import partial

import numpy as np

from ..._core.jit import kernel, shared
from ..._core.threads import in_bands

MASK = 16
"""The side of the masks that the leaves hold. A mask's row is one uint32, two bits to a pixel."""

TREES_PER_LOCATION = 4
SHARPENING = 2
SIDE = MASK + 2  # a mask with a rim, so that no pixel needs a bounds check
CELLS = SIDE * SIDE
# The rows of the scratch array: colours, labels now and earlier, least costs, four segments' costs, votes.
_L, _U, _V, _LABEL, _EARLIER, _LEAST, _COSTS, VOTES = 0, 1, 2, 3, 4, 5, 6, 10
WORK = (VOTES + 1, CELLS)
THRESHOLD, CHILD = 2, 3  # A node's columns, after its two offsets. A leaf's CHILD is a mask's complement.
_RIM = 4  # no segment has this number
_ZERO, _ONE = np.float32(0), np.float32(1)

# Reassociation lets the sums over a mask vectorise. They are of whole numbers, so their order is free.
_shared, _kernel = (partial(compiler, fastmath={"reassoc"}) for compiler in (shared, kernel))


@_shared
def root_of(row: int, column: int, turn: int, roots: np.ndarray) -> int:
    """Neighbouring locations use different trees, like the squares of a chessboard."""
    return roots[((row + column) % 2 * TREES_PER_LOCATION + turn) % len(roots)]


@_shared
def descend(features: np.ndarray, corner: int, nodes: np.ndarray, node: int) -> int:
    """One step down a tree."""
    difference = features[corner + nodes[node, 0]] - features[corner + nodes[node, 1]]
    return nodes[node, CHILD] + (difference > nodes[node, THRESHOLD])


@_shared
def _sharpen(work: np.ndarray, segments: int) -> None:
    """Hand each pixel to the segment, its own or a neighbour's, whose mean colour is nearest."""
    for segment in range(segments):
        own = np.float32(segment)
        area = light = u = v = _ZERO
        for cell in range(CELLS):
            inside = _ONE if work[_LABEL, cell] == own else _ZERO
            area += inside
            light += inside * work[_L, cell]
            u += inside * work[_U, cell]
            v += inside * work[_V, cell]
        light, u, v = light / area, u / area, v / area
        for cell in range(CELLS):
            dl, du, dv = work[_L, cell] - light, work[_U, cell] - u, work[_V, cell] - v
            work[_COSTS + segment, cell] = dl * dl + du * du + dv * dv
    earlier = work[_EARLIER]
    for _ in range(SHARPENING):
        for cell in range(CELLS):
            earlier[cell] = work[_LABEL, cell]
            work[_LEAST, cell] = -_ONE if work[_LABEL, cell] == np.float32(_RIM) else np.float32(1e9)
        for segment in range(segments):
            own = np.float32(segment)
            for above in range(CELLS - 2 * SIDE):
                cell = above + SIDE
                near = (earlier[above] == own) | (earlier[cell + SIDE] == own) | (earlier[cell] == own)
                near = near | (earlier[cell - 1] == own) | (earlier[cell + 1] == own)
                better = near & (work[_COSTS + segment, cell] < work[_LEAST, cell])
                work[_LEAST, cell] = work[_COSTS + segment, cell] if better else work[_LEAST, cell]
                work[_LABEL, cell] = own if better else work[_LABEL, cell]


@_shared
def vote(
    row: int, column: int, chosen: np.ndarray, masks: np.ndarray, colours: np.ndarray, work: np.ndarray
) -> bool:
    """Sum the outlines of the `chosen` masks, sharpened, into `work[VOTES]`. False if all are blank."""
    found = False
    for turn in range(TREES_PER_LOCATION):
        mask = chosen[turn]
        if mask == 0:
            continue
        if not found:
            found = True
            for cell in range(CELLS):
                work[_LABEL, cell], work[VOTES, cell] = _RIM, 0
            for plane in range(3):
                for y in range(SIDE):
                    for x in range(SIDE):
                        work[plane, y * SIDE + x] = colours[plane, 2 * row + 7 + y, 2 * column + 7 + x]
        last = np.int64(0)
        for y in range(MASK):
            bits = np.int64(masks[mask, y])
            for x in range(MASK):
                label = bits >> 2 * x & 3
                work[_LABEL, (y + 1) * SIDE + x + 1] = label
                last = label if label > last else last
        _sharpen(work, last + 1)
        for cell in range(CELLS - SIDE - 1):
            here = work[_LABEL, cell]
            split = (here != work[_LABEL, cell + 1]) | (here != work[_LABEL, cell + SIDE])
            work[VOTES, cell] += _ONE if split | (here != work[_LABEL, cell + SIDE + 1]) else _ZERO
    return found


@_kernel
def _vote_rows(start: int, stop: int, features: np.ndarray, colours: np.ndarray, forest: tuple) -> np.ndarray:
    nodes, roots, masks = forest
    _, width, planes = features.shape
    flat, work = features.ravel(), np.empty(WORK, np.float32)
    votes = np.zeros((2 * (stop - start) + MASK, 2 * width), np.float32)
    reached = np.empty((width - MASK + 1) * TREES_PER_LOCATION, np.uint32)
    walking = np.empty_like(reached)
    for row in range(start, stop):
        count = len(reached)
        for walk in range(count):
            reached[walk] = root_of(row, walk // TREES_PER_LOCATION, walk % TREES_PER_LOCATION, roots)
            walking[walk] = walk
        # A whole row descends in step, so that its cache misses overlap.
        while count:
            left = 0
            for walk in walking[:count]:
                walking[left] = walk
                left += nodes[reached[walk], CHILD] >= 0
            for walk in walking[:left]:
                corner = (row * width + walk // TREES_PER_LOCATION) * planes
                reached[walk] = descend(flat, corner, nodes, reached[walk])
            count = left
        chosen = ~nodes[reached, CHILD].reshape(-1, TREES_PER_LOCATION)
        for column in range(len(chosen)):
            if vote(row, column, chosen[column], masks, colours, work):
                for y in range(MASK - 1):
                    for x in range(MASK - 1):
                        votes[2 * (row - start) + y, 2 * column + x] += work[VOTES, (y + 1) * SIDE + x + 1]
    return votes


def count_votes(features: np.ndarray, colours: np.ndarray, *forest: np.ndarray) -> np.ndarray:
    """The votes of all locations. The image's first pixel is at (MASK, MASK) in the result."""
    votes, bands = np.zeros(colours.shape[1:], np.float32), {}

    def count(start: int, stop: int) -> None:
        bands[2 * start] = _vote_rows(start, stop, features, colours, forest)

    in_bands(count, len(features) - MASK + 1, least=4)
    for top, band in bands.items():
        votes[top : top + len(band)] += band[: len(votes) - top]
    return votes
