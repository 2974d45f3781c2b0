"""What the forest says at one location. Written once, and compiled for both the CPU and the GPU."""

from functools import partial
from typing import Any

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
def vote(top: int, left: int, chosen: Any, masks: Any, colours: Any, work: Any, team: tuple) -> bool:
    """Sum the outlines of the `chosen` masks, sharpened, into `work[VOTES]`. False if all are blank.

    A `team` shares out the pixels: this thread's number, their count, a barrier, and a sum over them all.
    """
    first, threads, wait, total = team
    found = False
    for turn in range(TREES_PER_LOCATION):
        mask = chosen[turn]
        if mask == 0:
            continue
        if not found:
            found = True
            for cell in range(first, CELLS, threads):
                work[_LABEL, cell], work[VOTES, cell] = _RIM, 0
            for plane in range(3):
                for y in range(SIDE):
                    for x in range(first, SIDE, threads):
                        work[plane, y * SIDE + x] = colours[plane, top + 7 + y, left + 7 + x]
            wait()
        high = both = np.int64(0)
        for y in range(MASK):
            bits = np.int64(masks[mask, y])
            high, both = high | bits & 0xAAAAAAAA, both | bits & bits >> 1 & 0x55555555
            for x in range(first, MASK, threads):
                work[_LABEL, (y + 1) * SIDE + x + 1] = bits >> 2 * x & 3
        wait()
        segments = 2 + (high > 0) + (both > 0)
        # Each pixel goes to the segment, its own or a neighbour's, whose mean colour is nearest.
        for segment in range(segments):
            own = np.float32(segment)
            area = light = u = v = _ZERO
            for cell in range(first, CELLS, threads):
                inside = _ONE if work[_LABEL, cell] == own else _ZERO
                area += inside
                light += inside * work[_L, cell]
                u += inside * work[_U, cell]
                v += inside * work[_V, cell]
            area, light, u, v = total((area, light, u, v))
            light, u, v = light / area, u / area, v / area
            for cell in range(first, CELLS, threads):
                dl, du, dv = work[_L, cell] - light, work[_U, cell] - u, work[_V, cell] - v
                work[_COSTS + segment, cell] = dl * dl + du * du + dv * dv
        earlier = work[_EARLIER]
        for _ in range(SHARPENING):
            for cell in range(first, CELLS, threads):
                earlier[cell] = work[_LABEL, cell]
                work[_LEAST, cell] = -_ONE if work[_LABEL, cell] == np.float32(_RIM) else np.float32(1e9)
            wait()
            for segment in range(segments):
                own = np.float32(segment)
                for above in range(first, CELLS - 2 * SIDE, threads):
                    cell = above + SIDE
                    near = (earlier[above] == own) | (earlier[cell + SIDE] == own) | (earlier[cell] == own)
                    near = near | (earlier[cell - 1] == own) | (earlier[cell + 1] == own)
                    better = near & (work[_COSTS + segment, cell] < work[_LEAST, cell])
                    work[_LEAST, cell] = work[_COSTS + segment, cell] if better else work[_LEAST, cell]
                    work[_LABEL, cell] = own if better else work[_LABEL, cell]
            wait()
        for cell in range(first, CELLS - SIDE - 1, threads):
            here = work[_LABEL, cell]
            split = (here != work[_LABEL, cell + 1]) | (here != work[_LABEL, cell + SIDE])
            work[VOTES, cell] += _ONE if split | (here != work[_LABEL, cell + SIDE + 1]) else _ZERO
        wait()
    return found


_vote_alone = _kernel(vote, inline="always")  # Inlined this early, it takes half the time.
no_wait, own_sums = _shared(lambda: None), _shared(lambda sums: sums)  # for a team of one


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
            if _vote_alone(
                2 * row, 2 * column, chosen[column], masks, colours, work, (0, 1, no_wait, own_sums)
            ):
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
