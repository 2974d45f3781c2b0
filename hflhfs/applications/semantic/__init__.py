"""Low-for-High: boundaries help to name each pixel's class, and classes name boundaries (HFL 4.1, 4.2)."""

from typing import Any

import numpy as np

from ... import api, devices
from ..._core.checks import check_choice
from ..._core.working import WorkingImage
from ...images import FilePath, ImageLike, as_rgb
from ...models import Model
from ..inputs import small_lines
from ..spectral import eigenvectors
from .classes import ClassHead, as_probabilities, class_probabilities
from .crf import CrfSettings, dense_crf
from .rules import label_lines, window_maximum, window_mode

CLASS_PIXELS = 512 * 512
CRF_SETTINGS = CrfSettings(bilateral_weight=4, position_sigma=30, colour_sigma=6, spectral_sigma=0.06)


def semantic_segmentation(
    image: ImageLike,
    *,
    model: str | Model | None = "hfl",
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
    boundary_map: a ready (H, W) map in [0, 1], or its PNG, in place of the model's.
    probabilities: ready (21, H, W) ones, in place of the classifier's.
    device, working_pixels: as for `boundaries`.

    >>> print(semantic_segmentation(hflhfs.datasets.photo("cat", side=99), model=None)[30, 50])  # a cat
    8
    """
    working = WorkingImage(as_rgb(image), working_pixels, lines=boundary_map)
    beliefs = _beliefs(working, probabilities, device, classifier=classifier, weights=weights)
    if crf is not None:
        vectors = None
        if model is not None or boundary_map is not None:
            vectors = eigenvectors(small_lines(working, model or "hfl", device), device=device)
        beliefs = dense_crf(working.small, beliefs, vectors, crf, device)
    return working.full_classes(beliefs)


def semantic_boundaries(
    image: ImageLike,
    *,
    rule: str = "max",
    model: str | Model = "hfl",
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

    >>> semantic_boundaries(hflhfs.datasets.photo(side=64), model="fast").shape
    (20, 64, 64)
    """
    check_choice("rule", rule, ("max", "mode"))
    working = WorkingImage(as_rgb(image), working_pixels, lines=boundary_map)
    beliefs = _beliefs(working, probabilities, device, classifier=classifier, weights=weights)
    if (lines := working.boundary_map) is None:
        lines = api.boundaries(working.photo, model, device=device, working_pixels=working_pixels)
    if rule == "max":
        return label_lines(lines, window_maximum(beliefs))
    classes = dense_crf(working.small, beliefs, None, CRF_SETTINGS, device).argmax(0)
    return label_lines(lines, window_mode(classes))


def _beliefs(image: WorkingImage, given: np.ndarray | None, device: str, **classifier: Any) -> np.ndarray:
    """The probabilities at the working size."""
    if given is None:
        return class_probabilities(image.small, device=device, **classifier)
    devices.stay_on_cpu(device)
    return np.array([image.shrunk_map(plane) for plane in as_probabilities(given, image.shape)])
