"""Batch normalisation for the length of a training only: the stored network has none, and is the quicker."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn
from torch.nn import functional

from .layers import Residual

_OPPONENTS = [[1 / 3, 1 / 3, 1 / 3], [1, 0, -1], [-1, 2, -1]]


class Normalised(nn.Module):
    """Stands in for a convolution, with its sums normalised."""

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
        assert norm.running_mean is not None and norm.running_var is not None
        layer.weight, layer.bias = nn.utils.fuse_conv_bn_weights(
            self.filters(), None, norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
        )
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
