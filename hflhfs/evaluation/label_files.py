"""Read boundaries and regions as people save them, and match the files of two folders by stem."""

import sys
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

from .._core.checks import check_size
from .._core.files import pictures_in
from .._core.thinning import label_boundaries, thin
from ..datasets.bsds import read_ground_truth
from ..datasets.sample import read_mat
from ..images import FilePath, as_boundary_map
from .drawings import Drawing, read_drawing

_JPEG = (".jpg", ".jpeg")


class Reader:
    """Reads label files, and keeps count of what it took each for."""

    def __init__(self) -> None:
        self.readings: list[tuple[Path, str]] = []

    def drawing(self, path: Path, soft: bool = False) -> Drawing:
        self.readings.append((path, (drawing := read_drawing(path, soft)).kind))
        return drawing

    def truth(self, path: Path) -> list[tuple[np.ndarray, np.ndarray | None]]:
        """For each annotator: (H, W) thin boundaries, and labels unless they drew only lines."""
        annotators: list[tuple[np.ndarray, np.ndarray | None]] = []
        for file in _annotators(path):
            if file.suffix.lower() == ".mat":
                annotators += zip(*read_ground_truth(file)[::-1])
            else:
                _, values, is_lines = self.drawing(file)
                lines = values if is_lines else label_boundaries(values)
                annotators.append((thin(lines), None if is_lines else values))
        _check_alike([lines for lines, _ in annotators])
        return annotators

    def regions(self, path: Path) -> np.ndarray:
        """(A, H, W) labels, from a file or a folder of them."""
        maps: list[np.ndarray] = []
        for file in _annotators(path):
            if file.suffix.lower() == ".mat":
                maps.extend(read_ground_truth(file)[0])
            elif (drawing := self.drawing(file)).is_lines and drawing.values.any():
                raise ValueError(f"{file.name} is a line drawing, not a label map. Score it as boundaries.")
            else:
                maps.append(drawing.values)
        _check_alike(maps)
        return np.array(maps)

    def report(self, *folders: FilePath) -> None:
        """Say what the files of each folder were taken for."""
        for folder in dict.fromkeys(map(Path, folders)):
            own = {path: kind for path, kind in sorted(self.readings) if folder in path.parents[:2]}
            for kind, count in Counter(own.values()).items():
                example = next(path.name for path in own if own[path] == kind)
                print(f"Read {count} of the files in {folder} as {kind}, such as {example}", file=sys.stderr)


def pair_files(found: FilePath, truth: FilePath, what: str = "prediction") -> list[tuple[Path, Path]]:
    """Each prediction or photo with its truth: a file, or a folder with one for each annotator."""
    files, wanted = _by_stem(Path(found), photos=what == "photo"), _by_stem(Path(truth), folders=True)
    if not wanted:
        raise ValueError(f"{truth} holds no pictures or .mat files. Name the folder that holds the truth.")
    if missing := [stem for stem in wanted if stem not in files]:
        listed = ", ".join(missing[:10]) + ", ..." * (len(missing) > 10)
        raise ValueError(f"{found} has no {what} for {len(missing)} of {len(wanted)} images: {listed}")
    return [(files[stem], wanted[stem]) for stem in wanted]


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


def _by_stem(folder: Path, photos: bool = False, folders: bool = False) -> dict[str, Path]:
    files = pictures_in(folder, None if photos else ".mat")
    if not photos:  # A JPEG is a preview of ours or a photo, if a file that loses nothing shares its stem.
        exact = {path.stem for path in files if path.suffix.lower() not in _JPEG}
        files = [
            p for p in files if p.suffix.lower() not in _JPEG or p.stem.removesuffix(".preview") not in exact
        ]
    inner = [path for path in folder.iterdir() if folders and path.is_dir() and path.name[0] != "."]
    paths: dict[str, Path] = {}
    for path in sorted([*files, *filter(_by_stem, inner)]):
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
