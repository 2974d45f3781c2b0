"""Lines one pixel wide, in torch: found on a soft map's ridges, and redrawn at a larger size."""

import math
from typing import Any

import numpy as np
import torch
from torch.nn import functional

RING = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))
"""The steps down and across to a pixel's neighbours, anticlockwise from east."""


def triangle_filter(planes: torch.Tensor, radius: int) -> torch.Tensor:
    """Smooth (C, H, W) planes with a triangle of that radius."""
    taps = [(radius + 1 - abs(step)) / (radius + 1) ** 2 for step in range(-radius, radius + 1)]
    return separable_filter(functional.pad(planes, (radius,) * 4, mode="replicate"), taps, (2, 1))


def separable_filter(padded: torch.Tensor, taps: list[float], axes: tuple[int, int]) -> torch.Tensor:
    """By shifted sums, since torch's convolution keeps megabytes for every shape that it has met."""
    for axis in axes:
        length = padded.shape[axis] - len(taps) + 1
        total = padded.narrow(axis, 0, length) * taps[0]
        for start, tap in enumerate(taps[1:], 1):
            total.add_(padded.narrow(axis, start, length), alpha=tap)
        padded = total
    return padded


def gradient(planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Central differences of (C, H, W) planes: down, then across."""
    padded = functional.pad(planes, (1, 1, 1, 1), mode="replicate")
    return (padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]) / 2, (padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2]) / 2


def edge_normals(edges: torch.Tensor, radius: int = 4) -> torch.Tensor:
    """The angle, in radians with y down, of the direction in which an (H, W) map's ridges curve most.

    The map is first smoothed over `radius` pixels.
    """
    down, across = gradient(triangle_filter(edges[None], radius))
    (yy, xy), (_, xx) = gradient(torch.cat([down, across]))
    return torch.atan2(-2 * xy, yy - xx) / 2 % torch.pi


def suppress(edges: Any, multiplier: float = 1.01, fade: int = 5, radius: int = 4) -> Any:
    """Keep the pixels of an (H, W) tensor or NumPy map that top both neighbours across the edge.

    A `multiplier` above 1 keeps more near ties. Values fade over the `fade` pixels next to the frame.
    A larger `radius` steadies the direction of a soft ridge, but opens gaps where crisp ones meet.
    """
    if isinstance(edges, np.ndarray):
        return suppress(torch.from_numpy(edges.astype(np.float32, "C")), multiplier, fade, radius).numpy()
    normal = edge_normals(edges, radius)
    height, width = edges.shape
    rows, columns = (torch.arange(length, device=edges.device) + 0.5 for length in edges.shape)
    signs = edges.new_tensor([-1, 1])[:, None, None]
    across, down = (columns + signs * normal.cos()) / width, (rows[:, None] + signs * normal.sin()) / height
    sides = torch.stack([across, down], -1) * 2 - 1
    beside = functional.grid_sample(edges.expand(2, 1, -1, -1), sides, "bilinear", "border", False)
    # The last row and column lie on the frame itself: a boundary pixel stands for the crack after it.
    inside = [((at + 0.5).minimum(len(at) - at - 0.5) / max(fade, 1)).clamp(max=1) for at in (rows, columns)]
    return edges * (edges * multiplier >= beside.amax((0, 1))) * inside[0][:, None] * inside[1]


def neighbours(lines: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The (N, 2) points of an (H, W) map, and (8, N) the numbers of their neighbours along RING, or -1."""
    points = lines.nonzero()
    number = torch.full((len(lines) + 2, lines.shape[1] + 2), -1, device=lines.device)
    number[(points + 1).unbind(1)] = torch.arange(len(points), device=lines.device)
    return points, number[(points + 1 + points.new_tensor(RING)[:, None]).unbind(2)]


def redraw(lines: torch.Tensor, height: int, width: int) -> torch.Tensor:
    """Redraw a thin (h, w) map at a larger size, so that its lines stay joined and one pixel wide."""
    points, (east, _, _, _, west, south_west, south, south_east) = neighbours(lines)
    # A diagonal link beside two straight ones would draw a small triangle.
    south_east[(east >= 0) | (south >= 0)] = south_west[(west >= 0) | (south >= 0)] = -1
    links = torch.stack([east, south, south_east, south_west], 1)
    first, second = (links >= 0).nonzero()[:, 0], links[links >= 0]

    # Averaging each point with its neighbours irons out the small map's stair steps.
    total = functional.pad(points, (0, 1), value=1)
    total = total.index_add(0, first, total[second]).index_add(0, second, total[first])
    size = points.new_tensor([height, width])
    places = (total[:, :2] / total[:, 2:] + 1) * size / points.new_tensor(lines.shape) - 1
    places = places.round().clamp(min=0).minimum(size - 1)

    strength = lines[points[:, 0], points[:, 1]]
    span = places[second] - places[first]
    steps = torch.arange(2 * math.ceil(max(height / len(lines), width / lines.shape[1])) + 1).to(span)
    along = (steps / span.abs().amax(1, keepdim=True).clamp(min=1)).clamp(max=1)
    drawn = (places[first, None] + along[..., None] * span[:, None]).round().long()
    values = torch.lerp(strength[first, None], strength[second, None], along)
    flat = (drawn[..., 0] * width + drawn[..., 1]).ravel()
    canvas = lines.new_zeros(height * width)
    return canvas.scatter_reduce_(0, flat, values.ravel(), "amax").view(height, width)
