"""Merging regions level by level with EGB (Felzenszwalb and Huttenlocher 2004): HFS's Algorithm 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .. import devices
from .._core.checks import check_scale
from .._core.graph import AREA, HIGH, LOW, REGION_COLUMNS, Graph, contract, paint_rows
from .._core.jit import kernel, shared
from .._core.storage import Stored
from .._core.threads import in_bands, parallel_map
from .._core.working import WorkingImage
from ..datasets import Sample
from ..images import on_gpu
from ..models import Model, trial_photo
from .features import DC, DH, FEATURES, pair_features
from .segmentation import COMPACTNESS, cut

FAMILIAR_PIXELS = 190_000  # Past this, the least areas grow, so that there are no more regions.
_PLAIN_CONTRAST = 110  # in 8-bit Lab
_STEPS = 2**14  # distances are sorted in steps of 1/16,384, between -16 and 16
_DISTANCE_BITS = 19


@dataclass(frozen=True, eq=False)
class Merger(Stored, Model):
    """A trained HFS. Each array has a row for each merging level.

    At a given scale, EGB's threshold is `thresholds[:, 0] * scale ** thresholds[:, 1]`, and the least area
    of a region, in pixels, follows `least_areas` in the same way.
    """

    kind = "hfs"
    working_pixels = 400_000
    gpu_library = "cupy"
    learns_from_regions = True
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
                raise ValueError(f"{name} must be finite and (levels, {columns}), not {np.shape(values)}.")

    @classmethod
    def load(cls, weights: object = None, shipped: str | None = None) -> Self:
        merger = super().load(weights, shipped)
        if shipped == "hfs-enhanced" and not merger.guide:
            raise ValueError('These weights do not use the feature dh, so they belong to model="hfs".')
        return merger

    @property
    def guide(self) -> str | None:
        return "hfl" if self.weights[:, DH].any() else None

    @property
    def needs_costly_sums(self) -> bool:
        return bool(self.weights[:, DH + 1 :].any())

    def application_scale(self, application: str) -> float:
        return {"boxes": (0.2, 0.125), "saliency": (0.5, 0.5)}[application][self.guide is not None]

    def regions(self, image: WorkingImage, scale: float) -> np.ndarray:
        labels, graph = cut(image, self.step, self.compactness, self.needs_costly_sums)
        in_bands(paint_rows, len(labels), labels, self.merge(graph, scale)[-1], labels, least=500)
        return image.full_labels(labels, image.whole_factor())

    def many_regions(self, openers: Sequence[Callable[[], WorkingImage]], scale: float, device: str) -> list:
        if device == "cpu":
            return parallel_map(lambda opener: self.regions(opener(), scale), openers)
        from .gpu import segment_on_gpu

        return segment_on_gpu(parallel_map(lambda opener: opener(), openers), self, scale)

    def trained(self, samples: Sequence[Sample], effort: float) -> "Merger":
        from .training import train_like

        return train_like(self, samples, rounds=min(round(2 * effort), 4) or 1)

    def place(self, device: str, photos: Sequence[Any] = ()) -> str:
        if self.needs_costly_sums and (device == "cuda" or any(map(on_gpu, photos))):
            raise devices.DeviceError('Histograms and variances run on the CPU only. Use device="cpu".')
        return super().place("cpu" if self.needs_costly_sums and device == "auto" else device, photos)

    @classmethod
    def agrees_on_gpu(cls) -> bool:
        openers = [lambda: WorkingImage(trial_photo())]
        return np.array_equal(*(cls.load().many_regions(openers, 0.125, on)[0] for on in ("cuda", "cpu")))

    def merge(self, graph: Graph, scale: float = 1.0) -> np.ndarray:
        """(levels, K) int32: each superpixel's region after each level. A larger `scale` gives fewer."""
        if self.needs_costly_sums and graph.regions.shape[1] == REGION_COLUMNS:
            raise ValueError("These weights use histograms or variances: build the graph with costly=True.")
        check_scale(scale)
        thresholds, areas = (path[:, 0] * scale ** path[:, 1] for path in (self.thresholds, self.least_areas))
        pixels = graph.regions[:, AREA].sum()
        growth = max(pixels / FAMILIAR_PIXELS, 1)
        # On a small picture, the least areas as they stand would swallow everything.
        return merge_levels(graph, self.weights, thresholds, np.minimum(areas * growth, pixels / 10))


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
            # Weights that trust a boundary map barely weigh colour, yet black and white must stay apart.
            if weights[level, DH] and features[edge, DC] > _PLAIN_CONTRAST:
                distances[edge] = max(distances[edge], features[edge, DC] / _PLAIN_CONTRAST - 1)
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
    pairs, mask = graph.edges[:, LOW] << bits | graph.edges[:, HIGH], (1 << bits) - 1
    reach = np.abs(distances).max() if len(distances) else 0.0
    if not np.isfinite(reach) or len(distances) != len(pairs):
        raise ValueError("EGB needs one finite distance for each edge.")
    zero, in_steps = 1 << _DISTANCE_BITS - 1, reach < 15.99 and max(reach, threshold) > 2**-8
    if in_steps:
        keys = _radix_sort(
            (distances * _STEPS + zero + 0.5).astype(np.int64) << 2 * bits | pairs, _DISTANCE_BITS + 2 * bits
        )
    else:  # Distances in other units than ours are sorted as they are, which is slower.
        keys = np.argsort(pairs)
        keys = keys[np.argsort(distances[keys], kind="mergesort")]

    parent, members = np.arange(count).astype(np.uint32), np.ones(count)
    area, limit = graph.regions[:, AREA].copy(), np.full(count, threshold)
    for by_area in (False, True):
        refused = 0
        for key in keys:
            pair = key if in_steps else pairs[key]
            one, other = _find(parent, pair >> bits & mask), _find(parent, pair & mask)
            if one == other:
                continue
            distance = ((key >> 2 * bits) - zero) / _STEPS if in_steps else distances[key]
            small = min(area[one], area[other]) < least_area
            if small if by_area else distance <= min(limit[one], limit[other]):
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
