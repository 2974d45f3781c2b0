"""The forest's votes on the GPU."""

from typing import Any

import numpy as np
import torch
from numba import cuda

from ..._core.jit import gpu_kernel
from .votes import (
    CHILD,
    MASK,
    SIDE,
    TREES_PER_LOCATION,
    VOTES,
    WORK,
    descend,
    no_wait,
    own_sums,
    root_of,
    vote,
)

_THREADS = 64


@gpu_kernel
def vote_kernel(flat: Any, planes: int, colours: Any, nodes: Any, roots: Any, masks: Any, votes: Any) -> None:
    width = votes.shape[1] // 2
    row, column = cuda.grid(1) // width, cuda.grid(1) % width
    work = cuda.local.array(WORK, np.float32)
    if row > votes.shape[0] // 2 - MASK or column > width - MASK:
        return
    chosen = cuda.local.array(TREES_PER_LOCATION, np.int32)
    for turn in range(TREES_PER_LOCATION):
        node = root_of(row, column, turn, roots)
        while nodes[node, CHILD] >= 0:
            node = descend(flat, (row * width + column) * planes, nodes, node)
        chosen[turn] = ~nodes[node, CHILD]
    if vote(2 * row, 2 * column, chosen, masks, colours, work, (0, 1, no_wait, own_sums)):
        for y in range(MASK - 1):
            for x in range(MASK - 1):
                # Sums of small whole numbers are exact in any order.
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
        blocks = max(-(-features.shape[0] * features.shape[1] // _THREADS), 128)  # numba warns of fewer
        vote_kernel[blocks, _THREADS, stream](flat, features.shape[2], *arrays)
    return votes
