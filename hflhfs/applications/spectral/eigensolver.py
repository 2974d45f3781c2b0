"""The smallest eigenpairs of (D - W) v = λ D v, by LOBPCG (Knyazev 2001) on two grids.

Pixels that are near and not separated form a clump. The problem on clumps is small enough to factorise,
and gives both the first guess and the smooth part of every correction. Jacobi sweeps do the rest.
"""

import numpy as np
import scipy.linalg
import torch
from scipy import sparse
from scipy.sparse.linalg import splu

from ..._core.jit import kernel
from ..._core.sparse import Product, product

_CELL = 6  # A Jacobi sweep reaches 5 pixels, so it smooths away the steps between clumps of this size.
_STRONG = 0.5
_SPARE = 8  # Extra vectors keep the last wanted one apart from the rest of the spectrum.
_SHIFT = 1e-6
_TOLERANCE = 7e-4


def smallest_eigenpairs(
    affinity: sparse.csr_array, width: int, k: int = 16, device: str = "cpu"
) -> tuple[np.ndarray, np.ndarray]:
    """The (k,) least eigenvalues after the constant vector's, and their (N, k) vectors.

    `affinity` is W for an image of that `width`. The vectors have variance 1 when weighted by degree.
    """
    degrees = affinity.sum(1, np.float64)
    if len(degrees) <= 10 * (k + _SPARE):
        laplacian = np.diag(degrees) - affinity.toarray()
        # The rank-one term lifts the constant vector to the top, where closed contours cannot mix with it.
        lifted = laplacian + 3 * np.outer(degrees, degrees) / degrees.sum()
        values, vectors = (part[..., :-1][..., :k] for part in scipy.linalg.eigh(lifted, np.diag(degrees)))
    else:
        values, vectors = _solve_on_two_grids(affinity, degrees, width, k, device)
    peaks = vectors[np.abs(vectors).argmax(0), np.arange(vectors.shape[1])]
    return values.clip(0), (vectors * (np.sign(peaks) * degrees.sum() ** 0.5)).astype(np.float32)


def _solve_on_two_grids(
    affinity: sparse.csr_array, degrees: np.ndarray, width: int, k: int, device: str
) -> tuple[np.ndarray, np.ndarray]:
    count, block = len(degrees), k + _SPARE
    cell = int(np.clip(count / (8 * block) / min(width, count // width, _CELL), 1, _CELL))
    clumps = _clump(affinity.indptr, affinity.indices, affinity.data, width, cell)
    gather = sparse.csr_array((np.ones(count), (clumps, np.arange(count))))
    links = gather @ affinity @ gather.T
    masses = links.sum(1)
    coarse = sparse.diags_array(masses) - links
    shifted = (coarse + _SHIFT * sparse.diags_array(masses)).tocsc()
    solve = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve

    spread, restrict = product(affinity, device), product(gather, device)
    mass = torch.tensor(degrees[:, None], dtype=torch.float32, device=device)
    owners = torch.from_numpy(clumps).to(device)

    def laplacian(x: torch.Tensor) -> torch.Tensor:
        return spread(x).neg_().addcmul_(mass, x)

    def smooth_part(forces: np.ndarray) -> np.ndarray:
        x = solve(forces)
        return x - masses @ x / masses.sum()

    def on_pixels(x: np.ndarray) -> torch.Tensor:
        return torch.tensor(x, dtype=torch.float32).contiguous().to(device).index_select(0, owners)

    def precondition(residual: torch.Tensor) -> torch.Tensor:
        x = on_pixels(smooth_part(restrict(residual).cpu().double().numpy()))
        return spread(x).add_(residual).div_(mass)

    guess = np.random.default_rng(0).standard_normal((len(masses), min(block + _SPARE, len(masses) - 1)))
    roots = masses[:, None] ** 0.5
    for _ in range(6):
        guess = np.linalg.qr(roots * smooth_part(masses[:, None] * guess))[0] / roots
    guess = guess @ np.linalg.eigh(guess.T @ (coarse @ guess))[1][:, :block]
    values, vectors = _lobpcg(laplacian, mass, precondition, spread(on_pixels(guess)) / mass, k)
    # Pixels on a boundary weigh next to nothing in the solver. Each is the mean of its neighbours.
    vectors = spread(vectors) / mass / (1 - values.clamp(max=0.5)) if values[-1] < 0.5 else vectors
    return values.cpu().numpy(), vectors.cpu().numpy()


def _lobpcg(
    laplacian: Product, mass: torch.Tensor, precondition: Product, x: torch.Tensor, k: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Repeatedly take the best vectors in the span of the present ones and their corrections."""
    block, share = x.shape[1], (mass / mass.sum()).T
    basis = x - share @ x
    image, previous = laplacian(basis), None
    for _ in range(60):
        gram, energy = ((basis.T @ each).double().cpu() for each in (basis * mass, image))
        scale = gram.diagonal().clamp(min=1e-30).rsqrt()
        sizes, directions = torch.linalg.eigh(gram * scale * scale[:, None])
        whiten = scale[:, None] * (directions / sizes.abs().sqrt())[:, sizes > 1e-4]
        values, mix = torch.linalg.eigh(whiten.T @ (energy + energy.T) / 2 @ whiten)
        values, mix = values[:block].to(x), (whiten @ mix[:, :block]).to(x)
        x, applied = basis @ mix, image @ mix
        if previous is not None and ((previous - values)[:k] <= _TOLERANCE * values[:k] + 1e-7).all():
            break
        step = precondition(applied.addcmul(x * mass, values, value=-1))
        step -= share @ step
        step.addmm_(x, x.T @ (step * mass), alpha=-1)
        basis, image, previous = torch.cat([x, step], 1), torch.cat([applied, laplacian(step)], 1), values
    return values[:k], x[:, :k]


@kernel
def _clump(starts: np.ndarray, columns: np.ndarray, weights: np.ndarray, width: int, cell: int) -> np.ndarray:
    """Number the clumps: strongly linked pixels of one cell, and the boundary pixels that lean on them."""
    count = len(starts) - 1
    strongest = np.array([weights[starts[pixel] : starts[pixel + 1]].max() for pixel in range(count)])
    cells = np.arange(count) // width // cell * width + np.arange(count) % width // cell
    leader = np.arange(count)
    for pixel in range(count):
        best = strongest[pixel] / _STRONG
        for link in range(starts[pixel], starts[pixel + 1] if best < 1 else 0):
            if weights[link] >= _STRONG * strongest[pixel] and strongest[columns[link]] > best:
                leader[pixel], best = columns[link], strongest[columns[link]]
    clumps, found = np.full(count, -1), 0
    for seed in range(count):
        if leader[seed] == seed and clumps[seed] < 0:
            clumps[seed], waiting = found, [seed]
            while waiting:
                pixel = waiting.pop()
                for link in range(starts[pixel], starts[pixel + 1]):
                    other = columns[link]
                    free = cells[other] == cells[seed] and clumps[other] < 0 and leader[other] == other
                    if free and weights[link] >= _STRONG * max(strongest[seed], strongest[other]):
                        clumps[other] = found
                        waiting.append(other)
            found += 1
    for pixel in range(count):
        top = pixel
        while leader[top] != top:
            top = leader[top]
        clumps[pixel] = clumps[top]
    return clumps
