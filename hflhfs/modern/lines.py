"""From a dense model's two maps to thin boundaries."""

import torch
from torch.nn import functional

from ..hfl import suppress

PLACE_SHARE = 0.3
_FAINTEST = 0.01


def thin_lines(logits: torch.Tensor, place_share: float = PLACE_SHARE) -> torch.Tensor:
    """(H, W) in [0, 1] from (2, H, W) `logits`: the ridges of the first map, valued by a mix of both."""
    # A boundary pixel stands for its lower right corner, and the logits lie at the centres.
    padded = functional.pad(logits, (0, 1, 0, 1), "replicate")
    place, agreement = functional.avg_pool2d(padded, 2, 1).sigmoid()
    lines = suppress(place, 1.0, 1).sign() * torch.lerp(agreement, place, place_share)
    return lines * (lines >= _FAINTEST)
