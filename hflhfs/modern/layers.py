"""The networks that we train. Both end in two maps: where a boundary lies, and how many people drew it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import torch
from torch import nn
from torch.nn import functional

_OPPONENTS = [[1 / 3, 1 / 3, 1 / 3], [1, 0, -1], [-1, 2, -1]]


class Residual(nn.Conv2d):
    def __init__(self, width: int) -> None:
        super().__init__(width, width, 3, padding=1)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps + super().forward(maps).relu_()


class Decoder(nn.Module):
    """From maps at `stride`, twice that, and so on, to (N, 2, H, W) logits, coarsest level first."""

    def __init__(
        self, entries: Sequence[nn.Module], widths: Sequence[int], depths: Sequence[int], stride: int = 2
    ) -> None:
        super().__init__()
        self.entries, self.stride = nn.ModuleList(entries), stride
        self.narrow = nn.ModuleList(nn.Conv2d(wide, thin, 1) for thin, wide in pairwise(widths))
        self.blocks = nn.ModuleList(
            nn.Sequential(*(Residual(width) for _ in range(depth))) for width, depth in zip(widths, depths)
        )
        self.head = nn.Conv2d(widths[0], 2 * stride**2, 1)
        self.head.bias.data.fill_(-3)  # type: ignore[union-attr]  # Boundaries are rare.

    def forward(self, *levels: torch.Tensor) -> torch.Tensor:
        maps = self.blocks[-1](self.entries[-1](levels[-1]).relu())
        for level in reversed(range(len(levels) - 1)):
            coarse = functional.interpolate(self.narrow[level](maps), scale_factor=2, mode="bilinear")
            maps = self.blocks[level](coarse.add_(self.entries[level](levels[level])).relu_())
        # A pixel shuffle, by hand: torch's own takes five times as long on maps with their channels last.
        blocks = self.head(maps).unflatten(1, (2, self.stride, self.stride))
        return blocks.permute(0, 1, 4, 2, 5, 3).flatten(4).flatten(2, 3)


class UNet(nn.Module):
    """`fast`'s whole network: the same decoder, on a small encoder of its own."""

    def __init__(
        self, encoder_depths: Sequence[int], widths: Sequence[int], depths: Sequence[int], stride: int
    ) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(3, wide, stride + 2, stride, 1) if thin == 3 else nn.Conv2d(thin, wide, 3, 2, 1),
                nn.ReLU(inplace=True),
                *(Residual(wide) for _ in range(depth)),
            )
            for thin, wide, depth in zip((3, *widths), widths, encoder_depths)
        )
        self.decoder = Decoder([nn.Identity() for _ in widths], widths, depths, stride)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        levels = [pixels]
        for stage in self.encoder:
            levels.append(stage(levels[-1]))
        return self.decoder(*levels[1:])


class Normalised(nn.Module):
    """Stands in for a convolution during training only, so the stored network is the quicker."""

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.layer, self.norm = layer, nn.BatchNorm2d(layer.out_channels, momentum=0.01)
        self.norm.weight.data.fill_(0.5 if isinstance(layer, Residual) else 1)

    def filters(self) -> torch.Tensor:
        weights = self.layer.weight
        if self.layer.in_channels != 3:
            return weights
        # Patches differ mostly in brightness. Stressing contrast and hue lets those be learned as quickly.
        weights = 3 * weights - 2 * weights.mean((2, 3), keepdim=True)
        return torch.einsum("oiyx,ij->ojyx", weights, weights.new_tensor(_OPPONENTS))

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        sums = self.norm(functional.conv2d(maps, self.filters(), None, self.layer.stride, 1))
        return maps + sums.relu_() if isinstance(self.layer, Residual) else sums

    @torch.no_grad()
    def folded(self) -> nn.Conv2d:
        """The convolution, changed to give the same result alone."""
        norm, layer = self.norm, self.layer
        statistics: Any = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
        layer.weight, layer.bias = nn.utils.fuse_conv_bn_weights(self.filters(), None, *statistics)
        return layer


@contextmanager
def normalised(network: nn.Module) -> Iterator[None]:
    """Within the block, every convolution in a `Sequential` of `network` is `Normalised`."""
    places = [
        (chain, index, Normalised(layer))
        for chain in network.modules()
        if isinstance(chain, nn.Sequential)
        for index, layer in enumerate(chain)
        if isinstance(layer, nn.Conv2d)
    ]
    for chain, index, stand_in in places:
        chain[index] = stand_in
    yield
    for chain, index, stand_in in places:
        chain[index] = stand_in.folded()
