"""Table 1's features of two neighbouring regions (HFS section 3.4)."""

import numpy as np

from ..jit import kernel, shared
from .graph import Graph

FEATURES = (
    *("dl", "da", "db", "dc", "dg"),
    "dh",
    *("chi2_rgb", "chi2_gradient", "var_red", "var_green", "var_blue", "var_l", "var_a", "var_b"),
)
"""Differences in L, a, b and all three; gradient and learned strength on the boundary; the costly ones."""

CHEAP_FEATURES = FEATURES[:5]

# The columns that `with_costly_sums` adds to a graph's regions.
_RGB, _SQUARES, _DIRECTIONS, _COLOURS, _END = 4, 7, 13, 21, 21 + 512


def with_costly_sums(graph: Graph, labels: np.ndarray, image: np.ndarray, lab: np.ndarray) -> Graph:
    """Add each region's histograms and sums of squares, from (H, W, 3) RGB and Lab images."""
    across, down = (
        np.gradient(lab[..., 0].astype(np.float32), axis=axis)
        if lab.shape[axis] > 1
        else np.zeros(labels.shape)
        for axis in (1, 0)
    )
    direction = np.rint(np.arctan2(down, across) * (8 / np.pi)).astype(np.int64) % 8
    regions = np.pad(graph.regions, ((0, 0), (0, _END - _RGB)))
    _add_sums(regions, labels, np.dstack([image, lab]), direction, np.rint(2 * np.hypot(across, down)))
    return Graph(regions, graph.edges)


@kernel
def _add_sums(
    regions: np.ndarray, labels: np.ndarray, colours: np.ndarray, direction: np.ndarray, size: np.ndarray
) -> None:
    for y, x in np.ndindex(labels.shape):
        sums, colour = regions[labels[y, x]], colours[y, x]
        for channel in range(6):
            sums[_SQUARES + channel] += np.int64(colour[channel]) ** 2
        for channel in range(3):
            sums[_RGB + channel] += colour[channel]
        sums[_DIRECTIONS + direction[y, x]] += np.int64(size[y, x])
        sums[_COLOURS + colour[0] // 32 * 64 + colour[1] // 32 * 8 + colour[2] // 32] += 1


@shared
def _chi_square(one: np.ndarray, other: np.ndarray) -> float:
    distance, first, second = 0.0, 1 / max(one.sum(), 1), 1 / max(other.sum(), 1)
    for level in range(len(one)):
        if one[level] or other[level]:
            p, q = one[level] * first, other[level] * second
            distance += (p - q) ** 2 / (p + q) / 2
    return distance


@kernel
def pair_features(graph: Graph) -> np.ndarray:
    """(E, 6) features in the order of FEATURES, or (E, 14) if the graph has the costly sums."""
    regions, edges = graph
    costly = regions.shape[1] == _END
    features, means = np.empty((len(edges), 14 if costly else 6)), np.empty((len(regions), 3))
    for region in range(len(regions)):
        for plane in range(3):
            means[region, plane] = regions[region, 1 + plane] / regions[region, 0]
    for edge in range(len(edges)):
        one, other, squared = edges[edge, 0], edges[edge, 1], 0.0
        for plane in range(3):
            features[edge, plane] = abs(means[one, plane] - means[other, plane])
            squared += features[edge, plane] ** 2
        features[edge, 3] = np.sqrt(squared)
        features[edge, 4], features[edge, 5] = (
            edges[edge, 3] / edges[edge, 2],
            edges[edge, 4] / edges[edge, 2],
        )
    for edge in range(len(edges) if costly else 0):
        a, b = regions[edges[edge, 0]], regions[edges[edge, 1]]
        features[edge, 6] = _chi_square(a[_COLOURS:], b[_COLOURS:])
        features[edge, 7] = _chi_square(a[_DIRECTIONS:_COLOURS], b[_DIRECTIONS:_COLOURS])
        for channel, column in enumerate((_RGB, _RGB + 1, _RGB + 2, 1, 2, 3)):
            mean_square = (a[_SQUARES + channel] + b[_SQUARES + channel]) / (a[0] + b[0])
            features[edge, 8 + channel] = mean_square - ((a[column] + b[column]) / (a[0] + b[0])) ** 2
    return features
