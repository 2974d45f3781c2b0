"""The networks that we train. Both end in two maps: where a boundary lies, and how many people drew it."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional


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


def feature_decoder(inputs: Sequence[int], widths: Sequence[int], depths: Sequence[int]) -> Decoder:
    """`best`'s decoder. Its finest level reads pixels, and the rest `inputs` frozen features each."""
    entries = [nn.Conv2d(count, width, 1) for count, width in zip(inputs, widths[1:])]
    return Decoder([nn.Conv2d(3, widths[0], 4, 2, 1), *entries], widths, depths)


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
