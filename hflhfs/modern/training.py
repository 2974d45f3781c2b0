"""Train `best` on people's boundaries, and distil `fast` from it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import cv2
import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from ..datasets import Sample
from ..hfl import as_tensor
from .backbones import standardise
from .features import ZOOM, frozen_features, on_grid
from .models import Best, DenseModel, Fast
from .optimiser import Muon

Model = TypeVar("Model", bound=DenseModel)
View = list[torch.Tensor]
"""A network's inputs for one photo, then the (1, 2, H, W) targets."""

REACH = 3
BEST_LAYOUT = [16, 32, 48, 64], [1, 1, 1, 2]
FAST_LAYOUT = [0, 1, 1, 2, 2], [16, 24, 48, 64, 96], [0, 1, 1, 1, 0]


def human_targets(boundaries: np.ndarray) -> np.ndarray:
    """(2, H, W) from the annotators' (A, H, W) lines: their blurred mean, and the share within 3 pixels."""
    place = cv2.GaussianBlur(boundaries.mean(0, np.float32), (0, 0), 1) * (2 * np.pi) ** 0.5
    distances = [cv2.distanceTransform((~lines).astype(np.uint8), cv2.DIST_L2, 5) for lines in boundaries]
    corners = np.stack([place, (REACH + 0.5 - np.array(distances)).clip(0, 1).mean(0)]).clip(0, 1)
    # A boundary pixel stands for its lower right corner. At the centres, a mirror image stays true.
    return np.array([cv2.blur(each, (2, 2), borderType=cv2.BORDER_REPLICATE) for each in corners], np.float32)


def best_view(sample: Sample, mirrored: bool = False, zoom: float = 1.0) -> View:
    """One copy of a sample with its frozen features, which cost far more than a step of training."""
    both = torch.cat([as_tensor(sample.image), torch.from_numpy(human_targets(sample.boundaries))])
    both = on_grid(both.flip(2) if mirrored else both, ZOOM * zoom)
    return [*frozen_features(both[:, :3]), both[:, 3:].half()]


def fast_view(image: np.ndarray, targets: np.ndarray) -> View:
    """A photo with (2, H, W) targets in [0, 1]: the teacher's maps, people's, or a mix."""
    return [standardise(as_tensor(image)[None]).half(), torch.tensor(targets)[None].half()]


def train_best(
    views: Sequence[View], steps: int = 3500, dropout: float = 0.2, start: Best | None = None
) -> Best:
    """Fit the decoder to `best_view`s, afresh or gently from `start`.

    `dropout` hides that share of the frozen channels at each step.
    """

    def draw(random: np.random.Generator) -> View:
        batch = _crops(views, 4, 192, 16, random)
        for maps in batch[1:-1]:
            maps *= maps.new_tensor(random.random((*maps.shape[:2], 1, 1)) >= dropout) / (1 - dropout)
        return batch

    layout = [maps.shape[1] for maps in views[0][1:-1]], *BEST_LAYOUT
    return _fit(start or Best.fresh(*layout), draw, steps, 6e-4 if start else 6e-3, decay=0.3)


def train_fast(views: Sequence[View], steps: int = 9000, start: Fast | None = None) -> Fast:
    """Fit the U-Net to `fast_view`s, mirrored, turned and tinted: afresh, or gently from `start`."""

    def draw(random: np.random.Generator) -> View:
        batch = _crops(views, 4, 160, 1, random)
        batch = [each.flip(3) for each in batch] if random.random() < 0.5 else batch
        batch = [each.transpose(2, 3) for each in batch] if random.random() < 0.2 else batch
        gain, tint = (batch[0].new_tensor(random.normal(0, 0.1, (4, c, 1, 1))) for c in (1, 3))
        return [batch[0] * gain.exp() + tint, batch[1]]

    # No layer normalises, so the decay must hold each one's gain near 1. With a weak one, the network dies.
    return _fit(start or Fast.fresh(*FAST_LAYOUT), draw, steps, 3e-4 if start else 2e-3, decay=0.5)


def boundary_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Cross-entropy of both maps. Agreement is only ever read on a line, so it counts most there."""
    place, agreement = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none").unbind(
        1
    )
    return (place + agreement * (0.1 + logits[:, 0].detach().sigmoid() + targets[:, 0])).mean()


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


def _fit(
    model: Model, draw: Callable[[np.random.Generator], View], steps: int, rate: float, decay: float
) -> Model:
    random = np.random.default_rng(0)
    network = model.network(draw(random)[0].device)
    optimiser = Muon(network, decay)
    for step in tqdm(range(steps), "Training", leave=False, disable=None):
        *inputs, targets = draw(random)
        network.zero_grad()
        logits = network(*(each.contiguous(memory_format=torch.channels_last) for each in inputs))
        boundary_loss(logits, targets).backward()
        optimiser.step(rate * min((step + 1) / 20, 1, (1 - step / steps) / 0.7))
    return model.with_parameters(network)
