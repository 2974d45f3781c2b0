"""VGG's convolutional layers, and their features at chosen points (HFL sections 3.2 and 3.3)."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import safe_open
from torch.nn import functional

from .._core.checks import check_choice, check_range
from .._core.networks import download, fastest_dtype, standardise
from .._core.storage import notice
from ..images import FilePath

BLOCKS = {"vgg16": (2, 2, 3, 3, 3), "vgg19": (2, 2, 4, 4, 4)}
"""The layers in each of a backbone's five blocks."""

_WIDTHS = 64, 128, 256, 512, 512


def layer_widths(name: str) -> dict[str, int]:
    """The number of feature maps in each convolutional layer, such as {"conv1_1": 64, ...}."""
    check_choice("backbone", name, BLOCKS)
    blocks = enumerate(zip(BLOCKS[name], _WIDTHS), start=1)
    return {f"conv{block}_{layer + 1}": width for block, (count, width) in blocks for layer in range(count)}


def filter_shapes(name: str) -> dict[str, tuple[int, ...]]:
    """The tensors that a backbone needs, under torchvision's names."""
    shapes: dict[str, tuple[int, ...]] = {}
    index, depth = -1, 3
    for layer, width in layer_widths(name).items():
        index += layer.endswith("_1")  # pooling takes a place in the numbering, as each ReLU does
        shapes |= {f"features.{index}.weight": (width, depth, 3, 3), f"features.{index}.bias": (width,)}
        index, depth = index + 2, width
    return shapes


class Backbone:
    """A frozen VGG without its fully connected layers. `load_backbone` makes one.

    `filters` and `biases` list each layer's (out, in, 3, 3) and (out,) tensors. Copy one before changing it.
    """

    def __init__(
        self, name: str, state: Mapping[str, torch.Tensor], device: str, dtype: torch.dtype | None = None
    ) -> None:
        self.name, self.device, self.dtype = name, device, dtype or fastest_dtype(device)
        self.widths = layer_widths(name)
        tensors = [state[key].detach().to(device, self.dtype) for key in filter_shapes(name)]
        self.filters = [each.contiguous(memory_format=torch.channels_last) for each in tensors[::2]]
        self.biases = tensors[1::2]

    def maps(self, image: torch.Tensor, upsampling: float) -> Iterator[torch.Tensor]:
        """Enlarge a (3, H, W) image in [0, 1], and yield each layer's (h, w, C) maps in turn."""
        check_range("upsampling", upsampling, 0.25, 4)
        # A multiple of 16 pools evenly, so that every map covers the image exactly.
        size = [16 * max(round(length * upsampling / 16), 1) for length in image.shape[1:]]
        maps = standardise(functional.interpolate(image[None], size, mode="bilinear"))
        maps = maps.to(self.dtype).contiguous(memory_format=torch.channels_last)
        for name, filters, bias in zip(self.widths, self.filters, self.biases, strict=True):
            if name.endswith("_1") and name != "conv1_1":
                maps = functional.max_pool2d(maps, 2)
            maps = functional.conv2d(maps, filters, bias, padding=1).relu_()
            yield maps[0].permute(1, 2, 0).contiguous()


def interpolator(points: torch.Tensor, shape: tuple[int, ...]) -> Callable[[torch.Tensor], torch.Tensor]:
    """A function that reads (h, w, C) maps at (N, 2) pixels of an image of `shape`, giving (N, C).

    Each value is the mean of the four nearest cells, weighted by nearness. A boundary pixel stands for
    its own lower right corner, as in the benchmark.
    """

    @lru_cache(1)
    def neighbours(height: int, width: int, dtype: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
        cells, shares = [], []
        for axis, length in enumerate((height, width)):
            at = ((points[:, axis] + 1) * (length / shape[axis]) - 0.5).clamp(0, length - 1)
            cells.append(torch.stack([at.floor(), at.ceil()], 1).long())
            shares.append(torch.stack([1 - at.frac(), at.frac()], 1))
        flat = cells[0][:, :, None] * width + cells[1][:, None]
        return flat.view(-1, 4), (shares[0][:, :, None] * shares[1][:, None]).view(-1, 4).to(dtype)

    def sample(maps: torch.Tensor) -> torch.Tensor:
        cells, shares = neighbours(*maps.shape[:2], maps.dtype)
        return functional.embedding_bag(cells, maps.flatten(0, 1), mode="sum", per_sample_weights=shares)

    return sample


def load_backbone(name: str = "vgg16", device: str = "cpu", weights: FilePath | None = None) -> Backbone:
    """VGG16 or VGG19 with ImageNet weights: downloaded once, or a local file in torchvision's layout."""
    local = None if weights is None else (Path(weights), Path(weights).stat().st_mtime_ns)
    if local:
        notice(local[0])
    return _load(name, str(torch.empty(0, device=device).device), local)


@lru_cache(2)
def _load(name: str, device: str, local: tuple[Path, int] | None) -> Backbone:
    shapes = filter_shapes(name)
    advice = (
        "Fetch it by hand. Pass it as backbone_weights=, --backbone-weights, or load_backbone's weights=."
    )
    path = local[0] if local else download(f"timm/{name}.tv_in1k", advice)
    try:
        if path.suffix == ".safetensors":
            with safe_open(path, "pt") as file:
                state = {key: file.get_tensor(key) for key in shapes.keys() & file.keys()}
        else:
            state = dict(torch.load(path, "cpu", weights_only=True))
    except Exception as error:  # torch and safetensors raise many kinds for a damaged file
        raise ValueError(f"{path} is damaged, or is not a .safetensors or .pth file of weights.") from error
    if any(getattr(state.get(key), "shape", None) != shape for key, shape in shapes.items()):
        raise ValueError(f"{path} does not hold {name}'s filters under torchvision's names.")
    return Backbone(name, state, device)
