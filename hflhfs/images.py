"""Turn whatever a user has (a file, a PIL image, an array) into the arrays that the methods take."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

type FilePath = str | os.PathLike[str]
type ImageLike = FilePath | Image.Image | np.ndarray

MAX_PIXELS = 80_000_000
HEIF_SUFFIXES = {".heic", ".heif"}
IMAGE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
IMAGE_SUFFIXES |= HEIF_SUFFIXES


def read_image(path: FilePath) -> np.ndarray:
    """Read a photo as (H, W, 3) uint8 RGB, turned upright by its EXIF orientation.

    >>> read_image(my_photos / "toy-train-000.png").shape
    (161, 241, 3)
    """
    return as_rgb(open_image(path))


def open_image(path: FilePath, contents: BinaryIO | None = None) -> Image.Image:
    """Decode a file in its own mode. Given `contents`, such as an upload, `path` only names them."""
    if Path(path).suffix.lower() in HEIF_SUFFIXES:
        import pillow_heif

        pillow_heif.register_heif_opener()
    with contents or Path(path).open("rb") as file:
        with _explained(path):
            picture = Image.open(file)
        _check_size(picture.height, picture.width)
        with _explained(path):
            picture.load()
            ImageOps.exif_transpose(picture, in_place=True)
    return picture


def as_rgb(image: ImageLike) -> np.ndarray:
    """A path, PIL image or array as C-contiguous (H, W, 3) uint8 RGB. Such an array passes with no copy.

    Arrays are (H, W) or (H, W, 1 to 4): grey, grey and alpha, RGB or RGBA. Alpha is dropped.
    Values are uint8, uint16 (0 to 65,535), bool, or floats in [0, 1].
    """
    if isinstance(image, str | os.PathLike):
        return read_image(image)
    if isinstance(image, Image.Image):
        image = _pixels(image)
    if not isinstance(image, np.ndarray):
        raise ValueError(f"An image is a path, a PIL image or a NumPy array, not {type(image).__name__}.")
    if image.ndim == 2:
        image = image[..., None]
    if image.ndim != 3 or not 1 <= image.shape[2] <= 4:
        channels_first = image.ndim == 3 and image.shape[0] in (1, 3, 4)
        fix = "It has channels first: use image.transpose(1, 2, 0)." if channels_first else "Pass one image."
        raise ValueError(f"An image has shape (H, W) or (H, W, 1 to 4), not {image.shape}. {fix}")
    _check_size(*image.shape[:2])
    if image.shape[2] != 3:
        image = image[..., :3] if image.shape[2] == 4 else image[..., :1].repeat(3, axis=2)
    if image.dtype != np.uint8:
        image = np.rint(_unit_range(image, "image") * 255).astype(np.uint8)
    return np.ascontiguousarray(image)


def as_boundary_map(boundary_map: ImageLike, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """An array or grey PNG as (H, W) float32 in [0, 1], bright on boundaries. `shape` is its image's."""
    if isinstance(boundary_map, str | os.PathLike):
        boundary_map = open_image(boundary_map)
    values = _pixels(boundary_map) if isinstance(boundary_map, Image.Image) else np.asarray(boundary_map)
    if values.ndim == 3 and values.size and (values[..., :3] == values[..., :1]).all():
        values = values[..., 0]
    if values.ndim != 2 or not values.size:
        raise ValueError(f"A boundary map has shape (H, W), not {values.shape}. Pass one grey channel.")
    if shape is not None and values.shape != tuple(shape[:2]):
        raise ValueError(f"The boundary map has shape {values.shape}. Resize it to {tuple(shape[:2])}.")
    return np.ascontiguousarray(_unit_range(values, "boundary map"))


def on_gpu(array: Any) -> bool:
    """Is this a CuPy array or a CUDA tensor?"""
    return getattr(array, "is_cuda", False) or hasattr(array, "__cuda_array_interface__")


