"""Outlines, and thinning them to one pixel (Guo and Hall 1989) as MATLAB's `bwmorph` does."""

import numpy as np

from .jit import kernel


def _removable() -> np.ndarray:
    """(2, 256): may a pixel go, by sub-iteration and by its neighbours' bits, anticlockwise from east?"""
    x = (np.arange(256) >> np.arange(9)[:, None] % 8) & 1 == 1
    sides, corners, next_sides = x[0:8:2], x[1:8:2], x[2:9:2]
    keeps_connection = (~sides & (corners | next_sides)).sum(0) == 1
    occupied = np.minimum((sides | corners).sum(0), (corners | next_sides).sum(0))
    exposed = ~np.array([(x[1] | x[2] | ~x[7]) & x[0], (x[5] | x[6] | ~x[3]) & x[4]])
    return keeps_connection & (occupied >= 2) & (occupied <= 3) & exposed


REMOVABLE = _removable()


def label_boundaries(labels: np.ndarray) -> np.ndarray:
    """The pixels of an (H, W) label map whose 2x2 block, with themselves at top left, is not uniform."""
    padded = np.pad(labels, ((0, 1), (0, 1)), mode="edge")
    return (labels != padded[1:, :-1]) | (labels != padded[:-1, 1:]) | (labels != padded[1:, 1:])


def thin(mask: np.ndarray) -> np.ndarray:
    """Thin a binary (H, W) map until nothing changes. Returns bool."""
    pixels = np.flatnonzero(mask)
    present = np.ones((1, len(pixels)), bool)
    thin_each(pixels, present, *mask.shape)
    thinned = np.zeros(mask.shape, bool)
    thinned.flat[pixels] = present[0]
    return thinned


@kernel
def thin_each(pixels: np.ndarray, present: np.ndarray, height: int, width: int) -> None:
    """Thin, in place, the maps that the rows of `present` (T, N) pick from the flat indices `pixels`."""
    row = width + 2
    places = (pixels // width + 1) * row + pixels % width + 1
    ring = (1, 1 - row, -row, -1 - row, -1, row - 1, row, row + 1)
    on = np.zeros((height + 2) * row, np.uint8)
    looks_due = np.zeros_like(on)  # a pixel is looked at again only after a neighbour goes
    queue, doomed = np.empty_like(places), np.empty_like(places)
    for chosen in present:
        queued = 0
        for index, place in enumerate(places):
            on[place] = chosen[index]
            if chosen[index]:
                looks_due[place], queue[queued] = 2, place
                queued += 1
        phase = 0
        while queued:
            kept = removed = 0
            for place in queue[:queued]:
                code = 0
                for bit in range(8):
                    code |= on[place + ring[bit]] << bit
                looks_due[place] -= 1
                if REMOVABLE[phase, code]:
                    looks_due[place], doomed[removed] = 0, place
                    removed += 1
                elif looks_due[place]:
                    queue[kept] = place
                    kept += 1
            for place in doomed[:removed]:
                on[place] = 0
            for place in doomed[:removed]:
                for step in ring:
                    if on[place + step]:
                        if not looks_due[place + step]:
                            queue[kept] = place + step
                            kept += 1
                        looks_due[place + step] = 2
            queued, phase = kept, 1 - phase
        for index, place in enumerate(places):
            chosen[index] = on[place]
