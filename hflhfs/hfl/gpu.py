"""The forest's votes on the GPU."""

from typing import Any

import numpy as np
import torch
from numba import cuda

from ..jit import gpu_kernel
from . import votes as steps
from .votes import CELLS, LABELS, MASK, SHARPENING, SIDE, TREES_PER_LOCATION, VOTES, WORK, descend, root_of

_THREADS = 128


@gpu_kernel
def vote_kernel(flat: Any, planes: int, colours: Any, nodes: Any, roots: Any, masks: Any, votes: Any) -> None:
    """A block for each location, whose threads share out its pixels."""
    row, column, first, threads = cuda.blockIdx.x, cuda.blockIdx.y, cuda.threadIdx.x, cuda.blockDim.x
    work = cuda.shared.array(WORK, np.float32)
    chosen = cuda.shared.array(TREES_PER_LOCATION, np.int32)
    sums = cuda.shared.array((TREES_PER_LOCATION, 4, 4), np.int32)
    width = votes.shape[1] // 2
    if row > votes.shape[0] // 2 - MASK or column > width - MASK:
        return
    for turn in range(first, TREES_PER_LOCATION, threads):
        node = root_of(row, column, turn, roots)
        while nodes[node, 3] >= 0:
            node = descend(flat, (row * width + column) * planes, nodes, node)
        chosen[turn] = ~nodes[node, 3]
        for entry in range(16):
            sums[turn, entry // 4, entry % 4] = 0
    for cell in range(first, CELLS, threads):
        steps.load_cell(work, cell // SIDE, cell % SIDE, colours, row, column)
    cuda.syncthreads()
    for turn in range(TREES_PER_LOCATION):
        if not chosen[turn]:
            continue
        for pixel in range(first, MASK * MASK, threads):
            y, x = pixel // MASK, pixel % MASK
            label = steps.unpack_cell(work, y, x, masks[chosen[turn], y])
            for plane in range(4):
                value = work[plane, (y + 1) * SIDE + x + 1] if plane < LABELS else 1
                cuda.atomic.add(sums, (turn, label, plane), np.int32(value))
        cuda.syncthreads()
        segments = 4 if sums[turn, 3, 3] else 3 if sums[turn, 2, 3] else 2
        for segment in range(segments):
            total = sums[turn, segment]
            floats = np.float32(total[0]), np.float32(total[1]), np.float32(total[2]), np.float32(total[3])
            for cell in range(first, CELLS, threads):
                steps.price_cell(work, cell, segment, floats)
        for _ in range(SHARPENING):
            for cell in range(first, CELLS, threads):
                steps.open_cell(work, cell)
            cuda.syncthreads()
            for above in range(first, CELLS - 2 * SIDE, threads):
                for segment in range(segments):
                    steps.contest_cell(work, above, segment)
            cuda.syncthreads()
        for cell in range(first, CELLS - SIDE - 1, threads):
            steps.outline_cell(work, cell)
        cuda.syncthreads()
    for pixel in range(first, (MASK - 1) ** 2, threads):
        y, x = pixel // (MASK - 1), pixel % (MASK - 1)
        count = work[VOTES, (y + 1) * SIDE + x + 1]
        if count:  # sums of small whole numbers are exact in any order
            cuda.atomic.add(votes, (2 * row + y, 2 * column + x), count)


def count_votes_on_gpu(features: torch.Tensor, colours: torch.Tensor, *forest: torch.Tensor) -> torch.Tensor:
    """`count_votes` for CUDA tensors, queued on torch's current stream."""
    votes = colours.new_zeros(colours.shape[1:])
    with torch.cuda.device(votes.device):
        flat, *arrays = (
            cuda.as_cuda_array(each, sync=False) for each in (features.ravel(), colours, *forest, votes)
        )
        stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
        vote_kernel[tuple(features.shape[:2]), _THREADS, stream](flat, features.shape[2], *arrays)
    return votes
