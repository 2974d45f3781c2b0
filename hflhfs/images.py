"""Turn whatever a user has (a file, a PIL image, an array) into the arrays that the methods take."""

import io
import os
from functools import lru_cache
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from ._core.decoding import MAX_PIXELS, Decoded, check_area, decode
from ._core.exposure import stretch
from ._core.threads import in_bands

type FilePath = str | os.PathLike[str]
type ImageLike = FilePath | Image.Image | np.ndarray


def read_image(path: FilePath, contents: BinaryIO | None = None) -> np.ndarray:
    """Read a photo as (H, W, 3) uint8 sRGB, as a viewer shows it: upright, and with nothing hidden.

    Given `contents`, such as an upload, `path` only names them.

    >>> read_image(my_photos / "toy-train-000.png").shape
    (161, 241, 3)
    """
    return _as_shown(decode(path, contents, MAX_PIXELS))


def as_rgb(image: ImageLike) -> np.ndarray:
    """A path, PIL image, array or tensor as C-contiguous (H, W, 3) uint8 RGB. Such an array is not copied.

    Arrays are (H, W) or (H, W, 1 to 4): grey, grey and alpha, RGB or RGBA. A tensor may have channels first.
    Values are uint8, uint16, bool, or floats in [0, 1].
    """
    if isinstance(image, str | os.PathLike | Image.Image):
        return _as_shown(decode(image, None, MAX_PIXELS))
    if hasattr(image, "detach"):
        image = _from_tensor(image)
    if not isinstance(image, np.ndarray):
        raise ValueError(
            f"An image is a path, a PIL image, an array or a tensor, not {type(image).__name__}."
        )
    if image.ndim == 2:
        image = image[..., None]
    if image.ndim != 3 or not 1 <= image.shape[2] <= 4:
        channels_first = image.ndim == 3 and image.shape[0] in (1, 3, 4)
        fix = "It has channels first: use image.transpose(1, 2, 0)." if channels_first else "Pass one image."
        raise ValueError(f"An image has shape (H, W) or (H, W, 1 to 4), not {image.shape}. {fix}")
    check_area(image.shape[0], image.shape[1], MAX_PIXELS)
    if image.dtype == np.uint8 and image.shape[2] == 3:
        return np.ascontiguousarray(image)
    if image.dtype.kind == "u" and image.itemsize <= 2:
        return _as_shown(Decoded(image))
    return _as_shown(Decoded(_unit_range(image, "image"), white=1))