def check_gpu_array(array: Any, shape: tuple[int, ...]) -> Any:
    """A CuPy array or CUDA tensor is used where it lies, so it must already be a photo or map of `shape`."""
    dtype = "uint8" if len(shape) == 3 else "float32"
    if tuple(array.shape) != shape or array.ndim < 2 or str(array.dtype).removeprefix("torch.") != dtype:
        raise ValueError(
            f"On the GPU, an image is (H, W, 3) uint8 and a boundary map (H, W) float32. "
            f"This one is {tuple(array.shape)} {array.dtype}: convert it there."
        )
    _check_size(*shape[:2])
    if dtype == "float32" and not (array.min() >= 0 and array.max() <= 1):
        raise ValueError("A boundary map lies in [0, 1] and holds no NaN. Rescale or clip it.")
    # DLPack cannot hand torch the negative strides of a flipped CuPy array.
    return array.detach() if hasattr(array, "detach") else array.astype(dtype, order="C", copy=False)


def resize_longer_side(image: np.ndarray, side: int) -> np.ndarray:
    """An (H, W, 3) uint8 image resized, in proportion, so that its longer side is `side` pixels."""
    if side < 1:
        raise ValueError(f"side must be at least 1 pixel, not {side}.")
    height, width = (max(1, round(length * side / max(image.shape[:2]))) for length in image.shape[:2])
    return np.array(Image.fromarray(image).resize((width, height), Image.Resampling.LANCZOS))


def _pixels(picture: Image.Image) -> np.ndarray:
    _check_size(picture.height, picture.width)
    with _explained(getattr(picture, "filename", "") or "The image"):
        picture.load()
        if picture.getexif().get(ExifTags.Base.Orientation, 1) != 1:  # Upright, it would only be copied.
            picture = ImageOps.exif_transpose(picture)
    if picture.mode == "I":  # How Pillow holds 16-bit PGM, and true 32-bit files, whose range is unknown.
        values = np.array(picture)
        return values.astype(np.uint16) if 0 <= values.min() <= values.max() <= 65535 else values
    if picture.mode in ("L", "RGB", "F") or picture.mode.startswith("I;16"):  # convert() would clip.
        return np.array(picture)
    return np.array(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))


def _unit_range(values: np.ndarray, what: str) -> np.ndarray:
    if values.dtype.kind == "u" and values.itemsize <= 2:
        return values / np.float32(np.iinfo(values.dtype).max)
    if values.dtype.kind not in "fb":
        raise ValueError(
            f"The {what} has dtype {values.dtype}, whose range is ambiguous. "
            "Convert it to uint8 (0 to 255), uint16 (0 to 65,535) or float (0 to 1)."
        )
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise ValueError(f"The {what} holds NaN or infinity. Replace them, as np.nan_to_num does.")
    if low < -1e-3 or high > 1 + 1e-3:  # The slack forgives rounding in the user's own arithmetic.
        fix = "Divide by 255." if low >= 0 and 2 < high <= 255 else "Rescale or clip it."
        raise ValueError(f"A float {what} lies in [0, 1], but this one spans {low:g} to {high:g}. {fix}")
    return values.astype(np.float32).clip(0, 1)


def _check_size(height: int, width: int) -> None:
    if height == 0 or width == 0:
        raise ValueError(f"The image is empty ({width}x{height}). Check the crop or slice that made it.")
    if height * width > MAX_PIXELS:
        raise ValueError(f"{width}x{height} is over the limit of {MAX_PIXELS:,} pixels. Shrink the image.")


@contextmanager
def _explained(name: FilePath) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise ValueError(f"{name} is over the limit of {MAX_PIXELS:,} pixels. Shrink it.") from None
    except UnidentifiedImageError:
        raise OSError(f"{name} is not an image, or is damaged. Save it again as PNG or JPEG.") from None
    except (OSError, SyntaxError, EOFError, ValueError) as error:  # Pillow's decoders raise all four.
        raise OSError(f"{name} is truncated or damaged ({error}). Copy or download it again.") from error
