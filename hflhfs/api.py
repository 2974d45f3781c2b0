"""One call for a result: choose a model and a device, and hand one method's result to another."""

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from . import devices
from .images import FilePath, ImageLike, as_boundary_map, as_rgb, check_gpu_array
from .resizing import check_working_pixels, shrink_lines
from .threads import parallel_map

if TYPE_CHECKING:
    from .hfl import Forest, Head
    from .hfs import Merger
    from .modern.hierarchy import Hierarchy
    from .modern.models import DenseModel

DENSE_MODELS = ("fast", "best")
BOUNDARY_MODELS = ("hfl", "se", *DENSE_MODELS)
REGION_MODELS = ("hfs", "hfs-enhanced", *DENSE_MODELS)
WORKING_PIXELS = {
    "hfl": 512**2,
    "se": 512**2,
    "hfs": 400_000,
    "hfs-enhanced": 400_000,
    "fast": 200_000,
    "best": 200_000,
}
_TREE_PIXELS = 2_000_000
_NO_MAP = 'Only model="hfs-enhanced" uses a boundary_map. Choose that model, or leave the map out.'


def boundaries(
    image: ImageLike,
    model: str = "hfl",
    *,
    device: str = "auto",
    weights: "Head | Forest | DenseModel | FilePath | None" = None,
    backbone: str | None = None,
    backbone_weights: FilePath | None = None,
    forest: "Forest | FilePath | None" = None,
    working_pixels: float | None = None,
) -> Any:
    """Find the boundaries that people would draw: (H, W) float32 in [0, 1], in lines one pixel wide.

    image: a path, a PIL image or an array. A CuPy array or CUDA tensor gives a result of its own kind.
    model: "hfl", the paper's, which downloads VGG16 once; "se", Structured Edges; "fast", which needs no
    download; or "best", the most accurate, which downloads two backbones once.
    device: "auto", "cpu" or "cuda". `hflhfs.devices.last_device()` says which ran.
    weights: your own head for "hfl", forest for "se", or network for "fast" or "best".
    backbone: "vgg16" or "vgg19". By default, the one that the head was trained on.
    backbone_weights: a local .safetensors or .pth file, instead of the download.
    forest: your own forest for the candidates of "hfl".
    working_pixels: a larger photo is shrunk to this area first (WORKING_PIXELS). Raise it for finer detail.
    """
    working_pixels = _check_options(model, BOUNDARY_MODELS, working_pixels)
    if model != "hfl" and any(option is not None for option in (backbone, backbone_weights, forest)):
        raise ValueError('backbone, backbone_weights and forest belong to model="hfl". Others take weights.')
    image = _checked(image)
    device = _resolve(device, "torch", _edges_agree, [image])
    from . import hfl

    planes = hfl.as_tensor(image, device, working_pixels)
    if model in DENSE_MODELS:
        from .modern import RADII, thin_lines

        logits, tree = _maps_and_tree(image, planes, model, weights)
        lines = planes.new_tensor(thin_lines(logits, tree=tree, radius=RADII[model]))
    elif model == "se":
        lines = hfl.structured_edges(planes, hfl.Forest.load(weights))
    else:
        head = hfl.Head.load(weights)
        head.check_backbone(backbone or head.backbone)
        network = hfl.load_backbone(head.backbone, str(planes.device), backbone_weights)
        edges = hfl.structured_edges(planes, hfl.Forest.load(forest))
        lines = hfl.judge(planes, hfl.candidates(edges, head.candidate_threshold), head, network)
    return _like(image, hfl.enlarge(lines, *image.shape[:2]))


