"""Two frozen transformers: DINOv2 knows what things are, and SAM 2's Hiera knows their edges."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from safetensors import safe_open
from torch.nn import functional

from .._core.networks import download, fastest_dtype, standardise

DINO_PATCH = 14
_HIERA_NAMES = {"proj_in": "fc1", "proj_out": "fc2", "projection": "proj"}


@torch.no_grad()
def dino_layers(planes: torch.Tensor, grid: Sequence[int], layers: Sequence[int]) -> list[torch.Tensor]:
    """For a (1, 3, H, W) image in [0, 1]: each chosen layer's tokens on a `grid` of rows and columns.

    Each is (1 + rows * columns, 384), and starts with the token that sums up the whole image.
    """
    network = _network("dino", str(planes.device))
    size = [DINO_PATCH * length for length in grid]
    pixels = functional.interpolate(standardise(planes), size, mode="bilinear", antialias=True)
    options = dict.fromkeys(("return_prefix_tokens", "norm", "stop_early", "intermediates_only"), True)
    pixels = pixels.to(network.cls_token.dtype)
    pairs = network.forward_intermediates(pixels, list(layers), output_fmt="NLC", **options)
    return [torch.cat([whole, patches], 1)[0].float() for patches, whole in pairs]


def dino_maps(planes: torch.Tensor, grid: Sequence[int], layers: Sequence[int]) -> list[torch.Tensor]:
    """`dino_layers` as normalised (rows, columns, 384) maps."""
    tokens = dino_layers(planes, grid, layers)
    return [functional.layer_norm(each[1:], each.shape[1:]).view(*grid, -1) for each in tokens]


@torch.no_grad()
def hiera_layers(planes: torch.Tensor, layers: Sequence[int]) -> list[torch.Tensor]:
    """For a (1, 3, H, W) image in [0, 1], whose sides 32 divides: each chosen block's (1, h, w, C)."""
    network = _network("hiera", str(planes.device))
    maps = network._pos_embed(network.patch_embed(standardise(planes).to(network.pos_embed.dtype)))
    chosen = []
    for index, block in enumerate(network.blocks[: max(layers) + 1]):
        maps = block(maps)
        if index in layers:
            chosen.append(functional.layer_norm(maps.float(), maps.shape[-1:]))
    return chosen


@lru_cache(4)
def _network(name: str, device: str) -> Any:
    import timm

    options: dict[str, Any]
    if name == "dino":
        architecture, options = "vit_small_patch14_dinov2", {"dynamic_img_size": True}
        repository, prefix = "timm/vit_small_patch14_dinov2.lvd142m", ""
    else:
        architecture, options = "sam2_hiera_tiny", {}
        repository, prefix = "facebook/sam2.1-hiera-tiny", "vision_encoder.backbone."
    state = {}
    with safe_open(download(repository), "pt") as file:
        for key in file.keys():  # noqa: SIM118, as the file is no mapping
            if key.startswith(prefix):
                parts = (_HIERA_NAMES.get(p, p.replace("layer_norm", "norm")) for p in key.split("."))
                state[".".join(parts).removeprefix(prefix)] = file.get_tensor(key)
    network = timm.create_model(architecture, device="meta", **options)
    network.head = torch.nn.Identity()
    network.load_state_dict(state, assign=True)
    return network.to(device, fastest_dtype(device)).eval().requires_grad_(False)
