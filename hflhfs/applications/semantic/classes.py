"""Each pixel's probabilities of the 21 VOC classes, from a small head on DINOv2 or from torchvision."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ... import devices
from ..._core.checks import check_choice
from ..._core.descent import descend
from ..._core.networks import standardise
from ..._core.storage import Stored
from ..._core.working import as_tensor
from ...datasets import CLASSES
from ...images import FilePath, ImageLike, as_rgb
from ...models import trial_photo
from ...modern.backbones import dino_layers

TOKENS = 1000
LAYERS = (8, 9, 10, 11)
TRAINED_SIDE = 520
TORCHVISION = {"fcn": "fcn_resnet50", "deeplabv3": "deeplabv3_resnet50"}


@dataclass(frozen=True, eq=False, repr=False)
class ClassHead(Stored):
    """Two layers that turn a patch's DINOv2 features into the 21 classes' logits."""

    kind = "classes"
    hidden_weights: np.ndarray
    hidden_bias: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    def probabilities(self, features: torch.Tensor, shape: Sequence[int]) -> np.ndarray:
        """(21, H, W) float32 for an image of `shape`, from its `patch_features`."""
        features = features.float()
        hidden, bias, output, offset = map(features.new_tensor, vars(self).values())
        return _spread(((features @ hidden + bias).relu() @ output + offset).permute(2, 0, 1), shape)


def patch_features(image: ImageLike, device: str = "cpu") -> torch.Tensor:
    """(h, w, 1536) float16: DINOv2's last four layers on a grid of about 1,000 patches."""
    planes = as_tensor(image, device)[None]
    zoom = (TOKENS / planes[0, 0].numel()) ** 0.5
    grid = [min(max(round(length * zoom), 1), TOKENS // 4) for length in planes.shape[2:]]
    return torch.cat(dino_layers(planes, grid, LAYERS), 1)[1:].view(*grid, -1).half()


def class_probabilities(
    image: ImageLike,
    *,
    classifier: Any = "dinov2",
    device: str = "auto",
    weights: ClassHead | FilePath | None = None,
) -> np.ndarray:
    """(21, H, W) float32 probabilities of `datasets.CLASSES`, which take 84 bytes a pixel.

    classifier: "dinov2", our head on DINOv2-small (88 MB, downloaded once); torchvision's "fcn" or
    "deeplabv3"; or a torch module like those. weights: your own `ClassHead`, or its file.
    """
    # A trial of DINOv2 needs its download, which another classifier should not cause.
    trial = _agrees_on_gpu if classifier == "dinov2" else _convolves_on_gpu
    image, device = as_rgb(image), devices.resolve(device, "torch", trial)
    if classifier == "dinov2":
        return ClassHead.load(weights).probabilities(patch_features(image, device), image.shape)
    if weights is not None:
        raise ValueError('weights belong to classifier="dinov2". Pass another network itself as classifier.')
    network = classifier if isinstance(classifier, torch.nn.Module) else _torchvision(classifier, device)
    if network.training:
        raise ValueError("The classifier is in training mode. Call its eval() first.")
    planes = as_tensor(image, str(next(network.parameters()).device))[None]
    # torchvision's networks know objects at the size that they were trained at. A strip must stay bounded.
    zoom = min(TRAINED_SIDE / min(image.shape[:2]), 4 * TRAINED_SIDE / max(image.shape[:2]))
    size = [max(round(length * zoom), 1) for length in image.shape[:2]]
    planes = functional.interpolate(planes, size, mode="bilinear", antialias=True)
    with torch.no_grad():
        logits = network(standardise(planes))["out"][0]
    if len(logits) != len(CLASSES):
        raise ValueError(f"The classifier gives {len(logits)} classes, not VOC's {len(CLASSES)}.")
    return _spread(logits, image.shape)


def _agrees_on_gpu() -> bool:
    return devices.agree(
        lambda on: ClassHead.load().probabilities(patch_features(trial_photo(), on), (8, 8)), 0.005
    )


def _convolves_on_gpu() -> bool:
    return devices.agree(
        lambda on: torch.conv2d(x := as_tensor(trial_photo(), on)[None], x[..., :3, :3]).cpu(), 0.05
    )


@lru_cache(1)
def _torchvision(name: str, device: str) -> torch.nn.Module:
    from torchvision.models import get_model

    check_choice("classifier, unless a torch module,", name, ("dinov2", *TORCHVISION))
    try:
        return get_model(TORCHVISION[name], weights="DEFAULT").to(device).eval()
    except OSError as error:
        raise OSError(f'Could not download {name} ({error}). Try classifier="dinov2".') from error


def _spread(logits: torch.Tensor, shape: Sequence[int]) -> np.ndarray:
    return functional.interpolate(logits[None], shape[:2], mode="bilinear")[0].softmax(0).cpu().numpy()


def as_probabilities(probabilities: Any, shape: tuple[int, ...], classes: int | None = 21) -> np.ndarray:
    """(classes, H, W) float32 that sums to 1 at each pixel of an image of `shape`. Classes may come last."""
    values = np.asarray(probabilities.detach().cpu() if hasattr(probabilities, "detach") else probabilities)
    size = tuple(shape[:2])
    if values.ndim == 3 and values.shape[1:] != size and values.shape[:2] == size:
        values = values.transpose(2, 0, 1)
    if values.ndim != 3 or values.shape[1:] != size or len(values) != (classes or len(values) or 1):
        raise ValueError(
            f"The probabilities have shape {values.shape}, but this image needs "
            f"({classes or 'classes'}, {size[0]}, {size[1]}), with the background first."
        )
    if values.dtype.kind not in "fb" or not (values.min() >= 0 and values.max() <= 1 + 1e-3):
        raise ValueError(
            f"Probabilities are floats in [0, 1] with no NaN, but these are {values.dtype} from "
            f"{values.min():g} to {values.max():g}. If they are logits, apply a softmax."
        )
    values = values.astype(np.float32, copy=False)
    if np.abs(values.sum(0) - 1).max() > 0.05:
        raise ValueError("The probabilities must sum to 1 at each pixel. Divide by their sum.")
    return values


def patch_shares(classes: np.ndarray, grid: Sequence[int]) -> torch.Tensor:
    """(h, w, 21): the share of each patch that each class covers. Void pixels count for none."""
    planes = torch.from_numpy(classes) == torch.arange(len(CLASSES), dtype=torch.uint8)[:, None, None]
    return functional.adaptive_avg_pool2d(planes.float(), (grid[0], grid[1])).permute(1, 2, 0)


def train_class_head(
    features: Sequence[torch.Tensor],
    classes: Sequence[np.ndarray],
    steps: int = 1500,
    hidden: int = 192,
    dropout: float = 0.5,
    balance: float = 0.3,
) -> ClassHead:
    """Fit a head to each image's `patch_features` and (H, W) true classes.

    More `steps` or `hidden` fit more closely, more `dropout` less. More `balance` favours rare classes.
    """
    inputs = torch.cat([each.flatten(0, 1) for each in features])
    targets = torch.cat([patch_shares(truth, f.shape).flatten(0, 1) for f, truth in zip(features, classes)])
    random = np.random.default_rng(0)
    chances = (targets @ (targets.mean(0) + 1e-6) ** -balance).double().numpy()
    batches = torch.from_numpy(random.choice(len(inputs), (steps, 512), p=chances / chances.sum()))
    deviation, mean = torch.std_mean(inputs[batches[:40].ravel()].float(), 0)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        first, second = nn.Linear(inputs.shape[1], hidden), nn.Linear(hidden, len(CLASSES))
    masks = torch.from_numpy(random.random((4096, inputs.shape[1])) >= dropout) / (1 - dropout) / deviation

    def loss(batch: torch.Tensor) -> torch.Tensor:
        start = random.integers(len(masks) - len(batch))  # Fresh dropout would cost more than the step.
        logits = second(first((inputs[batch] - mean) * masks[start : start + len(batch)]).relu())
        return functional.cross_entropy(logits, targets[batch])

    optimiser = torch.optim.AdamW([*first.parameters(), *second.parameters()], weight_decay=1, fused=True)
    descend(optimiser, map(loss, batches), steps, 1e-3)
    weights = first.weight.detach() / deviation
    arrays = weights.T.half(), first.bias - weights @ mean, second.weight.T, second.bias
    return ClassHead(*(array.detach().contiguous().numpy() for array in arrays))
