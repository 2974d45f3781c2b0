"""The trained `best` and `fast` models, as they are stored and run."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import cv2
import numpy as np
import torch
from torch import nn

from ..storage import Stored
from .backbones import standardise
from .features import ZOOM, frozen_features, on_grid
from .layers import UNet, feature_decoder


@dataclass(frozen=True, eq=False, repr=False)
class DenseModel(Stored):
    """A network's layout, as its constructor takes it, and all its parameters in a row."""

    front: np.ndarray
    widths: np.ndarray
    depths: np.ndarray
    parameters: np.ndarray

    def build(self) -> nn.Module:
        raise NotImplementedError

    def inputs(self, planes: torch.Tensor) -> list[torch.Tensor]:
        """What the network reads for a (3, H, W) image in [0, 1]."""
        raise NotImplementedError

    @classmethod
    def fresh(cls, front: list[int], widths: list[int], depths: list[int], **options: int) -> Self:
        """An untrained model, the same on every call."""
        empty = cls(np.array(front), np.array(widths), np.array(depths), np.zeros(0), **options)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            return empty.with_parameters(empty.build())

    def with_parameters(self, network: nn.Module) -> Self:
        """The stored form of this model's `network`, after it has been trained."""
        row = torch.cat([each.detach().cpu().reshape(-1) for each in network.parameters()])
        return replace(self, parameters=row.half().numpy())

    def network(self, device: torch.device) -> nn.Module:
        """A new torch module with these parameters."""
        # Drawing first values would take time, and move the caller's random state.
        with torch.device("meta"):
            network: Any = self.build()
        shapes = {name: each.shape for name, each in network.named_parameters()}
        parts = torch.tensor(self.parameters, device=device).split([s.numel() for s in shapes.values()])
        state = {name: part.view(shape).float() for (name, shape), part in zip(shapes.items(), parts)}
        network.load_state_dict(state, assign=True)
        return network.to(memory_format=torch.channels_last)

    def predict(self, planes: torch.Tensor, shape: tuple[int, ...] | None = None) -> np.ndarray:
        """`logits` for a (3, h, w) image in [0, 1], at its own size or at `shape`."""
        return self.logits(self.inputs(planes), shape or planes.shape[1:])

    def logits(self, inputs: list[torch.Tensor], shape: tuple[int, ...]) -> np.ndarray:
        """(2, H, W) float32 at the pixel centres of an image of `shape`: the place, then the agreement."""
        with torch.inference_mode():
            inputs = [each.float().contiguous(memory_format=torch.channels_last) for each in inputs]
            planes = _network(self, inputs[0].device)(*inputs)[0].contiguous().cpu().numpy()
        result = np.empty((2, *shape[:2]), np.float32)
        for plane, target in zip(planes, result):
            cv2.resize(plane, target.shape[::-1], target, interpolation=cv2.INTER_CUBIC)
        return result


class Best(DenseModel):
    """A small decoder on frozen Hiera and DINOv2 features."""

    kind: ClassVar[str] = "best"

    def build(self) -> nn.Module:
        return feature_decoder(self.front.tolist(), self.widths.tolist(), self.depths.tolist())

    @staticmethod
    def inputs(planes: torch.Tensor) -> list[torch.Tensor]:
        return frozen_features(on_grid(planes, ZOOM))


@dataclass(frozen=True, eq=False, repr=False)
class Fast(DenseModel):
    """A small U-Net that has learned from `Best`."""

    kind: ClassVar[str] = "fast"
    stride: int = 2
    """Of the finest level. Files of format version 1 hold none."""

    def build(self) -> nn.Module:
        return UNet(self.front.tolist(), self.widths.tolist(), self.depths.tolist(), self.stride)

    def inputs(self, planes: torch.Tensor) -> list[torch.Tensor]:
        return [standardise(on_grid(planes, cell=self.stride << len(self.widths) - 1))]


MODELS: dict[str, type[DenseModel]] = {"fast": Fast, "best": Best}


_network = lru_cache(4)(DenseModel.network)
