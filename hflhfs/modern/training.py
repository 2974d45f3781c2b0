"""Train `best` on people's boundaries."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import tqdm

from ..datasets import Sample
from ..hfl import as_tensor
from .features import ZOOM, frozen_features, on_grid
from .models import Best
from .optimiser import Muon

View = list[torch.Tensor]
"""The decoder's inputs for one photo, then the (1, 2, H, W) targets."""

REACH = 3
BEST_LAYOUT = [16, 32, 48, 64], [1, 1, 1, 2]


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


def train_best(
    views: Sequence[View], steps: int = 3500, dropout: float = 0.2, start: Best | None = None
) -> Best:
    """Fit the decoder to `best_view`s, afresh or gently from `start`.

    `dropout` hides that share of the frozen channels at each step.
    """
    random = np.random.default_rng(0)

    def draw() -> View:
        batch = _crops(views, 4, 192, 16, random)
        for maps in batch[1:-1]:
            maps *= maps.new_tensor(random.random((*maps.shape[:2], 1, 1)) >= dropout) / (1 - dropout)
        return batch

    def loss(_progress: float) -> torch.Tensor:
        *inputs, targets = draw()
        return boundary_loss(
            network(*(m.contiguous(memory_format=torch.channels_last) for m in inputs)), targets
        )

    model = start or Best.fresh([maps.shape[1] for maps in views[0][1:-1]], *BEST_LAYOUT)
    network = model.network(draw()[0].device)
    fit(network, loss, steps, 6e-4 if start else 6e-3, decay=0.3)
    return model.with_parameters(network)


def boundary_loss(logits: torch.Tensor, targets: torch.Tensor, elsewhere: float = 0.1) -> torch.Tensor:
    """Cross-entropy of both maps. Agreement is only ever read on a line, so it counts less `elsewhere`."""
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    place, agreement = losses.unbind(1)
    return (place + agreement * (elsewhere + logits[:, 0].detach().sigmoid() + targets[:, 0])).mean()


def fit(
    network: nn.Module, loss: Callable[[float], torch.Tensor], steps: int, rate: float, decay: float
) -> None:
    """Descend `loss`, which draws its own batch and is told what share of the steps is done."""
    optimiser = Muon(network, decay)
    for step in tqdm(range(steps), "Training", leave=False, disable=None):
        network.zero_grad()
        loss(step / steps).backward()
        optimiser.step(rate * min((step + 1) / 20, 1, (1 - step / steps) / 0.7))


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
