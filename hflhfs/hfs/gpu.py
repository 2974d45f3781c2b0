"""HFS from pixels to labels on the GPU. Only the region graph visits the host, for EGB.

The array module is a parameter: CuPy on a GPU, and NumPy under numba's CUDA simulator.
"""

import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from types import ModuleType
from typing import Any, NamedTuple, cast

import numpy as np
from numba import cuda

from ..threads import parallel_map
from . import gpu_kernels as kernels
from .gpu_kernels import Array
from .graph import EDGE_COLUMNS, Graph
from .merging import Merger
from .pixels import LIGHT, MARGIN, ROOTS
from .segmentation import ITERATIONS, shrink_factor, slic_settings, strength_plane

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

    def __init__(self, xp: ModuleType, layout: Layout) -> None:
        self.xp, self.layout, self.simulated = xp, layout, xp is np
        self.stream: Any = nullcontext() if self.simulated else xp.cuda.Stream(non_blocking=True)
        self.height, self.width = (-(-length // layout.factor) for length in layout.shape)
        self.step, self.weight, self.least = slic_settings(
            layout.step, layout.compactness, self.height * self.width
        )
        self._recording: Any = None
        self._used = False
        self._grid: tuple[Any, ...]
        pixels, plane = self.height * self.width, (self.height + 2 * MARGIN) * (self.width + 2 * MARGIN)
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
            ("regions",): ((regions, 4), np.int64),
            ("owners",): ((regions,), np.int32),
            ("keys",): ((slots,), np.int64),
            ("totals",): ((slots, 3), np.int32),
            ("edges",): ((3 * regions, EDGE_COLUMNS), np.int32),
        }
        with self.stream:
            self.arrays = {"light": xp.asarray(LIGHT), "roots": xp.asarray(ROOTS)}
            for names, (shape, dtype) in wanted.items():
                self.arrays |= {name: xp.zeros((layout.images, *shape), dtype) for name in names}
        self.nbytes = sum(array.nbytes for array in self.arrays.values())
        if self.simulated:
            self._views, self._grid = self.arrays, ((2, layout.images), 2)
        else:
            self._views = {name: cuda.as_cuda_array(array, sync=False) for name, array in self.arrays.items()}
            blocks = min(max(plane // 256 + 1, 128), 2048)
            self._grid = ((blocks, layout.images), 256, cuda.external_stream(cast(Any, self.stream).ptr))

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

    def _fetch(self, array: Array) -> np.ndarray:
        return array if self.simulated else array.get()

    def run(self, jobs: Sequence[tuple[Array, Array, Array]], merger: Merger, scale: float) -> None:
        """For each (image, boundary map or None, result), fill the result. Arrays may be on either side."""
        arrays = self.arrays
        with self.stream:
            for index, (image, boundary_map, _) in enumerate(jobs):
                self._copy(image, arrays["images"][index])
                if boundary_map is not None:
                    self._copy(strength_plane(boundary_map, self.layout.factor), arrays["ridges"][index, 1])
            if self._used and not self._recording and not self.simulated:
                self.stream.begin_capture()
                self._queue_graphs()
                self._recording = self.stream.end_capture()
            self._used = True
            (self._recording.launch if self._recording else self._queue_graphs)()
            for index, (regions, edges) in enumerate(self._fetch(arrays["counts"]).tolist()):
                graph = Graph(
                    self._fetch(arrays["regions"][index, :regions]),
                    self._fetch(arrays["edges"][index, :edges]).astype(np.int64),
                )
                self._copy(merger.merge(graph, scale)[-1], arrays["owners"][index, :regions])
            self._launch(kernels.paint, "labels", self.width, self.layout.factor, "owners", "result")
            for index, (_, _, result) in enumerate(jobs):
                self._copy(arrays["result"][index], result)
            if not self.simulated:
                self.stream.synchronize()


_idle: list[Pipeline] = []
_idle_lock = threading.Lock()


def _run_batch(xp: ModuleType, layout: Layout, *arguments: Any) -> None:
    with _idle_lock:
        pipeline = next((each for each in reversed(_idle) if each.layout == layout), None)
        if pipeline:
            _idle.remove(pipeline)
    with nullcontext() if xp is np else xp.cuda.Device(layout.device):
        pipeline = pipeline or Pipeline(xp, layout)
        pipeline.run(*arguments)
    with _idle_lock:
        _idle.append(pipeline)
        while sum(each.nbytes for each in _idle) > _IDLE_BYTES:
            _idle.pop(0)


def segment_on_gpu(
    xp: ModuleType,
    inputs: Sequence[tuple[Array, Array]],
    merger: Merger,
    scale: float,
    working_pixels: float,
) -> list[Array]:
    """Segment each (image, boundary map or None): NumPy, CuPy or CUDA torch. A result is of its image's kind.

    Batches run on one stream each, from the package's threads, so that one's EGB overlaps another's kernels.
    """
    results = [_empty_labels(xp, image) for image, _ in inputs]
    groups = defaultdict(list)
    current = 0 if xp is np else xp.cuda.get_device_id()
    for pair, result in zip(inputs, results, strict=True):
        # DLPack orders the producer's work before CuPy's current stream.
        job: list[Any] = [
            each if isinstance(each, np.ndarray | xp.ndarray | None) else xp.from_dlpack(each)
            for each in (*pair, result)
        ]
        groups[current if isinstance(job[0], np.ndarray) else job[0].device.id, job[0].shape[:2]].append(job)
    batches = []
    for (device, shape), jobs in groups.items():
        if xp is not np:
            with xp.cuda.Device(device):
                xp.cuda.get_current_stream().synchronize()
        size = min(max(_BATCH_PIXELS // (shape[0] * shape[1]), 1), 64)
        settings = (
            shrink_factor(shape, working_pixels),
            merger.step,
            merger.compactness,
            1 + merger.needs_boundaries,
        )
        for batch in (jobs[start : start + size] for start in range(0, len(jobs), size)):
            batches.append((Layout(device, len(batch), shape, *settings), batch))
    parallel_map(lambda batch: _run_batch(xp, *batch, merger, scale), batches)
    return results


def _empty_labels(xp: ModuleType, image: Array) -> Array:
    if isinstance(image, np.ndarray | xp.ndarray):
        return np.empty_like(image, np.int32, "C", shape=image.shape[:2])
    import torch

    return image.new_empty(image.shape[:2], dtype=torch.int32)
