"""Our eigensolver against SciPy's shift-invert `eigsh`, on the same matrix, at half and at full size."""

import time

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.sparse.linalg import eigsh

import hflhfs
from hflhfs import applications
from hflhfs._core.working import WorkingSize

from .timing import photos, report, side_by_side


def compare(lines: np.ndarray) -> None:
    links = applications.affinity(lines)
    degrees = sparse.diags_array(links.sum(1, np.float64)).tocsc()
    laplacian = (degrees - links).tocsc()
    start = time.perf_counter()
    exact, patterns = eigsh(laplacian, 17, degrees, sigma=-1e-6)
    theirs = time.perf_counter() - start
    ours = side_by_side(
        {"hflhfs": lambda each: applications.smallest_eigenpairs(each, lines.shape[1])}, [links], 1
    )
    report("16 eigenvectors of HFL's map, {1}x{0}".format(*lines.shape), {"eigsh": theirs, **ours})
    values, vectors = applications.smallest_eigenpairs(links, lines.shape[1])
    below = 4 + np.argmax(exact[5:] / exact[4:-1])
    pair = (degrees.sqrt() @ each for each in (vectors[:, :below], patterns[:, 1 : below + 1]))
    print(f"  Eigenvalues within {np.abs(values / exact[1:] - 1).max():.2%}")
    angle = np.degrees(scipy.linalg.subspace_angles(*pair)[0])
    print(f"  The {below} below the widest gap are within {angle:.2f}°")


def main() -> None:
    lines = hflhfs.boundaries(photos(481, 321, 1)[0])
    report("The default call, 481x321", side_by_side({"hflhfs": hflhfs.eigenvectors}, [lines]))
    compare(WorkingSize(lines.shape, 160 * 240).shrunk_lines(lines))
    compare(lines)


if __name__ == "__main__":
    main()
