"""What the forest says at each location: the steps that the CPU and the GPU share, and the CPU's loops."""

import numpy as np
from numba import njit
from numba.extending import register_jitable

from ..jit import POSITIVE
from ..threads import in_bands

MASK = 16
"""The side of the masks that the leaves hold. A mask's row is one uint32, two bits to a pixel."""

TREES_PER_LOCATION = 4
SHARPENING = 2
SIDE = MASK + 2  # a mask with a rim, so that no pixel needs a bounds check
CELLS = SIDE * SIDE
WORK = (11, CELLS)
"""The shape of a location's float32 scratch. Its rows are three of colour, then those named below."""

LABELS, _EARLIER, _LEAST, _COSTS, VOTES = 3, 4, 5, 6, 10
_RIM = np.float32(4)  # no segment has this number
_ZERO, _ONE = np.float32(0), np.float32(1)

# Reassociation lets the sums over a mask vectorise. They are of whole numbers, so their order is free.
_shared = register_jitable(fastmath={"reassoc"}, error_model="numpy", forceinline=True)


@_shared
def root_of(row: int, column: int, turn: int, roots: np.ndarray) -> int:
    """Neighbouring locations use different trees, like the squares of a chessboard."""
    return roots[((row + column) % 2 * TREES_PER_LOCATION + turn) % len(roots)]


@_shared
def descend(features: np.ndarray, corner: int, nodes: np.ndarray, node: int) -> int:
    """One step down a tree. A node is two offsets, a threshold and its left child, or a mask's complement."""
    difference = features[corner + nodes[node, 0]] - features[corner + nodes[node, 1]]
    return nodes[node, 3] + (difference > nodes[node, 2])


@_shared
def load_cell(work: np.ndarray, y: int, x: int, colours: np.ndarray, row: int, column: int) -> None:
    """Start a location: copy a pixel's colour, and clear its label and its votes."""
    for plane in range(3):
        work[plane, y * SIDE + x] = colours[plane, 2 * row + 7 + y, 2 * column + 7 + x]
    work[LABELS, y * SIDE + x], work[VOTES, y * SIDE + x] = _RIM, _ZERO


@_shared
def unpack_cell(work: np.ndarray, y: int, x: int, bits: int) -> np.int64:
    """Set the label of a mask's pixel from its row's bits, and return it."""
    label = np.int64(bits) >> 2 * x & 3
    work[LABELS, (y + 1) * SIDE + x + 1] = label
    return label


@_shared
def price_cell(work: np.ndarray, cell: int, segment: int, sums: tuple) -> None:
    """How far a pixel's colour is from the mean of a segment, given its sums of L, U, V and pixels."""
    dl, du = work[0, cell] - sums[0] / sums[3], work[1, cell] - sums[1] / sums[3]
    dv = work[2, cell] - sums[2] / sums[3]
    work[_COSTS + segment, cell] = dl * dl + du * du + dv * dv


@_shared
def open_cell(work: np.ndarray, cell: int) -> None:
    """Start a round of sharpening. No segment can win the rim."""
    work[_EARLIER, cell] = work[LABELS, cell]
    work[_LEAST, cell] = -_ONE if work[LABELS, cell] == _RIM else np.float32(1e9)


@_shared
def contest_cell(work: np.ndarray, above: int, segment: int) -> None:
    """Hand the pixel below `above` to a segment, if that is its own or a neighbour's and the cheapest yet."""
    cell, own = above + SIDE, np.float32(segment)
    near = (
        (work[_EARLIER, above] == own) | (work[_EARLIER, cell + SIDE] == own) | (work[_EARLIER, cell] == own)
    )
    near = near | (work[_EARLIER, cell - 1] == own) | (work[_EARLIER, cell + 1] == own)
    better = near & (work[_COSTS + segment, cell] < work[_LEAST, cell])
    work[_LEAST, cell] = work[_COSTS + segment, cell] if better else work[_LEAST, cell]
    work[LABELS, cell] = own if better else work[LABELS, cell]


@_shared
def outline_cell(work: np.ndarray, cell: int) -> None:
    """Vote for a pixel whose 2x2 block is not of one segment, as the benchmark draws outlines."""
    here = work[LABELS, cell]
    split = (here != work[LABELS, cell + 1]) | (here != work[LABELS, cell + SIDE])
    work[VOTES, cell] += _ONE if split | (here != work[LABELS, cell + SIDE + 1]) else _ZERO


@_shared
def _vote(work: np.ndarray, masks: np.ndarray, mask: int) -> None:
    """On the CPU: sharpen one mask, and add its outline to the votes."""
    last = np.int64(0)
    for y in range(MASK):
        bits = masks[mask, y]
        for x in range(MASK):
            label = unpack_cell(work, y, x, bits)
            last = label if label > last else last
    for segment in range(last + 1):
        area = light = u = v = _ZERO
        for cell in range(CELLS):
            inside = _ONE if work[LABELS, cell] == np.float32(segment) else _ZERO
            area, light = area + inside, light + inside * work[0, cell]
            u, v = u + inside * work[1, cell], v + inside * work[2, cell]
        for cell in range(CELLS):
            price_cell(work, cell, segment, (light, u, v, area))
    for _ in range(SHARPENING):
        for cell in range(CELLS):
            open_cell(work, cell)
        for segment in range(last + 1):
            for above in range(CELLS - 2 * SIDE):
                contest_cell(work, above, segment)
    for cell in range(CELLS - SIDE - 1):
        outline_cell(work, cell)


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc"})
def _vote_rows(
    start: int,
    stop: int,
    features: np.ndarray,
    colours: np.ndarray,
    nodes: np.ndarray,
    roots: np.ndarray,
    masks: np.ndarray,
) -> np.ndarray:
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
                left += nodes[reached[walk], 3] >= 0
            for walk in walking[:left]:
                corner = (row * width + walk // TREES_PER_LOCATION) * planes
                reached[walk] = descend(flat, corner, nodes, reached[walk])
            count = left
        chosen = ~nodes[reached, 3].reshape(-1, TREES_PER_LOCATION)
        for column in range(len(chosen)):
            if not chosen[column].any():
                continue
            for y in range(SIDE):
                for x in range(SIDE):
                    load_cell(work, y, x, colours, row & POSITIVE, column)
            for mask in chosen[column]:
                if mask:
                    _vote(work, masks, mask)
            top = 2 * (row - start) & POSITIVE
            for y in range(MASK - 1):
                for x in range(MASK - 1):
                    votes[top + y, 2 * column + x] += work[VOTES, (y + 1) * SIDE + x + 1]
    return votes


def count_votes(features: np.ndarray, colours: np.ndarray, *forest: np.ndarray) -> np.ndarray:
    """The votes of all locations. The image's first pixel is at (MASK, MASK) in the result."""
    votes, bands = np.zeros(colours.shape[1:], np.float32), {}

    def count(start: int, stop: int) -> None:
        bands[2 * start] = _vote_rows(start, stop, features, colours, *forest)

    in_bands(count, len(features) - MASK + 1, least=4)
    for top, band in bands.items():
        votes[top : top + len(band)] += band[: len(votes) - top]
    return votes
