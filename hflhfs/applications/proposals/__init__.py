"""Boxes that may hold objects: EdgeBoxes on boundaries (HFL 4.3), or BING snapped to regions (HFS 4.2)."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ..._core.checks import check_choice, check_count
from ..._core.threads import parallel_map
from ..._core.working import WorkingImage
from ...images import FilePath, ImageLike, as_boundary_map, as_rgb
from ...models import Model
from ..inputs import region_model, regions, small_lines
from .bing import Bing
from .mtse import refine_boxes

_LEAST_SIDE = 16

type Boxes = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class EdgeBoxSettings:
    """The defaults suit HFL. The authors' are 0.65, 0.75, 0.01, 1,000, 0.1, 3 and 1, in this order."""

    alpha: float = 0.65
    """The overlap of neighbouring windows in the search."""
    beta: float = 0.75
    """The most that two kept boxes may overlap."""
    least_score: float = 0.0001
    least_area: float = 1000
    least_edge: float = 0.03
    most_aspect: float = 3
    power: float = 1.5
    """Strengths are raised to this power first. Under 1 gives weak boundaries more say."""


def proposals(
    image: ImageLike,
    method: str = "edgeboxes",
    count: int = 1000,
    *,
    model: str | Model | None = None,
    device: str = "auto",
    weights: Bing | Model | FilePath | None = None,
    boundary_map: FilePath | np.ndarray | None = None,
    settings: EdgeBoxSettings | None = None,
    scale: float | None = None,
    working_pixels: float = 512 * 512,
) -> Boxes:
    """Up to `count` boxes that may hold objects, best first: (N, 4) int32 and their (N,) float32 scores.

    A box is x0, y0, x1, y1, counted from 0, with x1 and y1 exclusive. A blank or tiny image gives none.

    method: "edgeboxes", which is the more accurate, or "bing-mtse", which takes milliseconds.
    model: one of `boundaries` for "edgeboxes" ("hfl"); one of `segment`, or "egb", for "bing-mtse" ("hfs").
    weights: your own boundary model for "edgeboxes", or `Bing` for "bing-mtse".
    boundary_map, settings: for "edgeboxes". A ready, thinned (H, W) map or its PNG; its search's settings.
    scale: of the regions, for "bing-mtse". The default is the model's own, and larger gives fewer.
    device, working_pixels: as for `boundaries`.

    >>> proposals(hflhfs.datasets.photo("coffee"), "bing-mtse", count=5)[0].shape
    (5, 4)
    """
    check_choice("method", method, ("edgeboxes", "bing-mtse"))
    check_count("count", count)
    if (scale if method == "edgeboxes" else settings or boundary_map) is not None:
        raise ValueError('boundary_map and settings belong to method="edgeboxes", and scale to "bing-mtse".')
    working = WorkingImage(as_rgb(image), working_pixels, lines=boundary_map)
    if method == "edgeboxes":
        boxes, scores = edge_boxes(small_lines(working, model or "hfl", device, weights), count, settings)
    else:
        bing, model = Bing.load(weights), region_model(model or "hfs")
        scale = model.application_scale("boxes") if scale is None else scale
        boxes, scores = _bing_mtse(working.small, count, model, scale, device, bing)
    return working.full_boxes(boxes), scores


def _bing_mtse(image: np.ndarray, count: int, model: Model, scale: float, device: str, bing: Bing) -> Boxes:
    jobs: list[Any] = [lambda: regions(image, model, scale, device), lambda: bing.windows(image)]
    labels, (boxes, scores) = parallel_map(lambda job: job(), jobs)
    model.place(device)  # The regions may have run on another thread, which `last_device` does not see.
    found = len(boxes) * (min(labels.shape) >= _LEAST_SIDE and labels.any())
    return refine_boxes(boxes[:found], scores[:found], labels, count)


def edge_boxes(
    boundary_map: np.ndarray, count: int = 1000, settings: EdgeBoxSettings | None = None, normals: Any = None
) -> Boxes:
    """OpenCV's EdgeBoxes on a thin (H, W) map and its `hfl.edge_normals`: (N, 4) boxes, and their scores."""
    import torch

    from ..._core.lines import edge_normals

    if not hasattr(getattr(cv2, "ximgproc", None), "createEdgeBoxes"):
        raise ImportError(
            "EdgeBoxes needs OpenCV's contrib modules, which another OpenCV wheel has hidden. Run:\n"
            "  pip uninstall -y opencv-python opencv-python-headless opencv-contrib-python\n"
            "  pip install --force-reinstall --no-deps opencv-contrib-python-headless"
        )
    settings = settings or EdgeBoxSettings()
    lines = as_boundary_map(boundary_map) ** np.float32(settings.power)
    found, scores = (), ()
    if min(lines.shape) >= _LEAST_SIDE:
        search = cv2.ximgproc.createEdgeBoxes(
            alpha=settings.alpha,
            beta=settings.beta,
            minScore=settings.least_score,
            maxBoxes=min(count, 2**31 - 1),
            edgeMinMag=settings.least_edge,
            maxAspectRatio=settings.most_aspect,
            minBoxArea=settings.least_area,
        )
        normals = edge_normals(torch.from_numpy(lines)) if normals is None else normals
        found, scores = search.getBoundingBoxes(lines, np.asarray(normals, np.float32).reshape(lines.shape))
    boxes = np.array(found, np.int32).reshape(-1, 4)
    # OpenCV counts from 1, and a boundary pixel stands for the crack after it. The two shifts cancel.
    boxes[:, 2:] = np.minimum(boxes[:, :2] + boxes[:, 2:], lines.shape[::-1])
    return boxes, np.array(scores, np.float32).ravel()
