"""Candidate points from Structured Edges (HFL section 3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ..._core.lines import RING, suppress, triangle_filter
from ..._core.storage import Stored
from ..._core.thinning import REMOVABLE
from ..._core.working import WorkingImage, as_tensor
from ...datasets import Sample
from ...devices import agree, why_no_gpu
from ...models import Model, trial_photo
from .channels import PLANES, feature_channels
from .training import grow_trees
from .votes import CHILD, MASK, THRESHOLD, TREES_PER_LOCATION, count_votes

CANDIDATE_THRESHOLD = 0.035


@dataclass(frozen=True, eq=False, repr=False)
class Forest(Stored, Model):
    """Trees one after another, each breadth first, so that no links need storing."""

    kind = "se"
    gpu_library = "torch"
    learns_from_regions = True
    tree_sizes: np.ndarray
    is_split: np.ndarray
    features: np.ndarray
    split_features: np.ndarray
    thresholds: np.ndarray
    leaf_masks: np.ndarray

    def masks(self, leaves: np.ndarray) -> np.ndarray:
        """The (N, 16, 16) segment numbers that the given leaves predict."""
        return (self.leaf_masks[leaves, :, None] >> 2 * np.arange(MASK) & 3).astype(np.uint8)

    def boundaries(self, image: WorkingImage) -> Any:
        return image.full_lines(structured_edges(image.planes, self))

    def trained(self, samples: Sequence[Sample], effort: float) -> "Forest":
        return train_forest(samples, round(effort * min(5000 * len(samples), 1_000_000)) or 1)

    @classmethod
    def agrees_on_gpu(cls) -> bool:
        return agree(lambda on: soft_edges(as_tensor(trial_photo(), on), cls.load()).cpu(), 0.01)


def train_forest(
    samples: Sequence[Sample], patches: int = 1_000_000, trees: int = 8, leaf_size: int = 8, seed: int = 0
) -> Forest:
    """Grow `trees` trees, each on its own draw of `patches` patches from the samples and their mirrors.

    Half the patches lie within 8 px of a boundary. More score better; a larger `leaf_size` saves space.
    """
    if min(len(samples), patches, trees, leaf_size) < 1:
        raise ValueError("Training needs at least one sample, and patches, trees and leaf_size of 1 or more.")
    return Forest(**grow_trees(samples, patches, trees, leaf_size, seed))


@lru_cache(4)
def _laid_out(forest: Forest, width: int, device: torch.device) -> tuple[torch.Tensor, ...]:
    """The nodes, roots and masks that `vote` reads, for feature planes of that width."""
    splits, drawn = forest.is_split, forest.leaf_masks.any(1)
    trees = np.repeat(np.arange(len(forest.tree_sizes)), forest.tree_sizes)
    nodes = np.zeros((len(splits), 4), np.int32)
    nodes[splits, :2] = (forest.features @ np.array([width * PLANES, PLANES, 1]))[forest.split_features]
    nodes[splits, THRESHOLD] = forest.thresholds
    nodes[splits, CHILD] = 2 * np.arange(splits.sum()) + trees[splits] + 1
    nodes[~splits, CHILD] = ~(np.cumsum(drawn) * drawn)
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
    return torch.tanh(3 * suppress(soft_edges(image, forest), fade=min(min(image.shape[1:]) // 8, 5)))


def candidates(edges: torch.Tensor, threshold: float = CANDIDATE_THRESHOLD) -> torch.Tensor:
    """The (H, W) bool map of the points that HFL will judge. A lower `threshold` gives more."""
    mask, removable = edges >= threshold, torch.tensor(REMOVABLE, device=edges.device)
    for phase in (0, 1, 0, 1):  # Two rounds of the benchmark's thinning are all that a suppressed map needs.
        padded = functional.pad(mask.byte(), (1, 1, 1, 1)).unfold(0, len(mask), 1).unfold(1, mask.shape[1], 1)
        code: Any = sum(padded[1 + down, 1 + across] << bit for bit, (down, across) in enumerate(RING))
        mask &= ~removable[phase][code.int()]
    return mask
