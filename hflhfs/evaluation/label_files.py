"""Read boundaries and regions as people save them, and match the files of two folders by stem."""

import unicodedata
from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from .._core.checks import check_size
from .._core.thinning import label_boundaries, thin
from ..datasets.bsds import read_ground_truth
from ..datasets.sample import read_mat
from ..images import FilePath, as_boundary_map, open_image

LABEL_SUFFIXES = (".png", ".mat")


def pair_files(
    found: FilePath, truth: FilePath, suffixes: Collection[str] = LABEL_SUFFIXES, what: str = ".png or .mat"
) -> list[tuple[Path, Path]]:
    """Each prediction or photo with its truth: a file, or a folder with one PNG for each annotator."""
    files, wanted = _by_stem(Path(found), suffixes), _by_stem(Path(truth), folders=True)
    if not wanted:
        raise ValueError(f"{truth} holds no .png or .mat truth. Name the folder that holds the files.")
    if missing := [stem for stem in wanted if stem not in files]:
        listed = ", ".join(missing[:10]) + ", ..." * (len(missing) > 10)
        raise ValueError(f"{found} has no {what} for {len(missing)} of {len(wanted)} images: {listed}")
    return [(files[stem], wanted[stem]) for stem in wanted]


def read_truth(path: Path) -> list[tuple[np.ndarray, np.ndarray | None]]:
    """For each annotator: (H, W) thin boundaries, and labels unless they drew only lines."""
    annotators: list[tuple[np.ndarray, np.ndarray | None]] = []
    for file in _annotators(path):
        if file.suffix.lower() == ".mat":
            annotators += zip(*read_ground_truth(file)[::-1])
        elif (drawn := read_drawing(file)).ndim == 3:
            annotators.append((thin(label_boundaries(drawn[0])), drawn[0]))
        elif np.isin(drawn, (0, 1)).all() and not _is_solid(drawn):
            annotators.append((thin(drawn > 0), None))
        else:
            raise ValueError(
                f"{file.name} is not a line drawing. True boundaries are 0/1 or 0/255; "
                "save label maps as palette or 16-bit PNG."
            )
    _check_alike([lines for lines, _ in annotators])
    return annotators


def read_true_regions(path: Path) -> np.ndarray:
    """(A, H, W) labels. Here any PNG counts as a label map."""
    maps: list[np.ndarray] = []
    for file in _annotators(path):
        maps.extend(read_ground_truth(file)[0] if file.suffix.lower() == ".mat" else read_regions(file))
    _check_alike(maps)
    return np.array(maps)


def read_drawing(path: Path) -> np.ndarray:
    """A PNG as (1, H, W) labels if it numbers regions, else as (H, W) strengths in [0, 1]."""
    picture = open_image(path)
    if _holds_labels(picture):
        return _labels(picture)
    # The benchmark divides in double precision, which decides the values that sit on a threshold.
    values = np.rint(as_boundary_map(picture) * 65535).astype(float) / 65535
    if values.max() in (1 / 255, 1 / 65535):  # Stored as 0 and 1.
        values = values / values.max()
    if np.median(values) > 0.5:
        raise ValueError(f"{path.name} is mostly bright, so it looks inverted. Save bright lines on black.")
    return values


def read_regions(path: Path) -> np.ndarray:
    """A PNG as (1, H, W) labels: one for each value or colour."""
    labels = _labels(open_image(path))
    bright = labels[0] > labels.min()
    two_valued = bright.any() and (labels[0][bright] == labels.max()).all()
    if two_valued and not (_is_solid(bright, 2) and _is_solid(~bright, 2)):
        raise ValueError(f"{path.name} is a line drawing, not a label map. Score it as boundaries.")
    return labels


def read_mat_prediction(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """A (2H+1, 2W+1) contour map, or (T, H, W) labels."""
    contents = read_mat(path)
    if "ucm2" in contents:
        check_size(contents["ucm2"].shape, (2 * shape[0] + 1, 2 * shape[1] + 1))
        as_boundary_map(contents["ucm2"])  # Checks the range. The benchmark thresholds in double precision.
        return contents["ucm2"]
    if "segs" not in contents or contents["segs"].dtype != object:
        raise ValueError("It holds neither 'ucm2' nor a cell array 'segs'. Are the folders swapped?")
    for labels in contents["segs"].flat:
        check_size(labels.shape, shape)
    return np.array(list(contents["segs"].flat), np.int32)


def _by_stem(
    folder: Path, suffixes: Collection[str] = LABEL_SUFFIXES, folders: bool = False
) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        usable = folders and bool(_by_stem(path)) if path.is_dir() else path.suffix.lower() in suffixes
        if usable and not path.name.startswith("."):
            # macOS stores an accented letter as two characters, and other systems as one.
            stem = unicodedata.normalize("NFC", path.name if path.is_dir() else path.stem)
            if paths.setdefault(stem, path) != path:
                raise ValueError(f"{paths[stem]} and {path} stand for the same image. Remove one.")
    return paths


def _annotators(path: Path) -> list[Path]:
    return list(_by_stem(path).values()) if path.is_dir() else [path]


def _check_alike(maps: list[np.ndarray]) -> None:
    if len({each.shape for each in maps}) > 1:
        raise ValueError("The annotators' maps differ in size. Save them all at the photo's size.")


def _labels(picture: Image.Image) -> np.ndarray:
    values = np.array(picture, np.int32)
    return (values if values.ndim == 2 else values[..., :3] @ 256 ** np.arange(min(3, values.shape[2])))[None]


def _holds_labels(picture: Image.Image) -> bool:
    """Whether a PNG numbers regions: a colour palette, or 16-bit values that are low or consecutive."""
    if picture.mode == "P":
        return bool(np.ptp(np.array(picture.convert("RGBA"))[..., :3], axis=2).any())
    if not picture.mode.startswith("I"):
        return False
    values = np.array(picture)
    top = int(values.max())
    return _is_solid(values) if top == 1 else top < 655 or len(np.unique(values)) >= top < 65535


def _is_solid(mask: np.ndarray, side: int = 7) -> bool:
    """Whether the set pixels form areas, as opposed to lines."""
    return cv2.erode(mask.astype(np.uint8), np.ones((side, side), np.uint8)).sum() > mask.sum() / 2
