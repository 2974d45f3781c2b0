import numpy as np
import pytest
import scipy.linalg
from scipy import sparse
from scipy.sparse.linalg import eigsh

import hflhfs
from hflhfs import applications, datasets

Y, X = np.mgrid[-25:25, -30:30]
RING = (np.abs(np.abs(Y) + np.abs(X) - 18) < 0.5).astype(np.float32)  # thin and diagonal all the way round


def assert_solved(lines):
    links = applications.affinity(lines).astype(float)
    degrees = sparse.diags_array(links.sum(1)).tocsc()
    exact, patterns = eigsh((degrees - links).tocsc(), 18, degrees, sigma=-1e-6, v0=np.ones(lines.size))
    values, vectors = applications.smallest_eigenpairs(links, lines.shape[1])
    np.testing.assert_allclose(values, exact[1:17], rtol=0.02, atol=1e-6)
    below = 1 + np.argmax(np.diff(exact[1:]) / exact[2:])  # the widest gap
    root = degrees.sqrt()
    angles = scipy.linalg.subspace_angles(root @ vectors[:, :below], root @ patterns[:, 1 : below + 1])
    assert np.degrees(angles.max()) < 5


@pytest.mark.parametrize("seed", range(3))
def test_the_solver_agrees_with_scipy_on_scenes(seed):
    assert_solved(datasets.toy("val", 3)[seed].boundaries.mean(0, np.float32)[40:100, 60:140])


@pytest.mark.parametrize("lines", [RING, np.zeros((37, 50), np.float32), np.zeros((5, 300), np.float32)])
def test_the_solver_agrees_with_scipy_on_closed_contours_and_blanks(lines):
    assert_solved(lines)


def test_no_line_of_sight_slips_through_a_diagonal_ring():
    inside, outside = ((sign * (np.abs(Y) + np.abs(X) - 18) > 0).ravel() for sign in (-1, 1))
    assert applications.affinity(RING)[inside][:, outside].max() < 2e-4
    first = hflhfs.eigenvectors(RING, k=1).ravel()
    assert first[inside].min() > first[outside].max()


def test_results_repeat_with_fixed_signs():
    vectors = hflhfs.eigenvectors(RING)
    assert vectors.shape == (50, 60, 16) and vectors.dtype == np.float32
    np.testing.assert_array_equal(vectors, hflhfs.eigenvectors(RING))
    assert (vectors.max((0, 1)) >= -vectors.min((0, 1))).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (7, 9), (16, 16), (1, 400), (33, 2000), (301, 250)])
def test_any_map_gives_finite_vectors(shape):
    noise = np.random.default_rng(0).random(shape, np.float32)
    for lines in (0 * noise, noise * (noise > 0.95), np.ones(shape)):
        vectors = hflhfs.eigenvectors(lines, k=4, working_pixels=5000)
        assert vectors.shape == (*shape, 4) and np.isfinite(vectors).all()


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 1.5}, {"sigma": 0}, {"working_pixels": 1e9}])
def test_a_wrong_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        hflhfs.eigenvectors(RING, **options)