def as_boundary_map(boundary_map: ImageLike, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """An array or grey PNG as (H, W) float32 in [0, 1], bright on boundaries. `shape` is its image's."""
    if isinstance(boundary_map, str | os.PathLike | Image.Image):
        values = decode(boundary_map, None, MAX_PIXELS).values
        if values.dtype == np.int32 and 0 <= values.min() <= values.max() <= 65535:  # a 16-bit PGM
            values = values.astype(np.uint16)
    else:
        values = _from_tensor(boundary_map) if hasattr(boundary_map, "detach") else np.asarray(boundary_map)
    if values.ndim == 3 and values.shape[2] in (2, 4):  # What is hidden is no boundary.
        values = _unit_range(values[..., :-1], "boundary map") * _unit_range(values[..., -1:], "boundary map")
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
    check_area(shape[0], shape[1], MAX_PIXELS)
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


def _from_tensor(tensor: Any) -> np.ndarray:
    values = (tensor.float() if tensor.is_floating_point() else tensor).detach().cpu().numpy()
    return values.transpose(1, 2, 0) if values.ndim == 3 and len(values) <= 4 < values.shape[2] else values


def _as_shown(picture: Decoded) -> np.ndarray:
    values, alpha = picture.values, None
    if values.shape[2] in (2, 4) and not picture.cmyk:
        opacity = values[..., -1:]
        alpha = _as_bytes(opacity, picture.white or _white_of(opacity))
        values = np.where(opacity > 0, values[..., :-1], 0)  # Hidden pixels have no say, even in the range.
    if values.dtype != np.uint8 or picture.white not in (None, 255):
        values = _from_deep(values, picture.white)
    values = _in_srgb(np.ascontiguousarray(values), picture.profile)
    if alpha is not None and alpha.min() < 255:
        # A viewer's ground is white, unless the picture would vanish on it.
        pale = (values.min(2) > 230) & (alpha[..., 0] > 0)
        is_white = np.count_nonzero(pale) > 0.9 * np.count_nonzero(alpha)
        ground = Image.new("RGB", values.shape[1::-1], "black" if is_white else "white")
        ground.paste(Image.fromarray(values), mask=Image.fromarray(alpha[..., 0]))
        return np.array(ground)
    return values


def _from_deep(values: np.ndarray, white: float | None) -> np.ndarray:
    """Samples of any type as bytes. A narrow range is stretched first, while it still has its precision."""
    if values.dtype.kind in "if" and not (np.isfinite(values).all() and values.min() >= 0):
        known = values[np.isfinite(values)].astype(np.float32)  # Measurements: gaps, and no fixed black.
        low, high = (float(known.min()), float(known.max())) if known.size else (0, 0)
        low = 0 if low > -0.1 * high else low  # Sharpening undershoots a little.
        values = np.nan_to_num(values.astype(np.float32) - low, nan=0, posinf=max(high - low, 0)).clip(0)
    white = white or _white_of(values)
    sample = values[:: len(values) // 128 + 1, :: values.shape[1] // 128 + 1] * (255 / white)
    gain, offset = stretch(sample, 4096) if np.ptp(sample) < 64 else (1, 0)
    if gain < 4 or np.abs(sample - sample.round()).max() < 0.1:  # Then bytes lose little or nothing.
        gain, offset = 1, 0
    return _as_bytes(values, white / gain, offset)


def _white_of(values: np.ndarray) -> float:
    """Cameras put 10 to 14 bits in a 16-bit file, and programs 8 in a 32-bit one, without saying so."""
    top = float(values.max())
    if values.dtype.kind in "fb" and top <= 2:
        return 1
    if values.dtype.kind == "u" and values.itemsize == 2 and top < 2**14 and not (values % 257).any():
        return 65535  # It is dark, and was widened from 8 bits.
    return next((2**bits - 1 for bits in (8, 10, 12, 14, 16, 24, 32) if top < 2**bits), top)


def _as_bytes(values: np.ndarray, white: float, offset: float = 0) -> np.ndarray:
    if values.dtype == np.uint8 and white == 255:
        return values
    scaled = values.astype(np.float32) * np.float32(255 / white) + np.float32(offset)
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def _in_srgb(values: np.ndarray, profile: bytes | None) -> np.ndarray:
    """(H, W, 1, 3 or 4) bytes of grey, RGB or CMYK as sRGB."""
    mode, (height, width) = {1: "L", 3: "RGB", 4: "CMYK"}[values.shape[2]], values.shape[:2]
    transform = _transform(profile, mode) if profile else None
    if transform is None and mode != "CMYK":
        return values if mode == "RGB" else values.repeat(3, axis=2)
    result = np.empty((height, width, 3), np.uint8)

    def convert(start: int, stop: int) -> None:
        band = Image.frombytes(mode, (width, stop - start), values[start:stop].data)
        result[start:stop] = np.asarray(transform.apply(band) if transform else band.convert("RGB"))

    in_bands(convert, height, least=200)
    return result


@lru_cache(8)
def _transform(profile: bytes, mode: str) -> Any:
    """None for a profile that is sRGB in effect, or that is broken, which viewers ignore too."""
    from PIL import ImageCms

    try:  # With no cache of its own, a transform is safe on several threads.
        target, flags = ImageCms.createProfile("sRGB"), ImageCms.Flags.NOCACHE
        transform = ImageCms.buildTransform(io.BytesIO(profile), target, mode, "RGB", flags=flags)
    except ImageCms.PyCMSError:
        return None
    chart = Image.frombytes(mode, (64, 1), np.random.default_rng(0).bytes(256))
    changes = np.array(transform.apply(chart), int) - np.array(chart.convert("RGB"))
    return transform if np.abs(changes).max() > 2 else None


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
