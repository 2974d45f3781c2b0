"""HFS from pixels to labels on the GPU. Only the region graph visits the host, for EGB."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from itertools import batched
from typing import Any, NamedTuple

import cupy
import numpy as np
from numba import cuda

from .._core.graph import EDGE_COLUMNS, REGION_COLUMNS, Graph
from .._core.lab import LIGHT, MARGIN, ROOTS
from .._core.threads import parallel_map
from .._core.working import WorkingImage
from . import gpu_kernels as kernels
from .gpu_kernels import Array
from .merging import Merger
from .segmentation import ITERATIONS, slic_settings, strength_plane

_BATCH_PIXELS = 700_000  # four BSDS images: more only leaves cores idle in a short list
_IDLE_BYTES = 2**30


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
        self.nbytes = sum(array.nbytes for array in self.arrays.values())
        self._views = {name: cuda.as_cuda_array(array, sync=False) for name, array in self.arrays.items()}
        blocks = min(max(plane // 256 + 1, 128), 2048)
        self._grid = (blocks, layout.images), 256, cuda.external_stream(self.stream.ptr)

    def _launch(self, kernel: Any, *arguments: Any) -> None:
        kernel[self._grid](*(self._views[each] if isinstance(each, str) else each for each in arguments))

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

    def _copy(self, source: Array, target: Array) -> None:
        if isinstance(source, np.ndarray) == isinstance(target, np.ndarray):
            target[...] = source
        elif isinstance(source, np.ndarray):
            target.set(source)
        else:
            source.get(out=target)

    def run(self, jobs: Sequence[tuple[Array, Array, Array]], merger: Merger, scale: float) -> None:
        """For each (image, boundary map or None, result), fill the result. Arrays may be on either side."""
        arrays = self.arrays
        with self.stream:
            for index, (image, boundary_map, _) in enumerate(jobs):
                self._copy(image, arrays["images"][index])
                if boundary_map is not None:
                    self._copy(strength_plane(boundary_map, self.layout.factor), arrays["ridges"][index, 1])
            if self._used and not self._recording:
                self.stream.begin_capture()
                self._queue_graphs()
                self._recording = self.stream.end_capture()
            self._used = True
            (self._recording.launch if self._recording else self._queue_graphs)()
            for index, (regions, edges) in enumerate(arrays["counts"].get().tolist()):
                sums, borders = arrays["regions"][index, :regions].get(), arrays["edges"][index, :edges].get()
                graph = Graph(sums, borders.astype(np.int64))
                self._copy(merger.merge(graph, scale)[-1], arrays["owners"][index, :regions])
            self._launch(kernels.paint, "labels", self.width, self.layout.factor, "owners", "result")
            for index, (_, _, result) in enumerate(jobs):
                self._copy(arrays["result"][index], result)
            self.stream.synchronize()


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
    results = [_empty_labels(image.photo) for image in images]
    groups, current = defaultdict(list), cupy.cuda.get_device_id()
    for image, result in zip(images, results, strict=True):
        # DLPack orders the producer's work before CuPy's current stream.
        job: list[Any] = [
            each if isinstance(each, np.ndarray | cupy.ndarray | None) else cupy.from_dlpack(each)
            for each in (image.photo, image.boundary_map, result)
        ]
        device = current if isinstance(job[0], np.ndarray) else job[0].device.id
        groups[device, image.shape, image.whole_factor()].append(job)
    batches, settings = [], (merger.step, merger.compactness, 2 if merger.guide else 1)
    for (device, shape, factor), jobs in groups.items():
        with cupy.cuda.Device(device):
            cupy.cuda.get_current_stream().synchronize()
        for batch in batched(jobs, min(max(_BATCH_PIXELS // (shape[0] * shape[1]), 1), 64)):
            batches.append((Layout(device, len(batch), shape, factor, *settings), batch))
    parallel_map(lambda batch: _run_batch(*batch, merger, scale), batches)
    return results


def _empty_labels(image: Array) -> Array:
    if isinstance(image, np.ndarray | cupy.ndarray):
        return np.empty_like(image, np.int32, "C", shape=image.shape[:2])
    import torch

    return image.new_empty(image.shape[:2], dtype=torch.int32)
