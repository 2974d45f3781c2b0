"""What the networks read: the pixels on a grid that pools evenly, and for `best` the frozen features too."""

import torch
from torch.nn import functional

from .backbones import dino_layers, hiera_layers, standardise

ZOOM = 1.2
HIERA_BLOCKS = (0, 2, 6, 9)
DINO_LAYERS = (4, 8, 11)
DINO_SHARE = 0.75  # of Hiera's coarsest grid each way, which halves DINOv2's cost


def on_grid(planes: torch.Tensor, zoom: float = 1.0, cell: int = 32) -> torch.Tensor:
    """(C, H, W) planes, enlarged by about `zoom`, as (1, C, h, w) with sides that `cell` divides."""
    size = [cell * max(round(length * zoom / cell), 1) for length in planes.shape[1:]]
    return functional.interpolate(planes[None], size, mode="bilinear")


def frozen_features(pixels: torch.Tensor) -> list[torch.Tensor]:
    """For `on_grid` pixels: themselves, then (1, C, h, w) float16 features at strides 4, 8 and 16.

    The last holds 768 channels of Hiera, then 1,152 of DINOv2.
    """
    size = [length // 16 for length in pixels.shape[2:]]
    grid = [round(length * DINO_SHARE) for length in size]
    fine, middle, *coarse = (maps.permute(0, 3, 1, 2) for maps in hiera_layers(pixels, HIERA_BLOCKS))
    for tokens in dino_layers(pixels, grid, DINO_LAYERS):
        maps = functional.layer_norm(tokens[1:], tokens.shape[1:]).view(1, *grid, -1).permute(0, 3, 1, 2)
        coarse.append(functional.interpolate(maps, size, mode="bilinear"))
    return [maps.half() for maps in (standardise(pixels), fine, middle, torch.cat(coarse, 1))]
