"""Muon (Jordan et al. 2024): each layer's step is made orthogonal, so that rare directions learn too."""

import torch
from torch import nn

_MOMENTUM = 0.95


class Muon:
    """Muon for the filters, and Adam for the biases and the last layer.

    torch's own takes matrices only, and works in bfloat16, which most CPUs lack.
    """

    def __init__(self, network: nn.Module, decay: float) -> None:
        named = dict(network.named_parameters())
        self.filters = [named.pop(n) for n, each in list(named.items()) if each.ndim > 1 and "head" not in n]
        self.velocities = [torch.zeros_like(each) for each in self.filters]
        self.adam, self.decay = torch.optim.Adam(named.values()), decay

    @torch.no_grad()
    def step(self, rate: float) -> None:
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        for weights, velocity in zip(self.filters, self.velocities):
            assert weights.grad is not None
            direction = weights.grad.lerp(velocity.lerp_(weights.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
            size = 0.2 * max(direction.shape) ** 0.5  # about that of Adam's step
            weights.mul_(1 - rate * self.decay).sub_(
                orthogonal(direction).view(weights.shape), alpha=rate * size
            )


def orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with its singular values pushed to about 1, by five Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix
