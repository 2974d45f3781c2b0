"""3x3 convolution by Winograd's F(4x4, 3x3) (Lavin and Gray 2016), with a quarter of the multiplications.

It serves CPUs without bfloat16, where torch convolves directly.
"""

import numpy as np
import torch
from torch.nn import functional

_FILTER = torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_INPUT = torch.tensor(
    [
        [4.0, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_OUTPUT = torch.tensor([[1.0, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])
_TILES_AT_ONCE = 320  # few enough to stay in the cache


def transform_filters(weight: torch.Tensor) -> torch.Tensor:
    """(out, in, 3, 3) filters as (36, in, out)."""
    taps = weight.permute(2, 3, 1, 0).reshape(9, -1)
    return (torch.kron(_FILTER, _FILTER) @ taps).view(36, weight.shape[1], -1)


def convolve_relu(maps: torch.Tensor, filters: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    """Convolve (H, W, in) float32 maps with zero padding, add the bias and rectify. Returns (H, W, out)."""
    height, width, depth = maps.shape
    rows, columns = -(-height // 4), -(-width // 4)
    result = torch.from_numpy(np.empty((4 * rows, 4 * columns, len(bias)), np.float32))  # in huge pages
    step, gather = max(_TILES_AT_ONCE // columns, 1) * 4, torch.kron(_OUTPUT, _OUTPUT)
    for top in range(0, height, step):
        bottom = min(top + step, 4 * rows)
        padding = 0, 0, 1, 4 * columns + 1 - width, int(top == 0), max(bottom + 1 - height, 0)
        band = functional.pad(maps[max(top - 1, 0) : bottom + 1], padding)
        tiles = band.unfold(0, 6, 4).unfold(1, 6, 4).permute(3, 4, 0, 1, 2).reshape(6, -1)
        products = torch.bmm((_INPUT @ (_INPUT @ tiles).view(6, 6, -1)).view(36, -1, depth), filters)
        products[7] += bias  # the one term that reaches all 16 outputs with weight 1
        outputs = (gather @ products.view(36, -1)).view(4, 4, -1, columns, len(bias)).permute(2, 0, 3, 1, 4)
        torch.clamp(outputs, min=0, out=result[top:bottom].view(outputs.shape))
    return result[:height, :width]
