"""Boundaries (HFL) and regions (HFS) for photos, and the course that explains them.

Names load on first use, so that importing the package does not import torch, numba or matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import boundaries, segment, segment_batch
    from .images import read_image

__all__ = ["boundaries", "read_image", "segment", "segment_batch"]

_MODULES = ("course", "datasets", "devices", "display", "evaluation", "hfl", "hfs")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{name}", __name__)
    if name in __all__:
        return getattr(import_module(".images" if name == "read_image" else ".api", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES])
