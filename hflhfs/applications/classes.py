"""Each pixel's probabilities of the 21 VOC classes, from a small head on DINOv2 or from torchvision."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import torch
from torch.nn import functional

from ..datasets import CLASSES
from ..hfl import as_tensor
from ..images import FilePath, ImageLike
from ..modern.backbones import dino_layers, standardise
from ..storage import Stored

TOKENS = 1000
LAYERS = (8, 9, 10, 11)
TORCHVISION = {"fcn": "fcn_resnet50", "deeplabv3": "deeplabv3_resnet50"}


@dataclass(frozen=True, eq=False, repr=False)
class ClassHead(Stored):
    """Two layers that turn a patch's DINOv2 features into the 21 classes' logits."""

    kind: ClassVar[str] = "classes"
    hidden_weights: np.ndarray
    hidden_bias: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    def logits(self, features: torch.Tensor) -> torch.Tensor:
        """(21, h, w) from (h, w, F)."""
        hidden, bias, output, offset = (
            torch.tensor(a).to(features.device).float() for a in vars(self).values()
        )
        return ((features.float() @ hidden + bias).relu() @ output + offset).permute(2, 0, 1)

    def probabilities(self, features: torch.Tensor, shape: Sequence[int]) -> np.ndarray:
        """(21, H, W) float32 for an image of `shape`, from its `patch_features`."""
        return _spread(self.logits(features), shape)


def patch_features(image: ImageLike, device: str = "cpu") -> torch.Tensor:
    """(h, w, 1536) float16: DINOv2's last four layers on a grid of about 1,000 patches."""
    planes = as_tensor(image, device)[None]
    zoom = (TOKENS / planes[0, 0].numel()) ** 0.5
    grid = [min(max(round(length * zoom), 1), TOKENS // 4) for length in planes.shape[2:]]
    return torch.cat(dino_layers(planes, grid, LAYERS), 1)[1:].view(*grid, -1).half()


def predict(
    image: np.ndarray, classifier: Any, weights: ClassHead | FilePath | None, device: str
) -> np.ndarray:
    """(21, H, W) probabilities by "dinov2", "fcn", "deeplabv3", or a network like torchvision's."""
    if classifier == "dinov2":
        return ClassHead.load(weights).probabilities(patch_features(image, device), image.shape)
    if weights is not None:
        raise ValueError('weights belong to classifier="dinov2". Pass another network itself as classifier.')
    network = classifier if isinstance(classifier, torch.nn.Module) else _torchvision(classifier, device)
    if network.training:
        raise ValueError("The classifier is in training mode. Call its eval() first.")
    planes = as_tensor(image, str(next(network.parameters()).device))[None]
    with torch.no_grad():
        logits = network(standardise(planes))["out"][0]
    if len(logits) != len(CLASSES):
        raise ValueError(f"The classifier gives {len(logits)} classes, not VOC's {len(CLASSES)}.")
    return _spread(logits, image.shape)


@lru_cache(1)
def _torchvision(name: str, device: str) -> torch.nn.Module:
    from torchvision.models import get_model

    if name not in TORCHVISION:
        raise ValueError(f'classifier must be "dinov2", "fcn", "deeplabv3" or a torch module, not {name!r}.')
    try:
        return get_model(TORCHVISION[name], weights="DEFAULT").to(device).eval()
    except OSError as error:
        raise OSError(
            f'Could not download {TORCHVISION[name]} ({error}). Try classifier="dinov2".'
        ) from error


def _spread(logits: torch.Tensor, shape: Sequence[int]) -> np.ndarray:
    return functional.interpolate(logits[None], shape[:2], mode="bilinear")[0].softmax(0).cpu().numpy()
