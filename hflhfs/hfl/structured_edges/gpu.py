"""The forest's votes on the GPU."""

from typing import Any

import numpy as np
import torch
from numba import cuda

from ..._core.jit import gpu_kernel, shared
from .votes import CHILD, MASK, SIDE, TREES_PER_LOCATION, VOTES, WORK, descend, root_of, vote

_THREADS = 32


@shared
def _wait() -> None:
    cuda.syncthreads()


@shared
def _total(own: tuple) -> tuple:
    """Four whole numbers from each thread, summed over the block."""
    sums = cuda.shared.array(4, np.int32)
    sums[0] = sums[1] = sums[2] = sums[3] = 0
    cuda.syncthreads()
    for index in range(4):
        cuda.atomic.add(sums, index, np.int32(own[index]))
    cuda.syncthreads()
    result = np.float32(sums[0]), np.float32(sums[1]), np.float32(sums[2]), np.float32(sums[3])
    cuda.syncthreads()
    return result


@gpu_kernel
def vote_kernel(flat: Any, planes: int, colours: Any, nodes: Any, roots: Any, masks: Any, votes: Any) -> None:
    """A block for each location. Sums of small whole numbers are exact in any order."""
    width, first, threads = votes.shape[1] // 2, cuda.threadIdx.x, cuda.blockDim.x
    row, column = cuda.blockIdx.x // width, cuda.blockIdx.x % width
    work = cuda.shared.array(WORK, np.float32)
    chosen = cuda.shared.array(TREES_PER_LOCATION, np.int32)
    if row > votes.shape[0] // 2 - MASK or column > width - MASK:
        return
    for turn in range(first, TREES_PER_LOCATION, threads):
        node = root_of(row, column, turn, roots)
        while nodes[node, CHILD] >= 0:
            node = descend(flat, (row * width + column) * planes, nodes, node)
        chosen[turn] = ~nodes[node, CHILD]
    cuda.syncthreads()
    if vote(2 * row, 2 * column, chosen, masks, colours, work, (first, threads, _wait, _total)):
        for pixel in range(first, (MASK - 1) ** 2, threads):
            y, x = pixel // (MASK - 1), pixel % (MASK - 1)
            count = work[VOTES, (y + 1) * SIDE + x + 1]
            if count:
                cuda.atomic.add(votes, (2 * row + y, 2 * column + x), count)


def count_votes_on_gpu(features: torch.Tensor, colours: torch.Tensor, *forest: torch.Tensor) -> torch.Tensor:
    """`count_votes` for CUDA tensors, queued on torch's current stream."""
    votes = colours.new_zeros(colours.shape[1:])
    tensors = features.ravel(), colours, *forest, votes
    with torch.cuda.device(votes.device):
        flat, *arrays = (cuda.as_cuda_array(each, sync=False) for each in tensors)
        stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
        vote_kernel[features.shape[0] * features.shape[1], _THREADS, stream](flat, features.shape[2], *arrays)
    return votes
