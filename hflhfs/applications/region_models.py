"""The regions that an application builds on: one of our models', or those of the papers' baseline."""

import numpy as np

from .. import api
from ..images import ImageLike, as_rgb


def regions(image: ImageLike, model: str = "hfs", scale: float = 1.0, device: str = "auto") -> np.ndarray:
    """`hflhfs.segment`, which here also takes model="egb": EGB on pixels, with MTSE's settings at scale 1."""
    api.check_model(model, (*api.REGION_MODELS, "egb"))
    if model != "egb":
        return api.segment(image, model, scale, device=device)
    from skimage.segmentation import felzenszwalb

    if not scale > 0:
        raise ValueError(f"scale must be positive, not {scale}.")
    return felzenszwalb(as_rgb(image), 100 * scale, sigma=0.8, min_size=round(100 * scale)).astype(np.int32)
