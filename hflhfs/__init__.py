"""Boundaries (HFL) and regions (HFS) for photos, and the course that explains them.

Names load on first use, so that importing the package does not import torch, numba or matplotlib.
"""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from .api import boundaries, hierarchy, segment, segment_batch
    from .applications.boxes import proposals
    from .applications.drfi import saliency
    from .applications.semantic import semantic_boundaries, semantic_segmentation
    from .applications.spectral import eigenvectors
    from .images import read_image
    from .training import train

__all__ = [
    "boundaries",
    "eigenvectors",
    "hierarchy",
    "proposals",
    "read_image",
    "saliency",
    "segment",
    "segment_batch",
    "semantic_boundaries",
    "semantic_segmentation",
    "train",
]

__getattr__, __dir__, _ = lazy_loader.attach(
    __name__,
    ["applications", "course", "datasets", "devices", "display", "evaluation", "hfl", "hfs", "modern"],
    {
        "api": ["boundaries", "hierarchy", "segment", "segment_batch"],
        "applications": [
            "eigenvectors",
            "proposals",
            "saliency",
            "semantic_boundaries",
            "semantic_segmentation",
        ],
        "images": ["read_image"],
        "training": ["train"],
    },
)
