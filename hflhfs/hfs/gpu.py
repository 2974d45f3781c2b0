"""HFS from pixels to labels on the GPU. Only the region graph visits the host, for EGB."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import batched
from typing import Any, NamedTuple

import cupy
import cupyx
import numpy as np
from numba import cuda

from .._core.graph import EDGE_COLUMNS, REGION_COLUMNS, Graph
from .._core.jit import kernel
from .._core.lab import LIGHT, MARGIN, ROOTS
from .._core.threads import CORES, parallel_map
from .._core.working import WorkingImage
from . import gpu_kernels as kernels
from .gpu_kernels import Array
from .merging import Merger, merge_levels
from .segmentation import ITERATIONS, slic_settings, strength_plane

_BATCH_PIXELS = 1_300_000  # eight BSDS images
_IDLE_BYTES = 2**31


class Layout(NamedTuple):
    """All that decides a pipeline's buffers and launches."""

    device: int
    images: int
    shape: tuple[int, ...]
    factor: int
    step: int
    compactness: float
    contours: int


class Pipeline:
    """Buffers and a stream for batches of one layout. From its second use it replays a CUDA graph."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.stream = layout, cupy.cuda.Stream(non_blocking=True)
        self.height, self.width = (-(-length // layout.factor) for length in layout.shape)
        pixels, plane = self.height * self.width, (self.height + 2 * MARGIN) * (self.width + 2 * MARGIN)
        self.step, self.weight, self.least = slic_settings(
            layout.step, layout.compactness, (self.height, self.width)
        )
        self._recording: Any = None
        self._used = False
        cells = (-(-self.height // self.step) + 2) * (-(-self.width // self.step) + 2)
        regions = pixels // self.least + 1
        slots = 1 << (3 * regions).bit_length()  # a planar graph has fewer than 3K edges
        wanted = {
            ("images",): ((*layout.shape, 3), np.uint8),
            ("result",): (layout.shape, np.int32),
            ("lab", "scratch", "smoothed"): ((3, plane), np.uint8),
            ("ridges", "contours"): ((layout.contours, plane), np.uint8),
            ("centres",): ((cells, 5), np.float32),
            ("sums",): ((cells, 6), np.int64),
            ("cells", "parent", "areas", "labels"): ((pixels,), np.int32),
            ("chunks",): ((pixels // kernels.CHUNK + 1,), np.int32),
            ("counts",): ((2,), np.int32),
            ("regions",): ((regions, REGION_COLUMNS), np.int64),
            ("owners",): ((regions,), np.int32),
            ("keys",): ((slots,), np.int64),
            ("totals",): ((slots, 3), np.int32),
            ("edges",): ((3 * regions, EDGE_COLUMNS), np.int32),
        }
        with self.stream:
            self.arrays = {"light": cupy.asarray(LIGHT), "roots": cupy.asarray(ROOTS)}
            for names, (shape, dtype) in wanted.items():
                self.arrays |= {name: cupy.zeros((layout.images, *shape), dtype) for name in names}
        # Copies to and from page-locked memory are quicker, and do not hold up the other streams.
        self._pinned = cache(lambda name, arrays=self.arrays: cupyx.empty_like_pinned(arrays[name]))
        self.nbytes = sum(array.nbytes for array in self.arrays.values())
        self._views = {name: cuda.as_cuda_array(array, sync=False) for name, array in self.arrays.items()}
        blocks = min(max(plane // 256 + 1, 128), 2048)
        self._grid = (blocks, layout.images), 256, cuda.external_stream(self.stream.ptr)

    def _launch(self, function: Any, *arguments: Any) -> None:
        function[self._grid](*(self._views[each] if isinstance(each, str) else each for each in arguments))

    def _queue_graphs(self) -> None:
        launch, width, step, weight = self._launch, self.width, self.step, self.weight
        size, pitch = (self.height, width), width + 2 * MARGIN
        for name in ("areas", "chunks", "counts", "regions", "keys", "totals"):
            self.arrays[name].fill(0)
        launch(kernels.convert, "images", self.layout.factor, *size, "light", "roots", "lab")
        launch(kernels.smooth, "lab", 1, "scratch")
        launch(kernels.smooth, "scratch", pitch, "smoothed")
        launch(kernels.differentiate, "smoothed", pitch, "scratch")
        launch(kernels.suppress, "scratch", pitch, "ridges")
        launch(kernels.widen, "ridges", pitch, "contours")
        launch(kernels.seed, "smoothed", *size, step, "centres")
        for _ in range(ITERATIONS - 1):
            launch(kernels.gather, "smoothed", *size, step, weight, "centres", "sums")
            launch(kernels.move, "sums", "centres")
        launch(kernels.assign, "lab", width, step, weight, "centres", "cells", "parent")
        launch(kernels.link, "cells", width, "parent")
        launch(kernels.measure, "parent", self.least, "areas", "chunks")
        launch(kernels.number, "areas", self.least, "chunks", "cells", "counts")
        launch(kernels.label, "parent", "cells", "lab", width, "labels", "regions")
        launch(kernels.find_edges, "labels", width, "contours", "keys", "totals")
        launch(kernels.list_edges, "keys", "totals", "counts", "edges")

    def run(
        self, inputs: Sequence[tuple[Array, Array]], results: Array, merger: Merger, scale: float
    ) -> None:
        """Fill `results` (N, H, W) for each (photo, boundary map or None). The photos lie where they do.

        Each step takes the whole batch in one call, since many small calls would queue for the GIL.
        """
        arrays, on_host = self.arrays, isinstance(results, np.ndarray)
        with self.stream:
            photos = self._pinned("images") if on_host else arrays["images"]
            np.concatenate([photo for photo, _ in inputs], out=photos.reshape(-1, *photos.shape[2:]))
            if on_host:
                arrays["images"].set(photos)
            for index, (_, lines) in enumerate(inputs):
                if lines is not None:
                    arrays["ridges"][index, 1] = cupy.asarray(strength_plane(lines, self.layout.factor))
            if self._used and not self._recording:
                self.stream.begin_capture()
                self._queue_graphs()
                self._recording = self.stream.end_capture()
            self._used = True
            (self._recording.launch if self._recording else self._queue_graphs)()
            counts = arrays["counts"].get()
            graphs = [arrays[name][:, :most].get() for name, most in zip(("regions", "edges"), counts.max(0))]
            owners = self._pinned("owners")
            _merge_each(counts, *graphs, merger.settings(scale, self.height * self.width), owners)
            arrays["owners"].set(owners)
            self._launch(kernels.paint, "labels", self.width, self.layout.factor, "owners", "result")
            results[...] = arrays["result"].get(out=self._pinned("result")) if on_host else arrays["result"]
            self.stream.synchronize()


@kernel
def _merge_each(counts: Array, regions: Array, edges: Array, settings: tuple, owners: Array) -> None:
    for n in range(len(counts)):
        graph = Graph(regions[n, : counts[n, 0]], edges[n, : counts[n, 1]].astype(np.int64))
        owners[n, : counts[n, 0]] = merge_levels(graph, *settings)[-1]


_idle: list[Pipeline] = []
_idle_lock = threading.Lock()


def _run_batch(layout: Layout, *arguments: Any) -> None:
    with _idle_lock:
        pipeline = next((each for each in reversed(_idle) if each.layout == layout), None)
        if pipeline:
            _idle.remove(pipeline)
    with cupy.cuda.Device(layout.device):
        pipeline = pipeline or Pipeline(layout)
        pipeline.run(*arguments)
    with _idle_lock:
        _idle.append(pipeline)
        while sum(each.nbytes for each in _idle) > _IDLE_BYTES:
            _idle.pop(0)


def segment_on_gpu(images: Sequence[WorkingImage], merger: Merger, scale: float) -> list[Array]:
    """Segment each photo, which is NumPy, CuPy or CUDA torch. A result is of its photo's kind.

    Batches run on one stream each, from the package's threads, so that one's EGB overlaps another's kernels.
    """
    groups, current = defaultdict(list), cupy.cuda.get_device_id()
    inputs = [(_view(image.photo), _view(image.boundary_map)) for image in images]
    for index, (image, (photo, _)) in enumerate(zip(images, inputs)):
        device = current if isinstance(photo, np.ndarray) else photo.device.id
        groups[device, image.shape, image.whole_factor(), type(image.photo)].append(index)
    results: dict[int, Array] = {}
    batches, settings = [], (merger.step, merger.compactness, 2 if merger.guide else 1)
    for (device, shape, factor, _), members in groups.items():
        # A short list is spread over the cores, which do the merging.
        size = max(min(_BATCH_PIXELS // (shape[0] * shape[1]), len(images) // CORES, 64), 1)
        with cupy.cuda.Device(device):
            for batch in batched(members, size):
                labels = _empty_labels(images[batch[0]].photo, (len(batch), *shape))
                results.update(zip(batch, labels))
                layout = Layout(device, len(batch), shape, factor, *settings)
                batches.append((layout, [inputs[index] for index in batch], _view(labels)))
            cupy.cuda.get_current_stream().synchronize()
    parallel_map(lambda batch: _run_batch(*batch, merger, scale), batches)
    return [results[index] for index in range(len(images))]


def _view(array: Array) -> Array:
    """A tensor as CuPy's. DLPack orders its producer's work before CuPy's current stream."""
    return array if isinstance(array, np.ndarray | cupy.ndarray | None) else cupy.from_dlpack(array)


def _empty_labels(photo: Array, shape: tuple[int, ...]) -> Array:
    if isinstance(photo, np.ndarray | cupy.ndarray):
        return np.empty_like(photo, np.int32, "C", shape=shape)
    import torch

    return photo.new_empty(shape, dtype=torch.int32)
