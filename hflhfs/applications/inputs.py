"""The boundaries or regions that an application builds on: our models', or the papers' baseline's."""

import math
from typing import Any, Self

import numpy as np

from .. import api, devices
from .._core.working import WorkingImage
from ..images import ImageLike
from ..models import MODELS, Model, Row, choose

# Not among MODELS, since `segment` promises 4-connected regions and these are 8-connected.
_WITH_BASELINE = MODELS | {"egb": Row(f"{__name__}:Egb", ("regions",))}


class Egb(Model):
    """EGB on pixels (Felzenszwalb and Huttenlocher 2004), with MTSE's settings at scale 1."""

    @classmethod
    def load(cls, *_: object) -> Self:
        return cls()

    def regions(self, image: WorkingImage, scale: float) -> np.ndarray:
        from skimage.segmentation import felzenszwalb

        return felzenszwalb(image.photo, 100 * scale, sigma=0.8, min_size=round(100 * scale)).astype(np.int32)

    def application_scale(self, application: str) -> float:
        return {"boxes": 2.0, "saliency": 1.5}[application]


def region_model(model: str | Model) -> Model:
    return choose(model, "regions", table=_WITH_BASELINE)


def regions(image: ImageLike, model: str | Model = "hfs", scale: float = 1, device: str = "auto") -> Any:
    """`hflhfs.segment`, which here also takes model="egb". A larger `scale` gives fewer regions."""
    return api.segment(image, region_model(model), scale, device=device)


def small_lines(image: WorkingImage, model: str | Model, device: str, weights: Any = None) -> np.ndarray:
    """Boundaries at the working size: the map that was given with the photo, else the model's."""
    if image.boundary_map is not None:
        devices.stay_on_cpu(device)
        return image.shrunk_lines(image.boundary_map)
    return api.boundaries(image.small, model, device=device, weights=weights, working_pixels=math.inf)
