"""Boundaries (HFL) and regions (HFS) for photos, and the course that explains them.

Names load on first use, so that importing the package does not import torch, numba or matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

_HOMES = {
    "read_image": "images",
    "train": "training",
    **dict.fromkeys(("boundaries", "hierarchy", "segment", "segment_batch"), "api"),
}
_MODULES = ("applications", "course", "datasets", "devices", "display", "evaluation", "hfl", "hfs", "modern")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{name}", __name__)
    if name in __all__:
        return getattr(import_module(f".{_HOMES.get(name, 'applications')}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES])
