"""`best`: a small decoder on frozen Hiera and DINOv2 features, trained on people's boundaries."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from .._core.descent import Muon, descend
from .._core.networks import standardise
from .._core.working import as_tensor
from ..datasets import Sample
from .backbones import dino_maps, hiera_layers
from .dense import DenseModel, boundary_loss, human_targets, on_grid, tuning_steps
from .hierarchy import MergeRule
from .layers import Decoder

type View = list[torch.Tensor]  # The decoder's inputs for one photo, then the (1, 2, H, W) targets.

ZOOM = 1.2
HIERA_BLOCKS = (0, 2, 6, 9)
DINO_LAYERS = (4, 8, 11)
DINO_SHARE = 0.75  # of Hiera's coarsest grid each way, which halves DINOv2's cost
LAYOUT = [16, 32, 48, 64], [1, 1, 1, 2]


class Best(DenseModel):
    """The most accurate model. Its decoder's finest level reads pixels, and the rest frozen features."""

    kind = "best"
    rule = MergeRule()
    radius = 0

    def build(self) -> nn.Module:
        widths = self.widths.tolist()
        entries = [nn.Conv2d(count, width, 1) for count, width in zip(self.front.tolist(), widths[1:])]
        return Decoder([nn.Conv2d(3, widths[0], 4, 2, 1), *entries], widths, self.depths.tolist())

    @staticmethod
    def inputs(planes: torch.Tensor) -> list[torch.Tensor]:
        return frozen_features(on_grid(planes, ZOOM))

    def trained(self, samples: Sequence[Sample], effort: float) -> "Best":
        return train_best(list(map(best_view, samples)), tuning_steps(len(samples), effort), start=self)


def frozen_features(pixels: torch.Tensor) -> list[torch.Tensor]:
    """For `on_grid` pixels: themselves, then (1, C, h, w) float16 features at strides 4, 8 and 16.

    The last holds 768 channels of Hiera, then 1,152 of DINOv2.
    """
    size = [length // 16 for length in pixels.shape[2:]]
    fine, middle, *coarse = (maps.permute(0, 3, 1, 2) for maps in hiera_layers(pixels, HIERA_BLOCKS))
    for maps in dino_maps(pixels, [round(length * DINO_SHARE) for length in size], DINO_LAYERS):
        coarse.append(functional.interpolate(maps[None].permute(0, 3, 1, 2), size, mode="bilinear"))
    return [maps.half() for maps in (standardise(pixels), fine, middle, torch.cat(coarse, 1))]


def best_view(sample: Sample, mirrored: bool = False, zoom: float = 1.0) -> View:
    """A sample's frozen features, which cost far more than a step of training. `zoom` enlarges it first."""
    both = torch.cat([as_tensor(sample.image), torch.from_numpy(human_targets(sample.boundaries))])
    both = on_grid(both.flip(2) if mirrored else both, ZOOM * zoom)
    return [*frozen_features(both[:, :3]), both[:, 3:].half()]


def train_best(
    views: Sequence[View], steps: int = 3500, dropout: float = 0.2, start: Best | None = None
) -> Best:
    """Fit the decoder to `best_view`s, afresh or gently from `start`.

    More `steps` fit more closely. `dropout` hides that share of the frozen channels at each step.
    """
    random = np.random.default_rng(0)

    def draw() -> View:
        batch = _crops(views, 4, 192, 16, random)
        for maps in batch[1:-1]:
            maps *= maps.new_tensor(random.random((*maps.shape[:2], 1, 1)) >= dropout) / (1 - dropout)
        return batch

    def loss() -> torch.Tensor:
        *inputs, targets = draw()
        logits = network(*(maps.contiguous(memory_format=torch.channels_last) for maps in inputs))
        return boundary_loss(logits, targets)

    model = start or Best.fresh([maps.shape[1] for maps in views[0][1:-1]], *LAYOUT)
    network = model.network(draw()[0].device)
    descend(Muon(network, 0.3), (loss() for _ in range(steps)), steps, 6e-4 if start else 6e-3, 20, 0.7)
    return model.with_parameters(network)


def _crops(views: Sequence[View], count: int, side: int, stride: int, random: np.random.Generator) -> View:
    chosen = [views[index] for index in random.integers(len(views), size=count)]
    side = min(side, *(length // 32 * 32 for view in chosen for length in view[0].shape[2:]))
    if not side:
        raise ValueError("A training photo must be at least 32 pixels each way.")
    crops = []
    for view in chosen:
        size = np.array(view[0].shape[2:])
        # Drawing from beyond the frame gives the pixels near it their share of the crops.
        corner = random.integers(-side // 4, size - side * 3 // 4).clip(0, size - side) // stride * stride
        spans = [np.array([corner, corner + side]).T * maps.shape[2] // size[0] for maps in view]
        crops.append([maps[..., slice(*down), slice(*across)] for maps, (down, across) in zip(view, spans)])
    return [torch.cat(level).float() for level in zip(*crops)]
