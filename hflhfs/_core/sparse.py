"""A sparse matrix times a few dense columns: where the eigenvectors and the CRF spend their time."""

from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional

type Product = Callable[[torch.Tensor], torch.Tensor]


def product(matrix: sparse.csr_array, device: str = "cpu") -> Product:
    """The function `x -> matrix @ x`, for (N, C) float32 tensors.

    torch's embedding bag is this very product, vectorised and on all cores, which SciPy's is not.
    """
    columns, starts = (torch.from_numpy(a).int().to(device) for a in (matrix.indices, matrix.indptr))
    weights = torch.from_numpy(matrix.data).float().to(device)
    options: dict = {"mode": "sum", "per_sample_weights": weights, "include_last_offset": True}
    return lambda x: functional.embedding_bag(columns, x.contiguous(), starts, **options)


def equal_rows(weights: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    """A matrix from (N, L) weights and their (N, L) columns."""
    starts = np.arange(0, weights.size + 1, weights.shape[1], dtype=np.int32)
    return sparse.csr_array((weights.ravel(), columns.ravel(), starts), (len(weights), width))
