"""One call for a result. Each chooses a model and a device, and leaves the rest to that model."""

import os
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ._core.checks import check_scale
from .images import FilePath, ImageLike
from .models import Model, choose

if TYPE_CHECKING:
    from .modern import Hierarchy


def boundaries(
    image: ImageLike,
    model: str | Model = "hfl",
    *,
    device: str = "auto",
    weights: Model | FilePath | None = None,
    backbone: str | None = None,
    backbone_weights: FilePath | None = None,
    forest: Model | FilePath | None = None,
    working_pixels: float | None = None,
) -> Any:
    """Find the boundaries that people would draw: (H, W) float32 in [0, 1], in lines one pixel wide.

    image: a path, a PIL image or an array. A CuPy array or CUDA tensor gives a result of its own kind.
    model: "hfl", the paper's, which downloads VGG16 once; "se", Structured Edges; "fast", which needs no
    download; "best", the most accurate, which downloads two backbones once; or a model object.
    device: "auto", "cpu" or "cuda". `hflhfs.devices.last_device()` says which ran.
    weights: your own for the model of that name, as a file or an object.
    backbone, backbone_weights, forest: for HFL. "vgg16" or "vgg19", as its head was trained; a local
    .safetensors or .pth file in place of the download; and your own forest for its candidates.
    working_pixels: a larger photo is shrunk to this area first. Raise it for finer detail.

    >>> boundaries(hflhfs.datasets.photo("coffee"), "fast").shape
    (400, 600)
    """
    model = choose(model, "boundaries", weights)
    if any(part is not None for part in (backbone, backbone_weights, forest)):
        model = model.using(backbone=backbone, backbone_weights=backbone_weights, forest=forest)
    return model.boundaries(model.open(image, model.place(device, [image]), working_pixels))


def hierarchy(
    image: ImageLike,
    model: str | Model = "fast",
    *,
    device: str = "auto",
    weights: Model | FilePath | None = None,
    working_pixels: float | None = None,
) -> "Hierarchy":
    """A photo's nested regions at every scale: `.cut(scale=...)`, `.cut(regions=...)` and `.contours`.

    model: "fast", "best" or such an object. The rest are as for `boundaries`, but results are NumPy arrays.

    >>> print(hierarchy(hflhfs.datasets.photo("coffee")).cut(regions=10).max())
    9
    """
    model = choose(model, "hierarchy", weights)
    return model.hierarchy(model.open(image, model.place(device, [image]), working_pixels))


def segment(
    image: ImageLike,
    model: str | Model = "hfs",
    scale: float = 1.0,
    *,
    device: str = "auto",
    weights: Model | FilePath | None = None,
    boundary_map: FilePath | np.ndarray | None = None,
    working_pixels: float | None = None,
) -> Any:
    """Divide a photo into regions: (H, W) int32 labels 0 to K - 1, each one 4-connected piece.

    model: "hfs", the paper's; "hfs-enhanced", which also weighs HFL's boundaries; "fast" or "best", which
    are more accurate, and cut their `hierarchy`; or a model object.
    scale: larger gives fewer regions. 0.125 to 16 spans the benchmark's range.
    boundary_map: (H, W) in [0, 1], or a PNG, for "hfs-enhanced". By default it comes from HFL.
    The rest are as for `boundaries`.

    >>> photo = hflhfs.datasets.photo("coffee")
    >>> print(segment(photo, scale=4).max() < segment(photo, scale=1).max())
    True
    """
    options: dict[str, Any] = {"device": device, "weights": weights, "working_pixels": working_pixels}
    return segment_batch([image], model, scale, boundary_map=[boundary_map], **options)[0]


def segment_batch(
    images: Iterable[ImageLike],
    model: str | Model = "hfs",
    scale: float = 1.0,
    *,
    device: str = "auto",
    weights: Model | FilePath | None = None,
    boundary_map: Iterable[FilePath | np.ndarray | None] | None = None,
    working_pixels: float | None = None,
) -> list[Any]:
    """`segment` for many images of any sizes, on all cores or in GPU batches. `boundary_map` is a list.

    >>> [labels.shape for labels in segment_batch(map(hflhfs.datasets.photo, ["coffee", "cat"]))]
    [(400, 600), (300, 451)]
    """
    model = choose(model, "regions", weights)
    check_scale(scale)
    if isinstance(images, str | os.PathLike) or not isinstance(images, Iterable) or _is_one_photo(images):
        raise ValueError("segment_batch takes a list of images. For a single one, call segment.")
    photos = list(images)
    maps = [None] * len(photos) if boundary_map is None else list(boundary_map)
    if len(maps) != len(photos):
        raise ValueError(f"There are {len(photos)} images and {len(maps)} boundary maps. Pass one for each.")
    if guide := model.guide:
        maps = [boundaries(p, guide, device=device) if m is None else m for p, m in zip(photos, maps)]
    elif any(lines is not None for lines in maps):
        raise ValueError('Only model="hfs-enhanced" uses a boundary_map. Choose it, or leave the map out.')
    device = model.place(device, photos)
    openers = [partial(model.open, p, device, working_pixels, lines) for p, lines in zip(photos, maps)]
    return model.many_regions(openers, scale, device)


def _is_one_photo(images: Any) -> bool:
    shape: Any = getattr(images, "shape", ())
    return len(shape) == 2 or (
        len(shape) == 3 and (shape[2] <= 4 or (shape[0] == 3 and hasattr(images, "detach")))
    )
