"""Table 1's features of two neighbouring regions (HFS section 3.4)."""

import numpy as np

from .._core.graph import AREA, COLOUR, FIRST_MAP, HIGH, LENGTH, LOW, SECOND_MAP, Graph
from .._core.jit import kernel, shared

FEATURES = (
    *("dl", "da", "db", "dc", "dg"),
    "dh",
    *("chi2_rgb", "chi2_gradient", "var_red", "var_green", "var_blue", "var_l", "var_a", "var_b"),
)
"""Differences in L, a, b and all three; gradient and learned strength on the boundary; the costly ones."""

DC, DG, DH, CHI2_RGB, CHI2_GRADIENT, VARIANCES = range(3, 9)  # their columns
CHEAP_FEATURES = FEATURES[:DH]

# The columns that `with_costly_sums` adds to a graph's regions.
_RGB, _SQUARES, _DIRECTIONS, _COLOURS, _END = 4, 7, 13, 21, 21 + 512


def with_costly_sums(graph: Graph, labels: np.ndarray, image: np.ndarray, lab: np.ndarray) -> Graph:
    """Add each region's histograms and sums of squares, from (H, W, 3) RGB and Lab images."""
    light = lab[..., 0].astype(np.float32)
    down, across = (np.gradient(light, axis=axis) if lab.shape[axis] > 1 else 0 * light for axis in (0, 1))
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
        sums[_COLOURS + np.int64(colour[0] // 32) * 64 + colour[1] // 32 * 8 + colour[2] // 32] += 1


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
    features = np.empty((len(edges), len(FEATURES) if costly else DH + 1))
    means = np.empty((len(regions), 3))
    for region in range(len(regions)):
        for plane in range(3):
            means[region, plane] = regions[region, COLOUR + plane] / regions[region, AREA]
    for edge in range(len(edges)):
        one, other, squared = edges[edge, LOW], edges[edge, HIGH], 0.0
        for plane in range(3):
            features[edge, plane] = abs(means[one, plane] - means[other, plane])
            squared += features[edge, plane] ** 2
        features[edge, DC] = np.sqrt(squared)
        features[edge, DG] = edges[edge, FIRST_MAP] / edges[edge, LENGTH]
        features[edge, DH] = edges[edge, SECOND_MAP] / edges[edge, LENGTH]
    for edge in range(len(edges) if costly else 0):
        a, b = regions[edges[edge, LOW]], regions[edges[edge, HIGH]]
        features[edge, CHI2_RGB] = _chi_square(a[_COLOURS:], b[_COLOURS:])
        features[edge, CHI2_GRADIENT] = _chi_square(a[_DIRECTIONS:_COLOURS], b[_DIRECTIONS:_COLOURS])
        area = a[AREA] + b[AREA]
        for channel, column in enumerate((_RGB, _RGB + 1, _RGB + 2, COLOUR, COLOUR + 1, COLOUR + 2)):
            mean_square = (a[_SQUARES + channel] + b[_SQUARES + channel]) / area
            features[edge, VARIANCES + channel] = mean_square - ((a[column] + b[column]) / area) ** 2
    return features
