"""Candidate points from Structured Edges (HFL section 3.1)."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np
import torch

from ..devices import why_no_gpu
from ..storage import Stored
from .channels import PLANES, feature_channels, triangle_filter
from .suppression import skeleton, suppress
from .votes import MASK, TREES_PER_LOCATION, count_votes

CANDIDATE_THRESHOLD = 0.035


@dataclass(frozen=True, eq=False, repr=False)
class Forest(Stored):
    """Trees one after another, each breadth first, so that no links need storing."""

    kind: ClassVar[str] = "se"
    tree_sizes: np.ndarray
    is_split: np.ndarray
    features: np.ndarray
    split_features: np.ndarray
    thresholds: np.ndarray
    leaf_masks: np.ndarray

    def masks(self, leaves: np.ndarray) -> np.ndarray:
        """The (N, 16, 16) segment numbers that the given leaves predict."""
        return (self.leaf_masks[leaves, :, None] >> 2 * np.arange(MASK) & 3).astype(np.uint8)


@lru_cache(4)
def _laid_out(forest: Forest, width: int, device: torch.device) -> tuple[torch.Tensor, ...]:
    """The nodes, roots and masks that `vote` reads, for feature planes of that width."""
    splits, drawn = forest.is_split, forest.leaf_masks.any(1)
    trees = np.repeat(np.arange(len(forest.tree_sizes)), forest.tree_sizes)
    nodes = np.zeros((len(splits), 4), np.int32)
    nodes[splits, :2] = (forest.features @ np.array([width * PLANES, PLANES, 1]))[forest.split_features]
    nodes[splits, 2] = forest.thresholds
    nodes[splits, 3] = 2 * np.arange(splits.sum()) + trees[splits] + 1
    nodes[~splits, 3] = ~(np.cumsum(drawn) * drawn)
    roots = np.cumsum(forest.tree_sizes) - forest.tree_sizes
    masks = np.pad(forest.leaf_masks[drawn], ((1, 0), (0, 0))).view(np.int32)  # mask 0 is the blank one
    return tuple(torch.from_numpy(array).to(device) for array in (nodes, roots, masks))


def soft_edges(image: torch.Tensor, forest: Forest) -> torch.Tensor:
    """The forest's votes for a (3, H, W) image, before suppression: (H, W) in [0, 1)."""
    features, colours = feature_channels(image)
    if image.is_cuda and why_no_gpu("cupy") is None:
        from .gpu import count_votes_on_gpu

        votes = count_votes_on_gpu(features, colours, *_laid_out(forest, features.shape[1], image.device))
    else:
        arrays = features, colours, *_laid_out(forest, features.shape[1], torch.device("cpu"))
        votes = torch.from_numpy(count_votes(*(array.cpu().numpy() for array in arrays))).to(image.device)
    # Masks' outlines span 15 px, and locations are 2 px apart: in turn 7 and 8 of them cover a pixel.
    rows, columns = (8 - torch.arange(length, device=image.device) % 2 for length in image.shape[1:])
    share = votes[MASK:, MASK:][: len(rows), : len(columns)] / (rows[:, None] * columns * TREES_PER_LOCATION)
    return triangle_filter(share[None], 1)[0]


def structured_edges(image: torch.Tensor, forest: Forest) -> torch.Tensor:
    """The thinned Structured Edges map of a (3, H, W) image: (H, W) in [0, 1)."""
    # Smoothing halves a line's height; this monotone curve spreads the values over the whole range again.
    return torch.tanh(3 * suppress(soft_edges(image, forest)))


def candidates(edges: torch.Tensor, threshold: float = CANDIDATE_THRESHOLD) -> torch.Tensor:
    """The (H, W) bool map of the points that HFL will judge, from a Structured Edges map."""
    return skeleton(edges >= threshold)
