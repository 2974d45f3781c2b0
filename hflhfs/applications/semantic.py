"""Low-for-High: boundaries help to name each pixel's class, and classes name boundaries (HFL 4.1, 4.2)."""

from typing import Any

import cv2
import numpy as np

from .. import api, devices
from ..datasets import CLASSES
from ..images import FilePath, ImageLike, as_boundary_map, as_probabilities, as_rgb
from ..resizing import nearest, shrink, working_shape
from .classes import ClassHead, predict
from .crf import CrfSettings, dense_crf
from .spectral import eigenvectors

CLASS_PIXELS = 512 * 512
CRF_SETTINGS = CrfSettings(3, 3, 4, 30, 6, 5, 0.06)  # chosen in notebook 08
WINDOW = 9


def class_probabilities(
    image: ImageLike,
    *,
    classifier: Any = "dinov2",
    device: str = "auto",
    weights: ClassHead | FilePath | None = None,
) -> np.ndarray:
    """(21, H, W) float32 probabilities of `datasets.CLASSES`, which take 84 bytes a pixel.

    classifier: "dinov2", our head on DINOv2-small (88 MB, downloaded once); torchvision's "fcn" or
    "deeplabv3"; or a torch module like those. weights: your own `ClassHead`, or its file.
    """
    return predict(as_rgb(image), classifier, weights, devices.resolve(device, "torch"))


def semantic_segmentation(
    image: ImageLike,
    *,
    model: str | None = "hfl",
    classifier: Any = "dinov2",
    crf: CrfSettings | None = CRF_SETTINGS,
    device: str = "auto",
    weights: ClassHead | FilePath | None = None,
    boundary_map: FilePath | np.ndarray | None = None,
    probabilities: np.ndarray | None = None,
    working_pixels: float = CLASS_PIXELS,
) -> np.ndarray:
    """Each pixel's class: (H, W) uint8 indices of `datasets.CLASSES`, with 0 for the background.

    model: the model of `boundaries` whose eigenvectors guide the CRF. None leaves them out, which is quicker.
    classifier, weights: as for `class_probabilities`.
    crf: its settings. None takes each pixel's likeliest class, with no CRF.
    device: "auto", "cpu" or "cuda".
    boundary_map: a ready (H, W) map in [0, 1], or its PNG, in place of the model's.
    probabilities: ready (21, H, W) ones, in place of the classifier's.
    working_pixels: a larger photo is shrunk to this area first.
    """
    image = as_rgb(image)
    small, beliefs = _shrunk(image, probabilities, working_pixels, classifier, device, weights)
    if crf is not None:
        vectors = None
        if model is not None or boundary_map is not None:
            lines = api.boundaries_for(image, small, boundary_map, model or "hfl", device)
            vectors = eigenvectors(lines, device=device)
        beliefs = dense_crf(small, beliefs, vectors, crf, device)
    return _likeliest(beliefs, image.shape[:2])


def semantic_boundaries(
    image: ImageLike,
    *,
    rule: str = "max",
    model: str = "hfl",
    classifier: Any = "dinov2",
    device: str = "auto",
    weights: ClassHead | FilePath | None = None,
    boundary_map: FilePath | np.ndarray | None = None,
    probabilities: np.ndarray | None = None,
    working_pixels: float = CLASS_PIXELS,
) -> np.ndarray:
    """Boundaries sorted by class: (20, H, W) float32 in [0, 1]. Map i is for `datasets.CLASSES[i + 1]`.

    rule: "max" reads the probabilities in a 9x9 window; "mode" takes the window's commonest object class
    after the CRF. The rest are as for `semantic_segmentation`.
    """
    if rule not in ("max", "mode"):
        raise ValueError(f'rule must be "max" or "mode", not {rule!r}.')
    image = as_rgb(image)
    if boundary_map is not None:
        boundary_map = as_boundary_map(boundary_map, image.shape)
    small, beliefs = _shrunk(image, probabilities, working_pixels, classifier, device, weights)
    if boundary_map is None:
        boundary_map = api.boundaries(image, model, device=device, working_pixels=working_pixels)
    if rule == "mode":
        shares = window_mode(dense_crf(small, beliefs, None, CRF_SETTINGS, device).argmax(0))
    else:
        shares = window_maximum(beliefs)
    return label_lines(boundary_map, shares)


def window_maximum(probabilities: np.ndarray, background: str = "weigh") -> np.ndarray:
    """(20, H, W): how much of a boundary at each pixel goes to each class, by the 9x9 maxima of (21, H, W).

    The paper gives it all to the class with the largest, and leaves open what happens if that is the
    background. "drop" loses the point; "ignore" takes the best object class; "weigh" gives each its maximum.
    """
    maxima = np.array([cv2.dilate(plane, np.ones((WINDOW, WINDOW), np.uint8)) for plane in probabilities])
    if background == "weigh":
        return maxima[1:].clip(0, 1)
    if background not in ("drop", "ignore"):
        raise ValueError(f'background must be "weigh", "drop" or "ignore", not {background!r}.')
    return _one_hot(maxima.argmax(0) if background == "drop" else 1 + maxima[1:].argmax(0))


def window_mode(classes: np.ndarray) -> np.ndarray:
    """(20, H, W): 1 for the commonest object class, if any, in each 9x9 window of (H, W) `classes`."""
    winner, most = np.zeros((2, *classes.shape), np.uint8)
    for number in np.setdiff1d(classes, 0):
        mask = (classes == number).astype(np.uint8)
        votes = cv2.boxFilter(mask, -1, (WINDOW, WINDOW), normalize=False, borderType=cv2.BORDER_CONSTANT)
        winner[votes > most], most = number, np.maximum(most, votes)
    return _one_hot(winner)


def label_lines(boundary_map: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(20, H, W) float32: an (H, W) map times each class's (20, h, w) `shares`, which may be smaller."""
    rows, columns = np.nonzero(boundary_map)
    strengths = boundary_map[rows, columns]
    down, across = (nearest(*lengths) for lengths in zip(shares.shape[1:], boundary_map.shape))
    result = np.zeros((len(shares), *boundary_map.shape), np.float32)
    for plane, share in zip(result, shares[:, down[rows], across[columns]]):
        # Memory that is never written is never taken, which spares a large photo most of its 20 maps.
        shown = share >= 0.01
        plane[rows[shown], columns[shown]] = (strengths * share)[shown]
    return result


def _one_hot(classes: np.ndarray) -> np.ndarray:
    return (classes == np.arange(1, len(CLASSES))[:, None, None]).astype(np.float32)


def _shrunk(
    image: np.ndarray,
    given: np.ndarray | None,
    working_pixels: float,
    classifier: Any,
    device: str,
    weights: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """The photo and its probabilities at the working size."""
    small = shrink(image, working_shape(image.shape, working_pixels))
    if given is None:
        return small, class_probabilities(small, classifier=classifier, device=device, weights=weights)
    devices.resolve(device, "torch")
    return small, np.array([shrink(plane, small.shape[:2]) for plane in as_probabilities(given, image.shape)])


def _likeliest(beliefs: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Each pixel's likeliest class at `shape`. Enlarged beliefs, unlike labels, give smooth outlines."""
    classes = beliefs.argmax(0).astype(np.uint8)
    if classes.shape == shape:
        return classes
    winner, most = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    for number in np.unique(classes):
        belief = cv2.resize(np.rint(255 * beliefs[number]).astype(np.uint8), shape[::-1])
        winner[belief > most], most = number, np.maximum(most, belief)
    return winner
