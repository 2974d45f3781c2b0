"""A large photo is worked on as a shrunk copy. This file alone knows how results return to full size."""

import math
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..images import as_boundary_map, as_rgb, check_gpu_array, on_gpu
from .exposure import well_exposed

if TYPE_CHECKING:
    import torch


class WorkingSize:
    """A photo's `shape`, and the `size` of about `pixels` at which it is worked on: (rows, columns) each."""

    def __init__(self, shape: tuple[int, ...], pixels: float) -> None:
        if not pixels >= 1024:
            raise ValueError(f"working_pixels is an area of at least 1,024 pixels, not {pixels}.")
        _keep_freed_memory()
        height, width = shape[:2]
        # However thin an image is, margins and pooling make it cost as much as 32 pixels across.
        zoom = min(math.sqrt(pixels / (height * width)), pixels / 32 / max(height, width), 1)
        self.shape, self.pixels = (height, width), pixels
        self.size = max(round(height * zoom), 1), max(round(width * zoom), 1)

    def whole_factor(self, least_pixels: float = 0) -> int:
        """The least whole factor that shrinks the photo to its working area, or to `least_pixels` if more."""
        return max(math.ceil(math.sqrt(math.prod(self.shape) / max(self.pixels, least_pixels))), 1)

    def shrunk_map(self, values: np.ndarray) -> np.ndarray:
        """An (H, W) or (H, W, 3) array, averaged down."""
        return _resized(values, self.size, shrinking=True)

    def shrunk_lines(self, lines: np.ndarray) -> np.ndarray:
        """An (H, W) boundary map. Each block keeps its maximum, so closed contours stay closed."""
        if self.size == self.shape:
            return lines
        rows, columns = (np.arange(count) * length // count for length, count in zip(self.shape, self.size))
        return np.maximum.reduceat(np.array([band.max(0) for band in np.split(lines, rows[1:])]), columns, 1)

    def full_map(self, values: np.ndarray) -> np.ndarray:
        """An (h, w) or (h, w, C) array, enlarged smoothly."""
        return _resized(values, self.shape)

    def full_classes(self, beliefs: np.ndarray) -> np.ndarray:
        """(H, W) uint8: the likeliest of (C, h, w) `beliefs`, which unlike labels enlarge without steps."""
        classes = beliefs.argmax(0).astype(np.uint8)
        if self.size == self.shape:
            return classes
        winner, most = np.zeros(self.shape, np.uint8), np.zeros(self.shape, np.uint8)
        for number in np.unique(classes):
            belief = self.full_map(np.rint(255 * beliefs[number]).astype(np.uint8))
            winner[belief > most], most = number, np.maximum(most, belief)
        return winner

    def full_labels(self, labels: np.ndarray, factor: int) -> np.ndarray:
        """int32 labels that were found at a `whole_factor`, with their steps rounded off."""
        from .blocks import enlarge_labels

        return labels if factor == 1 else enlarge_labels(labels, factor, self.shape)

    def full_boxes(self, boxes: np.ndarray) -> np.ndarray:
        return np.rint(boxes * np.tile(np.divide(self.shape, self.size)[::-1], 2)).astype(np.int32)


class WorkingImage(WorkingSize):
    """A `photo` and any `boundary_map` given with it, both checked; its shrunk copy; and its `device`.

    A dark or hazy photo is brightened, unless it is taken `as_is`.
    """

    def __init__(
        self,
        image: Any,
        pixels: float = math.inf,
        device: str = "cpu",
        lines: Any = None,
        as_is: bool = False,
    ) -> None:
        photo = check_gpu_array(image, (*image.shape[:2], 3)) if on_gpu(image) else as_rgb(image)
        self.photo = photo if as_is else well_exposed(photo)
        super().__init__(self.photo.shape, pixels)
        self.device, self.boundary_map = device, lines
        if on_gpu(lines) and device == "cpu":
            raise ValueError("The boundary map is on the GPU, but this runs on the CPU. Pass a NumPy array.")
        if lines is not None:
            self.boundary_map = (check_gpu_array if on_gpu(lines) else as_boundary_map)(lines, self.shape)

    @cached_property
    def small(self) -> np.ndarray:
        """The shrunk copy of a photo on the host: (h, w, 3) uint8."""
        return self.shrunk_map(self.photo)

    @cached_property
    def planes(self) -> "torch.Tensor":
        """The shrunk copy as the networks take it: (3, h, w) float32 in [0, 1], on the device."""
        import torch

        photo = self.photo
        pixels = torch.from_dlpack(photo) if on_gpu(photo) else torch.tensor(photo, device=self.device)
        planes = pixels.permute(2, 0, 1)[None]
        if self.size != self.shape:
            planes = planes.float() if planes.is_cuda else planes  # Only the CPU resizes bytes.
            planes = torch.nn.functional.interpolate(planes, self.size, mode="bilinear", antialias=True)
        return planes[0].contiguous().float() / 255

    def full_lines(self, lines: "torch.Tensor") -> Any:
        """A thin (h, w) map, redrawn so that its lines stay joined and thin, as the photo's kind of array."""
        from .lines import redraw

        return self.like_photo(lines if self.size == self.shape else redraw(lines, *self.shape))

    def like_photo(self, result: Any) -> Any:
        """A tensor or an array as the photo's kind: a NumPy array, a CUDA tensor or a CuPy array."""
        import torch

        if not on_gpu(self.photo):
            return torch.as_tensor(result).cpu().numpy()
        result = torch.as_tensor(result, device=self.planes.device)
        if isinstance(self.photo, torch.Tensor):
            return result
        import cupy

        return cupy.from_dlpack(result)


def as_tensor(image: Any, device: str = "cpu", working_pixels: float = math.inf) -> "torch.Tensor":
    """Any image as (3, H, W) float32 in [0, 1], shrunk to an area of `working_pixels` if it is larger."""
    return WorkingImage(image, working_pixels, device, as_is=True).planes


def nearest(length: int, count: int) -> np.ndarray:
    """For each of `count` places along an axis, the nearest of `length` places along the same axis."""
    return (2 * np.arange(count) + 1) * length // (2 * count)


def _resized(values: np.ndarray, size: tuple[int, int], shrinking: bool = False) -> np.ndarray:
    import cv2

    if values.shape[:2] == size:
        return values
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(values, size[::-1], interpolation=method).reshape(*size, *values.shape[2:])


@cache
def _keep_freed_memory() -> None:
    """Until glibc sees a large block freed, it returns memory at once, and faults then slow HFS by half."""
    np.empty(30_000_000, np.uint8)  # never touched, so it takes none
