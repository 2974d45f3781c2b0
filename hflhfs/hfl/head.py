"""The two fully connected layers that turn a point's features into human agreement (HFL section 3.4)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from .._core.lines import neighbours
from .._core.storage import Stored
from .._core.working import WorkingImage
from ..datasets import Sample
from ..images import FilePath
from ..models import Model
from .backbone import Backbone, interpolator, layer_widths, load_backbone
from .structured_edges.forest import Forest, candidates, structured_edges

_EVENING, _RIVALS, _WEAR, _CRUMB_SHARE = 6, 3, 4, 0.8  # Three reaches in pixels, and a share. Chosen on val.
_GAIN = 1.12  # It puts back what the fading takes, so that a threshold means what it does for `judge`.


@dataclass(frozen=True, eq=False, repr=False)
class Head(Stored, Model):
    """A trained HFL: its layers, and the settings that their features were made with.

    `forest` and `backbone_weights` stand in for the shipped forest and the download, and are not saved.
    """

    kind = "hfl"
    gpu_library = "torch"
    backbone: str
    upsampling: float
    candidate_threshold: float
    hidden_weights: np.ndarray
    hidden_bias: np.ndarray
    output_weights: np.ndarray
    output_bias: float
    forest: Forest | FilePath | None = field(default=None, kw_only=True)
    backbone_weights: FilePath | None = field(default=None, kw_only=True)

    def boundaries(self, image: WorkingImage) -> Any:
        network = load_backbone(self.backbone, str(image.planes.device), self.backbone_weights)
        edges = structured_edges(image.planes, Forest.load(self.forest))
        chosen = candidates(edges, self.candidate_threshold)
        return image.full_lines(tidy(judge(image.planes, chosen, self, network)))

    def trained(self, samples: Sequence[Sample], effort: float) -> "Head":
        from .training import train

        points = max(round(effort * min(2000 * len(samples), 120_000)), 600)
        parts: dict[str, Any] = {"forest": self.forest, "backbone_weights": self.backbone_weights}
        head = train(samples, self.backbone, points=points, upsampling=self.upsampling, **parts)
        return replace(head, **parts)

    def using(self, backbone: str | None = None, **parts: Any) -> "Head":
        self.check_backbone(backbone or self.backbone)
        return _with_parts(self, **{name: part for name, part in parts.items() if part is not None})

    agrees_on_gpu = Forest.agrees_on_gpu  # A trial of VGG would need its download.

    def check_backbone(self, name: str) -> None:
        """Refuse a backbone whose features this head has never seen."""
        layer_widths(name)
        if name != self.backbone:
            remedy = f'hflhfs.hfl.train(samples, backbone="{name}")'
            raise ValueError(f"These weights were trained on {self.backbone}, not {name}. Try {remedy}.")

    def predict_at(
        self, maps: Iterable[torch.Tensor], points: torch.Tensor, shape: tuple[int, ...]
    ) -> torch.Tensor:
        """(N,) agreement in [0, 1] at (N, 2) pixels of an image of `shape`, one layer at a time."""
        sample, first = interpolator(points, shape), 0
        hidden = torch.zeros(len(points), len(self.hidden_bias), device=points.device)
        for layer in maps:
            weights = _tensors(self, layer.device, layer.dtype)[0][first : first + layer.shape[2]]
            first += layer.shape[2]
            # Both steps are linear, so the costly one goes where there are fewer rows.
            coarse = layer.shape[0] * layer.shape[1] < len(points)
            hidden += sample(layer @ weights) if coarse else sample(layer) @ weights
        _, bias, output = _tensors(self, hidden.device, torch.float32)
        return torch.sigmoid(hidden.add_(bias).relu_() @ output + self.output_bias)


_with_parts = lru_cache(4)(replace)  # The same object each time, so that its tensors stay cached.


@lru_cache(8)
def _tensors(head: Head, device: torch.device, dtype: torch.dtype) -> Sequence[torch.Tensor]:
    arrays = head.hidden_weights, head.hidden_bias, head.output_weights
    return [torch.tensor(array, device=device, dtype=dtype) for array in arrays]


def judge(image: torch.Tensor, chosen: torch.Tensor, head: Head, backbone: Backbone) -> torch.Tensor:
    """The (H, W) map of a (3, H, W) image: the head's prediction in [0, 1] where `chosen`, else zero."""
    head.check_backbone(backbone.name)
    points, result = chosen.nonzero(), torch.zeros(chosen.shape, device=chosen.device)
    if len(points):
        result[tuple(points.T)] = head.predict_at(backbone.maps(image, head.upsampling), points, chosen.shape)
    return result


def tidy(scores: torch.Tensor) -> torch.Tensor:
    """`judge`'s (H, W) map as lines. Points that are scored alone break into crumbs and doubles."""
    points, beside = neighbours(scores)
    at, present = tuple(points.T), beside >= 0

    def evened(values: torch.Tensor) -> torch.Tensor:
        for _ in range(_EVENING):
            values = (values + (values[beside] * present).sum(0)) / (1 + present.sum(0))
        return values

    values = evened(scores[at])
    strongest = functional.pad(scores.index_put(at, values), (_RIVALS,) * 4)
    for axis in (0, 1):
        strongest = strongest.unfold(axis, 2 * _RIVALS + 1, 1).amax(2)
    values = lasting = evened(values * values / strongest[at])  # The weaker of two parallel lines fades.
    # Wearing lines down from their ends, and growing back what is left, finds the crumbs at every threshold.
    for _ in range(_WEAR):
        lasting = lasting.minimum((lasting[beside] * present).topk(2, 0).values[1])
    for _ in range(_WEAR + 2):
        lasting = values.minimum(lasting.maximum((lasting[beside] * present).amax(0)))
    values = lasting.maximum(_CRUMB_SHARE * values)
    # The gain eases off towards 1. Clipping there would lose the order of the strongest points.
    return scores.index_put(at, (_GAIN * values).minimum(1 - 0.7 * (1 - values)))
