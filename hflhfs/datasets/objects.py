"""What the loaders of the applications' data sets return."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..files import PACKAGE, checkout
from ..images import as_rgb, open_image
from .bsds import read_mat

CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train"),
    "tvmonitor",
)
VOID = 255


@dataclass(frozen=True, eq=False)
class Scene:
    """A photo and its objects. Files are read when they are asked for, since these sets are large."""

    name: str
    source: str  # such as "VOC2007 segmentation test"
    photo: Path | np.ndarray
    mask: Path | np.ndarray | None = None
    boxes: np.ndarray = field(default_factory=lambda: np.zeros((0, 4), int))  # x0, y0, x1, y1; ends exclusive
    box_classes: np.ndarray = field(default_factory=lambda: np.zeros(0, int))

    def __repr__(self) -> str:
        return f"Scene({self.name!r}, {self.source})"

    @property
    def image(self) -> np.ndarray:
        """(H, W, 3) uint8 RGB."""
        return as_rgb(self.photo)

    @property
    def classes(self) -> np.ndarray:
        """(H, W) uint8 indices of CLASSES, or VOID where the annotator left a pixel out."""
        if isinstance(self.mask, Path) and self.mask.suffix == ".mat":
            return np.ascontiguousarray(read_mat(self.mask)["GTcls"][0, 0]["Segmentation"])
        return np.array(open_image(self.mask) if isinstance(self.mask, Path) else self.mask, np.uint8)

    @property
    def salient(self) -> np.ndarray:
        """(H, W) bool: the object that draws the eye."""
        return as_rgb(self.mask)[..., 0] > 128 if isinstance(self.mask, Path) else self.classes > 0

    @property
    def class_boundaries(self) -> np.ndarray | None:
        """(20, H, W) bool, where the set supplies them, as SBD does."""
        if isinstance(self.mask, Path) and self.mask.suffix == ".mat":
            return (
                np.array([each.toarray() for each in read_mat(self.mask)["GTcls"][0, 0]["Boundaries"].flat])
                > 0
            )
        return None


def check_subset(subset: str) -> None:
    if subset not in ("published", "all"):
        raise ValueError(f'subset must be "published" or "all", not {subset!r}.')


def published_names(listing: str) -> list[str]:
    """The images behind our published figures, from a list in data/."""
    return ((checkout() or PACKAGE) / "data" / f"{listing}.txt").read_text().split()