def hierarchy(
    image: ImageLike,
    model: str = "fast",
    *,
    device: str = "auto",
    weights: "DenseModel | FilePath | None" = None,
    working_pixels: float | None = None,
) -> "Hierarchy":
    """A photo's nested regions at every scale: `.cut(scale=...)`, `.cut(regions=...)` and `.contours`.

    model: "fast" or "best". The rest are as for `boundaries`, but results are always NumPy arrays.
    """
    working_pixels = _check_options(model, DENSE_MODELS, working_pixels)
    image = _checked(image)
    device = _resolve(device, "torch", _edges_agree, [image])
    from . import hfl
    from .hfs.segmentation import enlarge_labels, shrink_factor

    planes = hfl.as_tensor(image, device, working_pixels)
    # Enlarging the maps keeps a large photo's outlines smooth. Past a point, enlarging the labels will do.
    shape = image.shape[:2]
    factor = min(shrink_factor(shape, max(_TREE_PIXELS, working_pixels)), *shape)
    tree = _maps_and_tree(image, planes, model, weights, (shape[0] // factor, shape[1] // factor))[1]
    return replace(tree, basins=enlarge_labels(tree.basins, factor, shape))


def _maps_and_tree(
    image: Any, planes: Any, model: str, weights: Any, shape: tuple[int, ...] | None = None
) -> "tuple[np.ndarray, Hierarchy]":
    from .modern import MODELS, RULES, build_hierarchy

    logits = MODELS[model].load(weights).predict(planes, shape)
    if devices.on_gpu(image):
        image = (255 * planes + 0.5).byte().permute(1, 2, 0).contiguous().cpu().numpy()
    return logits, build_hierarchy(logits, RULES[model], image)


def segment(
    image: ImageLike,
    model: str = "hfs",
    scale: float = 1.0,
    *,
    device: str = "auto",
    weights: "Merger | DenseModel | FilePath | None" = None,
    boundary_map: FilePath | np.ndarray | None = None,
    working_pixels: float | None = None,
) -> Any:
    """Divide a photo into regions: (H, W) int32 labels 0 to K - 1, each one 4-connected piece.

    image: a path, a PIL image or an array. A CuPy array or CUDA tensor gives a result of its own kind.
    model: "hfs", the paper's; "hfs-enhanced", which also weighs HFL's boundaries; or "fast" or "best",
    which are more accurate, and cut their `hierarchy`.
    scale: larger gives fewer regions. 0.125 to 16 spans the benchmark's range.
    device: "auto", "cpu" or "cuda". `hflhfs.devices.last_device()` says which ran.
    weights: your own trained `hflhfs.hfs.Merger` or network, or its file.
    boundary_map: (H, W) in [0, 1], or a PNG, for "hfs-enhanced". By default it comes from HFL.
    working_pixels: a larger photo is shrunk to at most this area first (WORKING_PIXELS).
    """
    maps = None if boundary_map is None else [boundary_map]
    return segment_batch(
        [image],
        model,
        scale,
        device=device,
        weights=weights,
        boundary_map=maps,
        working_pixels=working_pixels,
    )[0]


def segment_batch(
    images: Iterable[ImageLike],
    model: str = "hfs",
    scale: float = 1.0,
    *,
    device: str = "auto",
    weights: "Merger | DenseModel | FilePath | None" = None,
    boundary_map: Iterable[FilePath | np.ndarray] | None = None,
    working_pixels: float | None = None,
) -> list[Any]:
    """`segment` for many images of any sizes, on all cores or in GPU batches. `boundary_map` is a list."""
    working_pixels = _check_options(model, REGION_MODELS, working_pixels)
    if isinstance(images, str | os.PathLike) or not isinstance(images, Iterable) or _is_one_photo(images):
        raise ValueError("segment_batch takes a list of images. For a single one, call segment.")
    if model not in DENSE_MODELS:
        return _segment_by_hfs(list(images), model, scale, device, weights, boundary_map, working_pixels)
    from .hfs.merging import check_scale

    if boundary_map is not None:
        raise ValueError(_NO_MAP)
    check_scale(scale)
    options: dict[str, Any] = {"device": device, "weights": weights, "working_pixels": working_pixels}
    return [_like(image, hierarchy(image, model, **options).cut(scale)) for image in images]


def _segment_by_hfs(
    photos: list[Any],
    model: str,
    scale: float,
    device: str,
    weights: Any,
    boundary_map: Any,
    working_pixels: float,
) -> list[Any]:
    from .hfs import Merger, segmentation

    merger = Merger.load(weights, model)
    merger.settings(scale)  # refuses a bad scale before any work is done
    if model == "hfs-enhanced" and not merger.needs_boundaries:
        raise ValueError('These weights do not use the feature dh, so they belong to model="hfs".')
    if boundary_map is not None and not merger.needs_boundaries:
        raise ValueError(_NO_MAP)
    if merger.needs_costly_sums:
        if device == "cuda" or any(map(devices.on_gpu, photos)):
            raise devices.DeviceError(
                'Histogram and variance features run on the CPU only. Use device="cpu".'
            )
        device = "cpu" if device == "auto" else device
    where = _resolve(device, "cupy", _regions_agree, photos)

    maps: list[Any] = [None] * len(photos) if boundary_map is None else list(boundary_map)
    if len(maps) != len(photos):
        raise ValueError(f"There are {len(photos)} images and {len(maps)} boundary maps. Pass one for each.")
    if merger.needs_boundaries and any(lines is None for lines in maps):
        maps = [
            boundaries(photo, device=device) if lines is None else lines for photo, lines in zip(photos, maps)
        ]
        _resolve(where, "cupy", _regions_agree, photos)  # the regions' device is the one to report

    def read(pair: tuple[Any, Any]) -> tuple[Any, Any]:
        photo, lines = _checked(pair[0]), pair[1]
        if devices.on_gpu(lines):
            if where == "cpu":
                raise ValueError(
                    "The boundary map is on the GPU, but HFS runs on the CPU. Pass a NumPy array."
                )
            return photo, check_gpu_array(lines, "boundary map", photo.shape[:2], "float32")
        return photo, None if lines is None else as_boundary_map(lines, photo.shape)

    pairs = list(zip(photos, maps))
    if where == "cpu":
        return parallel_map(
            lambda pair: segmentation.segment(*read(pair), merger, scale, working_pixels), pairs
        )
    import cupy

    from .hfs.gpu import segment_on_gpu

    decoding = any(isinstance(photo, str | os.PathLike) for photo in photos)
    loaded = parallel_map(read, pairs) if decoding else [read(pair) for pair in pairs]
    return segment_on_gpu(cupy, loaded, merger, scale, working_pixels)


def device_for(model: str, device: str = "auto") -> str:
    """Where a model would run on a NumPy image: "cpu" or "cuda"."""
    check_model(model, tuple(WORKING_PIXELS))
    if model in BOUNDARY_MODELS:
        return devices.resolve(device, "torch", _edges_agree)
    return devices.resolve(device, "cupy", _regions_agree)


def boundaries_for(
    image: np.ndarray, small: np.ndarray, boundary_map: Any, model: str, device: str, weights: Any = None
) -> np.ndarray:
    """An application's boundaries at the size of `small`: the map given for `image`, else the model's."""
    check_model(model, BOUNDARY_MODELS)
    if boundary_map is not None:
        return shrink_lines(as_boundary_map(boundary_map, image.shape), small.shape[:2])
    return boundaries(small, model, device=device, weights=weights, working_pixels=math.inf)


def check_model(model: str, models: tuple[str, ...]) -> None:
    if model not in models:
        raise ValueError(f"model must be {' or '.join(map(repr, models))}, not {model!r}.")


def _check_options(model: str, models: tuple[str, ...], working_pixels: float | None) -> float:
    check_model(model, models)
    working_pixels = WORKING_PIXELS[model] if working_pixels is None else working_pixels
    check_working_pixels(working_pixels)
    return working_pixels


def _like(image: Any, result: Any) -> Any:
    """A tensor or array as the kind that `image` is: a NumPy array, a CUDA tensor or a CuPy array."""
    import torch

    if not devices.on_gpu(image):
        return torch.as_tensor(result).cpu().numpy()
    result = torch.as_tensor(result, device=torch.from_dlpack(image).device)
    if isinstance(image, torch.Tensor):
        return result
    import cupy

    return cupy.from_dlpack(result)


def _is_one_photo(images: Any) -> bool:
    shape: Any = getattr(images, "shape", ())
    return len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)


def _checked(image: Any) -> Any:
    return (
        check_gpu_array(image, "image", (*image.shape[:2], 3), "uint8")
        if devices.on_gpu(image)
        else as_rgb(image)
    )


def _resolve(device: str, library: str, trial: devices.Trial, images: list[Any]) -> str:
    if any(map(devices.on_gpu, images)):
        if device == "cpu":
            raise ValueError('The image is on the GPU, but device is "cpu". Pass a NumPy array, or "cuda".')
        device = "cuda" if device == "auto" else device
    return devices.resolve(device, library, trial)


def _trial_image() -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8).repeat(13, 0).repeat(11, 1)


def _edges_agree() -> bool:
    from . import hfl

    ours, theirs = (
        hfl.soft_edges(hfl.as_tensor(_trial_image(), on), hfl.Forest.load()) for on in ("cuda", "cpu")
    )
    return float((ours.cpu() - theirs).abs().mean()) < 0.01


def _regions_agree() -> bool:
    import cupy

    from .hfs import Merger, segmentation
    from .hfs.gpu import segment_on_gpu

    image, settings = _trial_image(), (Merger.load(), 0.125, WORKING_PIXELS["hfs"])
    return np.array_equal(
        segment_on_gpu(cupy, [(image, None)], *settings)[0], segmentation.segment(image, None, *settings)
    )
