"""Nested regions at every scale."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from .._core import graph
from .._core.checks import check_count, check_scale
from .._core.lab import MARGIN, lab_planes
from .._core.threads import in_bands
from .agglomeration import draw_contours, merge_greedily, owners_after, watershed
from .objects import plain_zones

UNIT_ODDS = 0.5
"""The odds of a boundary that just survives at scale 1."""
_FLOOR = -5.0  # Below this logit the ground counts as level, or its ripples would make thousands of basins.
_CELL = 32  # Level ground is cut into squares of this side.


class MergeRule(NamedTuple):
    """How strong the border of two regions counts as. Sizes are the smaller one's share of the image."""

    place_share: float = 0.3
    """The first map's share in the mean strength along the border."""
    large: float = 0.02
    power: float = 0.12
    """Below `large`, the strength falls with this power of the size."""
    speck: float = 2e-4
    """Below this size, it also falls in proportion."""
    colour: float = 0.0
    """The odds of a boundary rise with this power of the distance between the two sides' mean colours."""
    blur: float = 0.0
    """Of the first map, in pixels, before its basins are found. It makes them fewer."""


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """Small regions, and the order in which they merge. Any two cuts nest."""

    basins: np.ndarray
    """(H, W) int32: the K finest regions."""
    pairs: np.ndarray
    """(K - 1, 2): at each merge, the region that goes and the one that takes it in."""
    heights: np.ndarray
    """(K - 1,) in [0, 1], never falling: the strength of the boundary that each merge removes."""

    def __repr__(self) -> str:
        return "Hierarchy({2}x{1}, {0:,} finest regions)".format(len(self.pairs) + 1, *self.basins.shape)

    @staticmethod
    def height_of(scale: float) -> float:
        """The value of `contours` above which boundaries survive at `scale`."""
        check_scale(scale)
        return UNIT_ODDS * scale / (1 + UNIT_ODDS * scale)

    def cut(self, scale: float | None = None, regions: int | None = None) -> np.ndarray:
        """(H, W) int32 labels from 0, each one 4-connected piece: at `scale` (1), or so many `regions`.

        A larger scale gives fewer. Asked for more regions than the finest cut has, it gives that cut.
        """
        if regions is None:
            merges = int(np.sum(self.heights <= self.height_of(1 if scale is None else scale)))
        elif scale is not None:
            raise ValueError("Pass scale or regions, not both.")
        else:
            check_count("regions", regions)
            merges = max(len(self.pairs) + 1 - int(regions), 0)
        labels = np.empty_like(self.basins)
        owners = owners_after(self.pairs, merges)
        in_bands(graph.paint_rows, len(labels), self.basins, owners, labels, least=500)
        return labels

    @cached_property
    def contours(self) -> np.ndarray:
        """(H, W) float32 ultrametric contour map: above any height lie exactly the outlines of that cut."""
        return draw_contours(self.basins, self.pairs, self.heights)


def build_hierarchy(
    logits: np.ndarray, rule: MergeRule | None = None, image: np.ndarray | None = None, objects: bool = True
) -> Hierarchy:
    """From a dense model's (2, H, W) `logits`: basins of the first map, merged by the strength of both.

    A `rule` that weighs colour needs the uint8 RGB `image`, at any size. Given that, small plain
    `objects` are kept apart from their ground, whatever the maps say.
    """
    _, height, width = logits.shape
    rule = rule or MergeRule()
    ground = cv2.GaussianBlur(logits[0], (0, 0), rule.blur) if rule.blur else logits[0]
    if image is not None:
        image = cv2.resize(image, (width, height))
    zones = plain_zones(image) if objects and image is not None else None
    # A shallow bowl in each cell, or level ground would drain one way, in strips.
    down, across = (abs(np.arange(side, dtype=np.float32) % _CELL - _CELL // 2) for side in ground.shape)
    basins = watershed(np.maximum(ground, (_FLOOR + 1e-4 * down)[:, None] + 1e-4 * across), zones)
    strengths = np.zeros((2, height + 2 * MARGIN, width + 2 * MARGIN), np.uint8)
    for plane, target in zip(logits, strengths):
        target[:height, :width] = cv2.convertScaleAbs(255 / (cv2.exp(-plane) + 1))
    if not rule.colour:
        colours = np.zeros((3, strengths[0].size), np.uint8)
    elif image is None:
        raise ValueError("This rule weighs colour, so pass the image too.")
    else:
        colours = lab_planes(image)
    links = graph.build(basins, colours, strengths.reshape(2, -1))
    stretches = cv2.connectedComponents((ground <= _FLOOR).view(np.uint8), connectivity=4)[1]
    kinds = np.zeros(len(links.regions), np.int32)
    np.maximum.at(kinds, basins.ravel(), (2 * stretches if zones is None else 2 * stretches + zones).ravel())
    return Hierarchy(basins, *merge_greedily(links, MergeRule(*map(float, rule)), kinds))
