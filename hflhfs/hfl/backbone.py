"""VGG's convolutional layers, and their features at chosen points (HFL sections 3.2 and 3.3)."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path

import torch
from safetensors import safe_open
from torch.nn import functional

from ..hub import download
from ..images import FilePath
from . import winograd

BLOCKS = {"vgg16": (2, 2, 3, 3, 3), "vgg19": (2, 2, 4, 4, 4)}
"""The layers in each of a backbone's five blocks."""

_WIDTHS = 64, 128, 256, 512, 512
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's


def layer_widths(name: str) -> dict[str, int]:
    """The number of feature maps in each convolutional layer, such as {"conv1_1": 64, ...}."""
    if name not in BLOCKS:
        raise ValueError(f"backbone must be one of {', '.join(BLOCKS)}, not {name!r}.")
    return {
        f"conv{block + 1}_{layer + 1}": _WIDTHS[block]
        for block, count in enumerate(BLOCKS[name])
        for layer in range(count)
    }


def filter_shapes(name: str) -> dict[str, tuple[int, ...]]:
    """The tensors that a backbone needs, under torchvision's names."""
    shapes: dict[str, tuple[int, ...]] = {}
    index, depth = -1, 3
    for layer, width in layer_widths(name).items():
        index += layer.endswith("_1")  # pooling takes a place in the numbering, as each ReLU does
        shapes |= {f"features.{index}.weight": (width, depth, 3, 3), f"features.{index}.bias": (width,)}
        index, depth = index + 2, width
    return shapes


def fastest_dtype(device: str) -> torch.dtype:
    """Half precision wherever the hardware has it."""
    if device != "cpu":
        return torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


class Backbone:
    """A frozen VGG without its fully connected layers. `load_backbone` makes one."""

    def __init__(
        self, name: str, state: Mapping[str, torch.Tensor], device: str, dtype: torch.dtype | None = None
    ) -> None:
        self.name, self.device, self.dtype = name, device, dtype or fastest_dtype(device)
        self.widths = layer_widths(name)
        tensors = [state[key].detach().to(device, self.dtype) for key in filter_shapes(name)]
        self._layers = [self._layer(*pair) for pair in zip(tensors[::2], tensors[1::2], strict=True)]
        self._mean, self._deviation = torch.tensor([MEAN, DEVIATION], device=device)

    def _layer(self, weight: torch.Tensor, bias: torch.Tensor) -> Callable[[torch.Tensor], torch.Tensor]:
        if self.device == "cpu" and self.dtype == torch.float32 and weight.shape[1] > 3:
            return partial(winograd.convolve_relu, filters=winograd.transform_filters(weight), bias=bias)
        weight = weight.contiguous(memory_format=torch.channels_last)
        return _on_planes(lambda planes: functional.conv2d(planes, weight, bias, padding=1).relu_())

    def maps(self, image: torch.Tensor, upsampling: float) -> Iterator[torch.Tensor]:
        """Enlarge a (3, H, W) image in [0, 1], and yield each layer's (h, w, C) maps in turn."""
        if not 0.25 <= upsampling <= 4:
            raise ValueError(f"upsampling must lie between 0.25 and 4, not {upsampling}.")
        # A multiple of 16 pools evenly, so that every map covers the image exactly.
        size = [16 * max(round(length * upsampling / 16), 1) for length in image.shape[1:]]
        maps = functional.interpolate(image[None], size, mode="bilinear")[0].permute(1, 2, 0)
        maps = ((maps - self._mean) / self._deviation).to(self.dtype).contiguous()
        for name, layer in zip(self.widths, self._layers, strict=True):
            if name.endswith("_1") and name != "conv1_1":
                maps = _on_planes(partial(functional.max_pool2d, kernel_size=2))(maps)
            maps = layer(maps).contiguous()
            yield maps

    def features(self, image: torch.Tensor, points: torch.Tensor, upsampling: float) -> torch.Tensor:
        """Every layer's features at (N, 2) rows and columns of the image: (N, 4224) for VGG16."""
        sample = interpolator(points, image.shape[1:])
        return torch.cat([sample(maps) for maps in self.maps(image, upsampling)], 1)


def _on_planes(function: Callable[[torch.Tensor], torch.Tensor]) -> Callable[[torch.Tensor], torch.Tensor]:
    return lambda maps: function(maps[None].permute(0, 3, 1, 2))[0].permute(1, 2, 0)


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
    """A backbone with ImageNet weights, downloaded once, or from a local file of torchvision's layout."""
    local = None if weights is None else (Path(weights), Path(weights).stat().st_mtime_ns)
    return _load(
        name,
        str(torch.empty(0, device=device).device),
        local,
    )


@lru_cache(2)
def _load(name: str, device: str, local: tuple[Path, int] | None) -> Backbone:
    shapes = filter_shapes(name)
    advice = "Fetch it by hand, and pass it as backbone_weights= or --backbone-weights."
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
        count = sum(math.prod(shape) for shape in shapes.values())
        raise ValueError(f"{path} does not hold {name}'s {count:,} filter weights under torchvision's names.")
    return Backbone(name, state, device)
