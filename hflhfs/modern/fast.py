"""`fast`: a small U-Net, trained on a teacher's maps or people's, with DINOv2's features as hints."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from .._core.descent import Muon, descend
from .._core.networks import standardise
from .._core.thinning import label_boundaries
from .._core.working import as_tensor
from ..datasets import Sample
from .backbones import dino_maps
from .dense import DenseModel, boundary_loss, human_targets, on_grid, tuning_steps
from .hierarchy import MergeRule
from .layers import UNet, normalised

LAYOUT = [0, 1, 2, 2], [24, 40, 64, 112], [0, 1, 1, 0]
STRIDE = 3
HINTED_LEVEL = 2
CROPS, SIDE = 6, 192


@dataclass(frozen=True, eq=False, repr=False)
class Fast(DenseModel):
    """The quickest accurate model, which has learned from `Best` and needs no download."""

    kind = "fast"
    rule = MergeRule(large=0.05, colour=0.4, blur=0.7)
    radius = 4
    stride: int = 2
    """Of the finest level. Files of format version 1 hold none."""

    def build(self) -> nn.Module:
        return UNet(self.front.tolist(), self.widths.tolist(), self.depths.tolist(), self.stride)

    def inputs(self, planes: torch.Tensor) -> list[torch.Tensor]:
        return [standardise(on_grid(planes, cell=self.stride << len(self.widths) - 1))]

    def trained(self, samples: Sequence[Sample], effort: float) -> "Fast":
        views = [fast_view(sample.image, human_targets(sample.boundaries)) for sample in samples]
        return train_fast(views, tuning_steps(len(samples), effort), start=self)


class FastView(NamedTuple):
    """Maps of one photo, with their channels last. The hints are on a coarser grid."""

    image: np.ndarray
    targets: np.ndarray
    hints: np.ndarray


def fast_view(image: np.ndarray, targets: np.ndarray, hints: np.ndarray | None = None) -> FastView:
    """A photo with (2, H, W) targets in [0, 1], and any (h, w, C) hints. Give all views hints, or none."""
    hints = np.zeros((1, 1, 1), np.float32) if hints is None else hints
    return FastView(image, np.ascontiguousarray(targets.transpose(1, 2, 0), np.float32), hints)


def hint_features(image: np.ndarray) -> np.ndarray:
    """(h, w, 768) float16: two layers of DINOv2, for every 20 pixels."""
    grid = [max(round(length / 20), 1) for length in image.shape[:2]]
    return torch.cat(dino_maps(as_tensor(image)[None], grid, (4, 8)), 2).half().numpy()


def main_components(features: Sequence[np.ndarray], count: int = 64) -> list[np.ndarray]:
    """Many photos' (h, w, F) features as (h, w, count) float32, half whitened, of mean variance 1."""
    rows = np.concatenate([maps.reshape(-1, maps.shape[2])[::5] for maps in features], dtype=np.float32)
    variances, axes = (each[..., -count:] for each in np.linalg.eigh(np.cov(rows.T, dtype=np.float32)))
    spreads = np.sqrt(variances.clip(1e-6))
    mean, axes = rows.mean(0), axes / np.sqrt(spreads * spreads.mean())
    return [(maps - mean) @ axes for maps in features]


def train_fast(views: Sequence[FastView], steps: int = 22000, start: Fast | None = None) -> Fast:
    """Fit the U-Net to `fast_view`s, afresh or gently from `start`. More `steps` fit more closely."""
    random = np.random.default_rng(0)
    areas = np.array([view.image.size for view in views])
    model = start or Fast.fresh(*LAYOUT, stride=STRIDE)
    network: Any = model.network(torch.device("cpu"))
    level = min(HINTED_LEVEL, len(model.widths) - 1)
    hint_head = nn.Parameter(torch.zeros(views[0].hints.shape[2], model.widths[level], 1, 1))
    middles: list[torch.Tensor] = []
    network.decoder.blocks[level].register_forward_hook(lambda *call: middles.append(call[-1]))

    def loss(progress: float) -> torch.Tensor:
        chosen = [views[index] for index in random.choice(len(views), CROPS, p=areas / areas.sum())]
        crops = [_crop(view, model.stride << level, random) for view in chosen]
        if not start and random.random() < 0.2:
            crops[0] = _flat_shapes(np.zeros_like(crops[0].hints), random)
        pixels, targets, hints = (torch.from_numpy(np.stack(m)).permute(0, 3, 1, 2) for m in zip(*crops))
        gain, tint = (torch.tensor(random.normal(0, 0.1, (CROPS, c, 1, 1))).float() for c in (1, 3))
        logits = network(standardise(pixels / 255) * gain.exp() + tint)
        misses = (functional.conv2d(middles.pop(), hint_head) - hints) * (hints != 0)
        # The hints fade, so that the whole network ends up serving the boundaries.
        hint_loss = 0.4 * (1 - progress) * misses.square().mean()
        return boundary_loss(logits, targets.contiguous(), elsewhere=0.5) + hint_loss

    trained = nn.ModuleDict({"network": network, "hints": nn.ParameterDict({"head": hint_head})})
    # From `start`, a higher rate soon forgets the photos that it no longer sees.
    with nullcontext() if start else normalised(network):
        losses = (loss(step / steps) for step in range(steps))
        descend(Muon(trained, 0.1), losses, steps, 1e-4 if start else 4e-3, 20, 0.7)
    return model.with_parameters(network)


def _crop(view: FastView, hint_stride: int, random: np.random.Generator) -> FastView:
    size = np.array(view.image.shape[1::-1])
    reach = min(SIDE * np.exp(random.uniform(-0.2, 0.25)), *size) / 2
    # Drawing from beyond the frame gives the pixels near it their share of the crops.
    centre = random.uniform(reach / 2, size - reach / 2).clip(reach, size - reach)
    turn = np.diag([random.choice([-1, 1]), 1])[:, :: -1 if random.random() < 0.15 else 1]
    crops = []
    for maps, side in zip(view, (SIDE, SIDE, SIDE // hint_stride)):
        density = np.array(maps.shape[1::-1]) / size
        linear = density[:, None] * turn * 2 * reach / side
        matrix = np.c_[linear, centre * density - 0.5 - linear.sum(1) * (side - 1) / 2]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(maps, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        crops.append(crop.reshape(side, side, -1))
    return FastView(*crops)


def _flat_shapes(hints: np.ndarray, random: np.random.Generator) -> FastView:
    """Flat colours, parted by up to two straight edges. No photo is so clean, or so exactly labelled."""
    rows, columns = np.mgrid[:SIDE, :SIDE] - SIDE / 2
    labels = np.zeros((SIDE, SIDE), np.int32)
    for _ in range(random.integers(3)):
        angle = random.uniform(0, np.pi) if random.random() < 0.5 else random.integers(2) * np.pi / 2
        labels = 2 * labels + (rows * np.sin(angle) + columns * np.cos(angle) > random.uniform(-80, 80))
    image = random.integers(-30, 286, (4, 3)).clip(0, 255).astype(np.uint8)[labels]
    return fast_view(image, human_targets(label_boundaries(labels)[None]), hints)
