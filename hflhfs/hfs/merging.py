"""Merging regions level by level with EGB (Felzenszwalb and Huttenlocher 2004): HFS's Algorithm 1."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..jit import kernel, shared
from ..storage import Stored
from .features import FEATURES, pair_features
from .graph import Graph, contract

COMPACTNESS = 24.0
"""The authors use about 8, which in textured areas leaves ragged superpixels in many pieces."""

FAMILIAR_PIXELS = 190_000
"""On a larger image the least areas grow in proportion, so that it gets no more regions than a small copy."""

_STEPS = 2**14  # distances are sorted in steps of 1/16,384, between -16 and 16
_DISTANCE_BITS = 19


def check_scale(scale: float) -> None:
    if not 0.01 <= scale <= 100:
        raise ValueError(
            f"scale must lie between 0.01 and 100, not {scale}. Try 1; larger gives fewer regions."
        )


@dataclass(frozen=True, eq=False)
class Merger(Stored):
    """A trained HFS. Each array has a row for each merging level.

    At a given scale, EGB's threshold is `thresholds[:, 0] * scale ** thresholds[:, 1]`, and the least area
    of a region, in pixels, follows `least_areas` in the same way.
    """

    kind: ClassVar[str] = "hfs"
    weights: np.ndarray
    """(levels, 14), in the order of FEATURES, with zeros for those that are not used."""
    thresholds: np.ndarray
    least_areas: np.ndarray
    step: int = 8
    compactness: float = COMPACTNESS

    def __post_init__(self) -> None:
        levels = len(self.weights)
        for name, columns in (("weights", len(FEATURES)), ("thresholds", 2), ("least_areas", 2)):
            values = getattr(self, name)
            if not levels or np.shape(values) != (levels, columns) or not np.isfinite(values).all():
                raise ValueError(
                    f"{name} must be finite and of shape (levels, {columns}), not {np.shape(values)}."
                )

    @property
    def needs_boundaries(self) -> bool:
        return bool(self.weights[:, 5].any())

    @property
    def needs_costly_sums(self) -> bool:
        return bool(self.weights[:, 6:].any())

    def settings(self, scale: float) -> tuple[np.ndarray, np.ndarray]:
        """Each level's threshold and least area."""
        check_scale(scale)
        thresholds, areas = (path[:, 0] * scale ** path[:, 1] for path in (self.thresholds, self.least_areas))
        return thresholds, areas

    def merge(self, graph: Graph, scale: float = 1.0) -> np.ndarray:
        """(levels, K) int32: the region that each superpixel belongs to after each level."""
        if self.needs_costly_sums and graph.regions.shape[1] == 4:
            raise ValueError("These weights use histograms or variances: build the graph with costly=True.")
        thresholds, areas = self.settings(scale)
        growth = max(graph.regions[:, 0].sum() / FAMILIAR_PIXELS, 1)
        return merge_levels(graph, self.weights, thresholds, areas * growth)


@kernel
def merge_levels(
    graph: Graph, weights: np.ndarray, thresholds: np.ndarray, least_areas: np.ndarray
) -> np.ndarray:
    owners = np.empty((len(weights), len(graph.regions)), np.int32)
    for level in range(len(weights)):
        features, distances = pair_features(graph), np.zeros(len(graph.edges))
        for edge in range(len(features)):
            for feature in range(features.shape[1]):
                distances[edge] += features[edge, feature] * weights[level, feature]
        merged = egb(graph, distances, thresholds[level], least_areas[level])
        for region in range(owners.shape[1]):
            owners[level, region] = merged[owners[level - 1, region] if level else region]
        if level + 1 < len(weights):
            graph = contract(graph, merged)
    return owners


@kernel
def _radix_sort(keys: np.ndarray, bits: int) -> np.ndarray:
    """Several times as fast as numba's quicksort at these sizes."""
    spare, starts = np.empty_like(keys), np.empty(513, np.uint32)
    for shift in range(0, bits, 9):
        starts[:] = 0
        for key in keys:
            starts[(key >> shift & 511) + 1] += 1
        for digit in range(512):
            starts[digit + 1] += starts[digit]
        for key in keys:
            spare[starts[key >> shift & 511]] = key
            starts[key >> shift & 511] += 1
        keys, spare = spare, keys
    return keys


@shared
def _find(parent: np.ndarray, region: int) -> int:
    root = parent[region]
    while parent[root] != root:
        parent[root] = parent[parent[root]]
        root = parent[root]
    return root


@kernel
def egb(graph: Graph, distances: np.ndarray, threshold: float, least_area: float) -> np.ndarray:
    """Merge along the edges, shortest first. Returns each region's new number, in order of appearance.

    Two groups merge if the edge is, for both, no longer than their longest inner edge plus `threshold` over
    their number of regions. Then each group under `least_area` pixels joins its nearest neighbour.
    """
    count, bits = len(graph.regions), 1
    while 1 << bits < count:
        bits += 1
    # Ties go by region number, so the order in which a device found the edges does not matter.
    keys, zero, mask = np.empty(len(distances), np.int64), 1 << _DISTANCE_BITS - 1, (1 << bits) - 1
    for edge in range(len(keys)):
        level = int(min(max(distances[edge] * _STEPS + zero + 0.5, 0), 2 * zero - 1))
        keys[edge] = (level << bits | graph.edges[edge, 0]) << bits | graph.edges[edge, 1]
    keys = _radix_sort(keys, _DISTANCE_BITS + 2 * bits)

    parent, members = np.arange(count).astype(np.uint32), np.ones(count)
    area, limit = graph.regions[:, 0].copy(), np.full(count, threshold)
    for by_area in (False, True):
        refused = 0
        for key in keys:
            one, other = _find(parent, key >> bits & mask), _find(parent, key & mask)
            if one == other:
                continue
            distance = ((key >> 2 * bits) - zero) / _STEPS
            if (
                min(area[one], area[other]) < least_area
                if by_area
                else distance <= min(limit[one], limit[other])
            ):
                one, other = min(one, other), max(one, other)
                parent[other] = one
                area[one], members[one] = area[one] + area[other], members[one] + members[other]
                limit[one] = distance + threshold / members[one]
            else:
                keys[refused] = key
                refused += 1
        keys = keys[:refused]
    numbers, groups = np.empty(count, np.int32), 0
    for region in range(count):
        numbers[region] = groups if parent[region] == region else numbers[parent[region]]
        groups += parent[region] == region
    return numbers
