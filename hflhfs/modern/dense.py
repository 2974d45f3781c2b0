"""What `best` and `fast` share: a network gives two maps, and lines and regions follow from those."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from .._core.storage import Stored
from .._core.working import WorkingImage, as_tensor
from ..devices import agree
from ..images import on_gpu
from ..models import Model, trial_photo
from .hierarchy import Hierarchy, MergeRule, build_hierarchy
from .lines import thin_lines

REACH = 3
_TREE_PIXELS = 2_000_000  # Enlarged maps keep a large photo's outlines smooth. Past this, labels will do.


@dataclass(frozen=True, eq=False, repr=False)
class DenseModel(Stored, Model):
    """A network's layout, as its constructor takes it, and all its parameters in a row."""

    working_pixels = 200_000
    gpu_library = "torch"
    rule: ClassVar[MergeRule]
    radius: ClassVar[int]
    """For `thin_lines`: smoothing steadies a soft ridge's direction, but opens gaps where crisp ones meet."""
    front: np.ndarray
    widths: np.ndarray
    depths: np.ndarray
    parameters: np.ndarray

    def build(self) -> nn.Module:
        raise NotImplementedError

    def inputs(self, planes: torch.Tensor) -> list[torch.Tensor]:
        """What the network reads for a (3, H, W) image in [0, 1]."""
        raise NotImplementedError

    def boundaries(self, image: WorkingImage) -> Any:
        logits = self.predict(image.planes)
        lines = thin_lines(logits, tree=self._tree(logits, image, False), radius=self.radius)
        return image.full_lines(image.planes.new_tensor(lines))

    def regions(self, image: WorkingImage, scale: float) -> Any:
        return image.like_photo(self.hierarchy(image).cut(scale))

    def hierarchy(self, image: WorkingImage) -> Hierarchy:
        factor = min(image.whole_factor(_TREE_PIXELS), *image.shape)
        tree = self._tree(self.predict(image.planes, tuple(side // factor for side in image.shape)), image)
        return replace(tree, basins=image.full_labels(tree.basins, factor))

    def _tree(self, logits: np.ndarray, image: WorkingImage, objects: bool = True) -> Hierarchy:
        colours = image.photo
        if on_gpu(colours):
            colours = (255 * image.planes + 0.5).byte().permute(1, 2, 0).contiguous().cpu().numpy()
        return build_hierarchy(logits, self.rule, colours, objects)

    def application_scale(self, application: str) -> float:
        return {"boxes": 0.8, "saliency": 0.5}[application]

    @classmethod
    def agrees_on_gpu(cls) -> bool:
        return agree(lambda on: cls.load().predict(as_tensor(trial_photo(), on)), 0.1)

    @classmethod
    def fresh(cls, front: list[int], widths: list[int], depths: list[int], **options: int) -> Self:
        """An untrained model, the same on every call."""
        empty = cls(np.array(front), np.array(widths), np.array(depths), np.zeros(0), **options)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            return empty.with_parameters(empty.build())

    def with_parameters(self, network: nn.Module) -> Self:
        """The stored form of this model's `network`, after it has been trained."""
        row = torch.cat([each.detach().cpu().reshape(-1) for each in network.parameters()])
        return replace(self, parameters=row.half().numpy())

    def network(self, device: torch.device) -> nn.Module:
        """A new torch module with these parameters."""
        # Drawing first values would take time, and move the caller's random state.
        with torch.device("meta"):
            network: Any = self.build()
        shapes = {name: each.shape for name, each in network.named_parameters()}
        parts = torch.tensor(self.parameters, device=device).split([s.numel() for s in shapes.values()])
        state = {name: part.view(shape).float() for (name, shape), part in zip(shapes.items(), parts)}
        network.load_state_dict(state, assign=True)
        return network.to(memory_format=torch.channels_last)

    def predict(self, planes: torch.Tensor, shape: tuple[int, ...] | None = None) -> np.ndarray:
        """`logits` for a (3, h, w) image in [0, 1], at its own size or at `shape`."""
        return self.logits(self.inputs(planes), shape or planes.shape[1:])

    def logits(self, inputs: list[torch.Tensor], shape: tuple[int, ...]) -> np.ndarray:
        """(2, H, W) float32 at the pixel centres of an image of `shape`: the place, then the agreement."""
        with torch.inference_mode():
            inputs = [each.float().contiguous(memory_format=torch.channels_last) for each in inputs]
            planes = _network(self, inputs[0].device)(*inputs)[0].contiguous().cpu().numpy()
        result = np.empty((2, *shape[:2]), np.float32)
        for plane, target in zip(planes, result):
            cv2.resize(plane, target.shape[::-1], target, interpolation=cv2.INTER_CUBIC)
        return result


_network = lru_cache(4)(DenseModel.network)


def on_grid(planes: torch.Tensor, zoom: float = 1.0, cell: int = 32) -> torch.Tensor:
    """(C, H, W) planes, enlarged by about `zoom`, as (1, C, h, w) with sides that `cell` divides."""
    size = [cell * max(round(length * zoom / cell), 1) for length in planes.shape[1:]]
    return functional.interpolate(planes[None], size, mode="bilinear")


def tuning_steps(photos: int, effort: float) -> int:
    return round(effort * min(100 + 10 * photos, 3000)) or 1


def human_targets(boundaries: np.ndarray) -> np.ndarray:
    """(2, H, W) from the annotators' (A, H, W) lines: their blurred mean, and the share within 3 pixels."""
    place = cv2.GaussianBlur(boundaries.mean(0, np.float32), (0, 0), 1) * (2 * np.pi) ** 0.5
    distances = [cv2.distanceTransform((~lines).astype(np.uint8), cv2.DIST_L2, 5) for lines in boundaries]
    corners = np.stack([place, (REACH + 0.5 - np.array(distances)).clip(0, 1).mean(0)]).clip(0, 1)
    # A boundary pixel stands for its lower right corner. At the centres, a mirror image stays true.
    return np.array([cv2.blur(each, (2, 2), borderType=cv2.BORDER_REPLICATE) for each in corners], np.float32)


def boundary_loss(logits: torch.Tensor, targets: torch.Tensor, elsewhere: float = 0.1) -> torch.Tensor:
    """Cross-entropy of both maps. Agreement is only ever read on a line, so it counts less `elsewhere`."""
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    place, agreement = losses.unbind(1)
    return (place + agreement * (elsewhere + logits[:, 0].detach().sigmoid() + targets[:, 0])).mean()
