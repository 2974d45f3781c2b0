"""Exact minimum-cost matching of predicted pixels with an annotator's.

A pair costs its distance and an unmatched pixel costs 100 radii. That is a maximum-weight matching in
which a pair is worth 200 radii less its distance, and it is solved by the primal-dual method: every
pixel has a price, a pair is never worth more than its two prices, a matched pair is worth exactly that,
and an unmatched pixel's price is zero. When the threshold moves, only the pixels that came or went break
those rules, and one shortest-path search mends each. So 99 thresholds cost little more than one.
"""

import numpy as np

from .._core.checks import check_range
from .._core.jit import kernel

TOLERANCE = 0.0075
"""How far apart paired pixels may lie, as a share of the image's diagonal."""

_UNIT = 2**32  # whole numbers to a pixel of distance, so that prices never drift
_FREE = -1


def pair_pixels(
    predicted: np.ndarray, truth: np.ndarray, tolerance: float = TOLERANCE
) -> tuple[np.ndarray, np.ndarray]:
    """Pair two binary (H, W) maps one to one. Returns the (N, 2) row and column of each pair's two ends."""
    if predicted.ndim != 2 or predicted.shape != truth.shape:
        raise ValueError(f"Both maps must have one (H, W) shape, not {predicted.shape} and {truth.shape}.")
    pixels = np.flatnonzero(predicted)
    partners = match_each(pixels, np.ones((1, len(pixels)), bool), truth, tolerance)[0]
    paired = partners != _FREE
    ends = pixels[paired], np.flatnonzero(truth)[partners[paired]]
    ours, theirs = (np.column_stack(np.divmod(end, truth.shape[1])) for end in ends)
    return ours, theirs


def match(
    predicted: np.ndarray, truth: np.ndarray, tolerance: float = TOLERANCE
) -> tuple[np.ndarray, np.ndarray]:
    """Two (H, W) bool maps: which pixels of each find a partner. More `tolerance` pairs more."""
    matched = np.zeros((2, *truth.shape), bool)
    for side, ends in zip(matched, pair_pixels(predicted, truth, tolerance), strict=True):
        side[tuple(ends.T)] = True
    return matched[0], matched[1]


def match_each(pixels: np.ndarray, present: np.ndarray, truth: np.ndarray, tolerance: float) -> np.ndarray:
    """Match the maps that the rows of `present` (T, N) pick from the sorted flat indices `pixels`.

    Returns (T, N): the partner's rank among the pixels of `truth`, or -1.
    """
    check_range("tolerance", tolerance, 0, 0.1, "It is a share of the diagonal: try 0.0075.")
    radius = tolerance * float(np.hypot(*truth.shape))
    return _follow(present, *_link(pixels, np.flatnonzero(truth), *truth.shape, radius))


@kernel
def _link(
    pixels: np.ndarray, truth: np.ndarray, height: int, width: int, radius: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The graph of possible pairs, as compressed rows. Predicted pixels come first, then true ones."""
    pairs = []
    reach = int(radius)
    for rank, place in enumerate(truth):
        y, x = divmod(place, width)
        for row in range(max(y - reach, 0), min(y + reach + 1, height)):
            ours = np.searchsorted(pixels, row * width + max(x - reach, 0))
            while ours < len(pixels) and pixels[ours] <= row * width + min(x + reach, width - 1):
                distance = np.sqrt((row - y) ** 2 + (pixels[ours] - row * width - x) ** 2)
                if distance <= radius:
                    # A fixed jitter under 1e-6 px settles ties, so that the optimum does not depend on
                    # which thresholds came before.
                    jitter = (pixels[ours] * 2654435761 ^ place * 2246822519) * 3266489917 >> 32 & 4095
                    worth = int((200 * max(radius, 1.0) - distance) * _UNIT) - jitter
                    pairs.append((ours, len(pixels) + rank, worth))
                ours += 1
    starts = np.zeros(len(pixels) + len(truth) + 1, np.int64)
    for ours, theirs, _ in pairs:
        starts[ours + 1] += 1
        starts[theirs + 1] += 1
    starts = np.cumsum(starts)
    filled = starts.copy()
    others, worths = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int64)
    for ours, theirs, worth in pairs:
        for one, other in ((ours, theirs), (theirs, ours)):
            others[filled[one]], worths[filled[one]] = other, worth
            filled[one] += 1
    return starts, others, worths


@kernel
def _follow(present: np.ndarray, starts: np.ndarray, others: np.ndarray, worths: np.ndarray) -> np.ndarray:
    """Keep the matching optimal while predicted pixels come and go."""
    count, size = present.shape[1], len(starts) - 1
    absent, far = 2**60, 2**59  # an absent pixel is priced out of every search
    price, mate = np.zeros(size, np.int64), np.full(size, _FREE, np.int32)
    price[:count] = absent
    distance, parent = np.full(size, far, np.int64), np.empty(size, np.int32)
    reached, broken = np.empty(size, np.int32), np.empty(size, np.int32)
    linked = np.flatnonzero(starts[1 : count + 1] > starts[:count])
    partners = np.full(present.shape, _FREE, np.int32)
    for step, wanted in enumerate(present):
        pending = 0
        for pixel in linked:
            if wanted[pixel] and price[pixel] == absent:
                price[pixel], broken[pending] = 0, pixel
                pending += 1
                for edge in range(starts[pixel], starts[pixel + 1]):
                    price[pixel] = max(price[pixel], worths[edge] - price[others[edge]])
            elif not wanted[pixel] and price[pixel] != absent:
                price[pixel] = absent
                if mate[pixel] != _FREE:
                    broken[pending] = mate[pixel]
                    pending += 1
                    mate[mate[pixel]] = mate[pixel] = _FREE

        for root in broken[:pending]:
            if mate[root] != _FREE or price[root] == 0:
                continue
            # Dijkstra along alternating paths. It ends at a free pixel of the other side, or at a pixel of
            # the root's side that is better left out. reached[:settled] is done and the rest is the frontier,
            # which is short along a contour: scanning it beats a heap.
            shortest, end = price[root], root
            pixel, travelled, settled, seen = root, 0, 0, 0
            while True:
                base = travelled + price[pixel]
                if base < shortest:
                    shortest, end = base, pixel
                for edge in range(starts[pixel], starts[pixel + 1]):
                    other = others[edge]
                    through = base + price[other] - worths[edge]
                    if through < min(shortest, distance[other]):
                        parent[other] = pixel
                        if mate[other] == _FREE:
                            shortest, end = through, other
                            continue
                        if distance[other] == far:
                            reached[seen] = other
                            seen += 1
                        distance[other] = through
                nearest, travelled = -1, shortest
                for slot in range(settled, seen):
                    if distance[reached[slot]] < travelled:
                        nearest, travelled = slot, distance[reached[slot]]
                if nearest < 0:
                    break
                reached[settled], reached[nearest] = reached[nearest], reached[settled]
                pixel = mate[reached[settled]]
                settled += 1

            price[root] -= shortest
            for other in reached[:seen]:
                slack = max(shortest - distance[other], 0)
                price[other] += slack
                price[mate[other]] -= slack
                distance[other] = far
            if (end < count) == (root < count):
                left_out, end = end, mate[end]
                mate[left_out] = _FREE
            while end != _FREE:
                pixel = parent[end]
                previous = mate[pixel]
                mate[pixel], mate[end] = end, pixel
                end = previous

        for pixel in linked:
            if mate[pixel] != _FREE:
                partners[step, pixel] = mate[pixel] - count
    return partners
