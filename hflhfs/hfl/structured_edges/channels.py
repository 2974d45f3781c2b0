"""The 13 feature channels of Structured Edges (Dollár and Zitnick 2015), in torch, for any device."""

import math

import numpy as np
import torch
from torch.nn import functional

from ..._core.lines import gradient, triangle_filter

MARGIN = 24
"""Mirrored pixels around the image, so that one at the frame gets as many votes as any other."""

PLANES = 27
"""13 lightly smoothed channels, the same 13 smoothed widely, and a plane of zeros."""

_RGB_TO_XYZ = ((0.430574, 0.341550, 0.178325), (0.222015, 0.706655, 0.071330), (0.020183, 0.129553, 0.939180))


def mirrored(length: int) -> np.ndarray:
    """The indices that add the margin to an axis and round it up to a multiple of four."""
    return np.pad(np.arange(length), (MARGIN, MARGIN + -length % 4), mode="symmetric")


def _luv(rgb: torch.Tensor) -> torch.Tensor:
    """CIE LUV over 270, without gamma, as the authors have it."""
    x, y, z = (rgb[0] * red + rgb[1] * green + rgb[2] * blue for red, green, blue in _RGB_TO_XYZ)
    lightness = torch.where(y > 0.008856, 116 * (y.clamp(min=1e-6).log() / 3).exp() - 16, 903.3 * y) / 270
    total = x + 15 * y + 3 * z + 1e-9
    u, v = 13 * lightness * (4 * x / total - 0.197833), 13 * lightness * (9 * y / total - 0.468331)
    return torch.stack([lightness, u, v])


def _oriented(luv: torch.Tensor) -> torch.Tensor:
    """The locally normalised gradient of the plane that changes most, and its shares in four directions."""
    down, across = gradient(luv)
    squared, steepest = (down**2 + across**2).max(0, keepdim=True)
    magnitude = squared.sqrt()
    magnitude /= triangle_filter(magnitude, 4) + 0.01
    direction = torch.atan2(down.gather(0, steepest), across.gather(0, steepest)) * (4 / math.pi)
    turn = (direction - torch.arange(4, device=luv.device)[:, None, None]) / 4
    return torch.cat([magnitude, magnitude * (1 - 4 * (turn - turn.round()).abs()).clamp(min=0)])


def feature_channels(image: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """What the forest reads of a (3, H, W) image in [0, 1], with the margin added.

    Returns int16 features (H/2, W/2, PLANES), and whole-numbered (3, H, W) LUV colours for sharpening.
    """
    rows, columns = (torch.from_numpy(mirrored(length)).to(image.device) for length in image.shape[1:])
    luv = _luv(image)[:, rows[:, None], columns]
    halved = functional.avg_pool2d(torch.cat([luv, _oriented(luv)]), 2)
    planes = torch.cat([halved, _oriented(halved[:3])])
    planes = torch.cat([triangle_filter(planes, 1), triangle_filter(planes, 4), torch.zeros_like(planes[:1])])
    features = (planes * 1024).round().to(torch.int16).permute(1, 2, 0).contiguous()
    colours = triangle_filter(luv, 1) * 270
    colours[1:] *= 2  # lightness varies within a surface more than hue does
    return features, colours.round().contiguous()
