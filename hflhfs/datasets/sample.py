"""What every loader returns."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from .._core.checks import check_choice, check_count
from ..images import FilePath, as_rgb

CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train"),
    "tvmonitor",
)
VOID = 255
SPLITS = ("train", "val", "test", "trainval")


@dataclass(frozen=True, eq=False)
class Sample:
    """One image, and what each of its A annotators drew on it."""

    name: str
    image: np.ndarray  # (H, W, 3) uint8 RGB
    segmentations: np.ndarray  # (A, H, W) integer labels
    boundaries: np.ndarray  # (A, H, W) bool, lines one pixel wide
    source: str = "your photos"  # or such as "BSDS500 test"

    def __repr__(self) -> str:
        annotators, height, width = self.boundaries.shape
        return f"Sample({self.name!r}, {width}x{height}, {annotators} annotators)"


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
        return np.array(Image.open(self.mask) if isinstance(self.mask, Path) else self.mask, np.uint8)

    @property
    def salient(self) -> np.ndarray:
        """(H, W) bool: the object that draws the eye."""
        return as_rgb(self.mask)[..., 0] > 128 if isinstance(self.mask, Path) else self.classes > 0

    @property
    def class_boundaries(self) -> np.ndarray | None:
        """(20, H, W) bool, where the set supplies them, as SBD does."""
        if isinstance(self.mask, Path) and self.mask.suffix == ".mat":
            return np.array([m.toarray() > 0 for m in read_mat(self.mask)["GTcls"][0, 0]["Boundaries"].flat])
        return None


def read_mat(path: FilePath) -> dict[str, np.ndarray]:
    """The variables of a MATLAB file."""
    from scipy.io import loadmat

    with Path(path).open("rb") as file:
        try:
            return loadmat(file)
        except Exception as error:  # SciPy reports damage through half a dozen unrelated types.
            raise OSError(f"{path} is not a readable MATLAB file ({error}). Save it with -v7.") from error


def parts_of(split: str, count: int | None = None) -> tuple[str, ...]:
    """The splits that make up `split`, once the request has been checked."""
    check_choice("split", split, SPLITS)
    if count is not None:
        check_count("count", count)
    return ("train", "val") if split == "trainval" else (split,)
