"""Train the class head on frozen patch features."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..datasets import CLASSES
from .classes import ClassHead


def patch_shares(classes: np.ndarray, grid: Sequence[int]) -> torch.Tensor:
    """(h, w, 21): the share of each patch that each class covers. Void pixels count for none."""
    planes = torch.from_numpy(classes) == torch.arange(len(CLASSES), dtype=torch.uint8)[:, None, None]
    return functional.adaptive_avg_pool2d(planes.float(), (grid[0], grid[1])).permute(1, 2, 0)


def train_class_head(
    features: Sequence[torch.Tensor],
    classes: Sequence[np.ndarray],
    steps: int = 1500,
    hidden: int = 192,
    dropout: float = 0.5,
    balance: float = 0.3,
) -> ClassHead:
    """Fit a head to each image's `patch_features` and (H, W) true classes.

    Patches are drawn in proportion to their class's area to the power of minus `balance`.
    """
    inputs = torch.cat([each.flatten(0, 1) for each in features])
    targets = torch.cat(
        [patch_shares(truth, each.shape).flatten(0, 1) for each, truth in zip(features, classes)]
    )
    random = np.random.default_rng(0)
    chances = (targets @ (targets.mean(0) + 1e-6) ** -balance).double().numpy()
    batches = torch.from_numpy(random.choice(len(inputs), (steps, 512), p=chances / chances.sum()))
    deviation, mean = torch.std_mean(inputs[batches[:40].ravel()].float(), 0)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        first, second = nn.Linear(inputs.shape[1], hidden), nn.Linear(hidden, len(CLASSES))
    optimiser = torch.optim.AdamW(
        [*first.parameters(), *second.parameters()], 1e-3, weight_decay=1, fused=True
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    masks = torch.from_numpy(random.random((4096, inputs.shape[1])) >= dropout) / (1 - dropout) / deviation
    for batch in batches:
        start = random.integers(
            len(masks) - len(batch)
        )  # Drawing fresh dropout would cost more than the step.
        logits = second(first((inputs[batch] - mean) * masks[start : start + len(batch)]).relu())
        optimiser.zero_grad()
        functional.cross_entropy(logits, targets[batch]).backward()
        optimiser.step()
        schedule.step()
    weights = first.weight.detach() / deviation
    arrays = weights.T.half(), first.bias - weights @ mean, second.weight.T, second.bias
    return ClassHead(*(array.detach().contiguous().numpy() for array in arrays))
