"""From a soft edge map to lines one pixel wide."""

from functools import lru_cache

import torch
from torch.nn import functional

from ..evaluation.thinning import REMOVABLE
from .channels import gradient, triangle_filter


def edge_normals(edges: torch.Tensor, radius: int = 4) -> torch.Tensor:
    """The angle, in radians with y down, of the direction in which an (H, W) map's ridges curve most.

    The map is first smoothed over `radius` pixels.
    """
    down, across = gradient(triangle_filter(edges[None], radius))
    (yy, xy), (_, xx) = gradient(torch.cat([down, across]))
    return torch.atan2(-2 * xy, yy - xx) / 2 % torch.pi


def suppress(edges: torch.Tensor, multiplier: float = 1.01, fade: int = 5, radius: int = 4) -> torch.Tensor:
    """Keep the pixels of an (H, W) map that top both neighbours across the edge, and fade the frame."""
    normal = edge_normals(edges, radius)
    height, width = edges.shape
    rows, columns = (torch.arange(length, device=edges.device) + 0.5 for length in edges.shape)
    down, across = normal.sin(), normal.cos()
    sides = [
        torch.stack([(columns + sign * across) / width, (rows[:, None] + sign * down) / height], -1)
        for sign in (-1, 1)
    ]
    both = edges.expand(2, 1, -1, -1)
    beside = functional.grid_sample(both, torch.stack(sides) * 2 - 1, "bilinear", "border", False)
    # The last row and column lie on the frame itself: a boundary pixel stands for the crack after it.
    inside = [
        (torch.minimum(at + 0.5, len(at) - at - 0.5) / max(fade, 1)).clamp(max=1) for at in (rows, columns)
    ]
    return edges * (edges * multiplier >= beside.amax((0, 1))) * inside[0][:, None] * inside[1]


def skeleton(mask: torch.Tensor) -> torch.Tensor:
    """Two rounds of the benchmark's thinning, which is all that a suppressed (H, W) bool map needs."""
    bits, removable = _tables(mask.device)
    for phase in (0, 1, 0, 1):
        mask = (
            mask & ~removable[phase][functional.conv2d(mask[None].float(), bits, padding=1)[0].round().long()]
        )
    return mask


@lru_cache
def _tables(device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    bits = torch.tensor([[[[8.0, 4, 2], [16, 0, 1], [32, 64, 128]]]], device=device)
    return bits, torch.tensor(REMOVABLE, device=device)
