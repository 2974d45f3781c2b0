"""The one training loop, and the optimiser of the dense models."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn
from tqdm import tqdm

_MOMENTUM = 0.95


def descend(
    optimiser: Any, losses: Iterable[torch.Tensor], steps: int, rate: float, warm: float = 1, cool: float = 1
) -> None:
    """Take a step for each of `losses`, which a generator computes only once the step before is taken.

    The learning `rate` rises over the first `warm` steps, and falls to zero over the last share, `cool`.
    """
    for step, loss in enumerate(tqdm(losses, "Training", steps, leave=False, disable=None)):
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / warm, 1, (1 - step / steps) / cool)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


class Muon:
    """Muon (Jordan et al. 2024) makes each filter's step orthogonal, so that rare directions learn too.

    Adam takes the biases and the last layer. torch's own Muon works in bfloat16, which most CPUs lack.
    """

    def __init__(self, network: nn.Module, decay: float) -> None:
        named = dict(network.named_parameters())
        self.filters = [named.pop(n) for n, each in list(named.items()) if each.ndim > 1 and "head" not in n]
        self.velocities = [torch.zeros_like(each) for each in self.filters]
        self.adam, self.decay = torch.optim.Adam(named.values()), decay
        self.param_groups, self.zero_grad = self.adam.param_groups, network.zero_grad

    @torch.no_grad()
    def step(self) -> None:
        self.adam.step()
        rate = self.param_groups[0]["lr"]
        for weights, velocity in zip(self.filters, self.velocities):
            assert weights.grad is not None
            direction = weights.grad.lerp(velocity.lerp_(weights.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
            size = 0.2 * max(direction.shape) ** 0.5  # about that of Adam's step
            change = orthogonal(direction).view(weights.shape)
            weights.mul_(1 - rate * self.decay).sub_(change, alpha=rate * size)


def orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with its singular values pushed to about 1, by five Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
