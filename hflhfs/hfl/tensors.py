"""Images as torch tensors, and thin maps at another size."""

import math
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ..devices import on_gpu
from ..images import as_rgb
from ..resizing import working_shape


def as_tensor(image: Any, device: str = "cpu", working_pixels: float = math.inf) -> torch.Tensor:
    """Any image as (3, H, W) float32 in [0, 1], shrunk to `working_pixels` if it is larger."""
    pixels = torch.from_dlpack(image) if on_gpu(image) else torch.tensor(as_rgb(image), device=device)
    planes = pixels.permute(2, 0, 1)[None]
    size = working_shape(planes.shape[2:], working_pixels)
    if size != planes.shape[2:]:
        planes = planes.float() if planes.is_cuda else planes  # Only the CPU resizes bytes, and far quicker.
        planes = functional.interpolate(planes, size, mode="bilinear", antialias=True)
    return planes[0].contiguous().float() / 255


def enlarge(lines: torch.Tensor, height: int, width: int) -> torch.Tensor:
    """Redraw a thin (h, w) map at a larger size, so that its lines stay joined and one pixel wide."""
    if lines.shape == (height, width):
        return lines
    points = lines.nonzero()
    number = torch.full(np.add(lines.shape, 2).tolist(), -1, device=lines.device)
    number[points[:, 0] + 1, points[:, 1] + 1] = torch.arange(len(points), device=lines.device)
    east, south, west, south_east, south_west = (
        number[points[:, 0] + 1 + down, points[:, 1] + 1 + across]
        for down, across in ((0, 1), (1, 0), (0, -1), (1, 1), (1, -1))
    )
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
    return (
        lines.new_zeros(height * width).scatter_reduce_(0, flat, values.ravel(), "amax").view(height, width)
    )
