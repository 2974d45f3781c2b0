"""Score a folder of predictions against a folder of truth, matched by stem and read one image at a time."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from tqdm import tqdm

from ..datasets.bsds import read_ground_truth, read_mat
from ..images import FilePath, as_boundary_map, open_image
from ..threads import parallel_map
from .boundaries import (
    BoundaryScores,
    consensus,
    count_label_matches,
    count_matches,
    label_boundaries,
    summarise_boundaries,
)
from .boundaries import thresholds as spaced_thresholds
from .regions import RegionCounts, RegionScores, compare_regions, summarise_regions, ucm_regions
from .thinning import thin

Counts = TypeVar("Counts")


def evaluate_boundaries(
    predictions: FilePath, truth: FilePath, thresholds: int = 99, rule: str = "any"
) -> BoundaryScores:
    """ODS, OIS and AP of a folder. `rule` takes the boundaries of "any" annotator, or their "consensus"."""
    if rule not in ("any", "consensus"):
        raise ValueError(f"Unknown rule {rule!r}. Choose 'any' or 'consensus'.")
    levels = spaced_thresholds(thresholds)

    def count(path: Path, truth_path: Path) -> np.ndarray:
        lines = _read_truth(truth_path, lines=True)
        lines = consensus(lines) if rule == "consensus" else lines
        if path.suffix.lower() == ".mat":
            found = _read_mat_prediction(path, lines.shape[1:])
            found = found if found.ndim == 3 else found[2::2, 2::2]
        else:
            found = _read_labels(path)[None] if _holds_labels(path) else _read_map(path)
        _check_size(found.shape[-2:], lines.shape[1:])
        return count_label_matches(found, lines) if found.ndim == 3 else count_matches(found, lines, levels)

    return summarise_boundaries(_count_pairs(predictions, truth, count, len))


def evaluate_regions(predictions: FilePath, truth: FilePath, thresholds: int = 99) -> RegionScores:
    """Covering, PRI and VI of a folder. A `ucm2` is cut at `thresholds` levels."""
    levels = spaced_thresholds(thresholds)

    def count(path: Path, truth_path: Path) -> RegionCounts:
        segmentations = _read_truth(truth_path, lines=False)
        is_mat = path.suffix.lower() == ".mat"
        found = _read_mat_prediction(path, segmentations.shape[1:]) if is_mat else _read_labels(path)[None]
        if found.ndim == 2:
            return compare_regions((ucm_regions(found, level) for level in levels), segmentations)
        _check_size(found.shape[1:], segmentations.shape[1:])
        return compare_regions(found, segmentations)

    return summarise_regions(_count_pairs(predictions, truth, count, lambda counts: len(counts.pri)))


def pair_files(predictions: FilePath, truth: FilePath) -> list[tuple[Path, Path]]:
    """Each prediction with its truth: a file, or a folder with one PNG for each annotator."""
    found, wanted = _by_stem(Path(predictions)), _by_stem(Path(truth), folders=True)
    if not wanted:
        raise ValueError(f"{truth} holds no .png or .mat truth. Name the folder that holds the files.")
    if missing := [stem for stem in wanted if stem not in found]:
        listed = ", ".join(missing[:10]) + ", ..." * (len(missing) > 10)
        raise ValueError(
            f"{predictions} has no .png or .mat for {len(missing)} of {len(wanted)} images: {listed}"
        )
    return [(found[stem], wanted[stem]) for stem in wanted]


def _by_stem(folder: Path, folders: bool = False) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        usable = (
            folders and bool(_by_stem(path)) if path.is_dir() else path.suffix.lower() in (".png", ".mat")
        )
        if usable and not path.name.startswith("."):
            stem = path.name if path.is_dir() else path.stem
            if paths.setdefault(stem, path) != path:
                raise ValueError(f"{paths[stem]} and {path} stand for the same image. Remove one.")
    return paths


def _count_pairs(
    predictions: FilePath,
    truth: FilePath,
    count: Callable[[Path, Path], Counts],
    scales: Callable[[Counts], int],
) -> list[Counts]:
    def named(pair: tuple[Path, Path]) -> Counts:
        try:
            return count(*pair)
        except ValueError as error:
            raise ValueError(f"Cannot score {pair[0]} against {pair[1]}. {error}") from error

    pairs = pair_files(predictions, truth)
    counts = parallel_map(named, tqdm(pairs, unit="image", leave=False, disable=None))
    for (path, _), each in zip(pairs, counts):
        if scales(each) != scales(counts[0]):
            raise ValueError(
                f"{path} and {pairs[0][0]} differ in their number of scales. Use one kind of file."
            )
    return counts


def _read_truth(path: Path, lines: bool) -> np.ndarray:
    """(A, H, W) thin boundaries if `lines`, else labels."""
    if path.is_dir():
        annotators = [_read_truth(file, lines) for file in _by_stem(path).values()]
        if len({each.shape[1:] for each in annotators}) > 1:
            raise ValueError("The annotators' maps differ in size. Save them all at the photo's size.")
        return np.concatenate(annotators)
    if path.suffix.lower() == ".mat":
        return read_ground_truth(path)[int(lines)]
    if not lines:
        return _read_labels(path)[None]
    if _holds_labels(path):
        return thin(label_boundaries(_read_labels(path)))[None]
    drawn = _read_map(path)
    if not np.isin(drawn, (0, 1)).all() or _is_solid(drawn):
        raise ValueError(
            f"{path.name} is not a line drawing. True boundaries are 0/1 or 0/255; "
            "save label maps as palette or 16-bit PNG."
        )
    return thin(drawn > 0)[None]


def _read_mat_prediction(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """A (2H+1, 2W+1) contour map, or (T, H, W) labels."""
    contents = read_mat(path)
    if "ucm2" in contents:
        _check_size(contents["ucm2"].shape, (2 * shape[0] + 1, 2 * shape[1] + 1))
        as_boundary_map(contents["ucm2"])  # Checks the range. The benchmark thresholds in double precision.
        return contents["ucm2"]
    if "segs" not in contents or contents["segs"].dtype != object:
        raise ValueError(
            "It holds neither 'ucm2' nor a cell array 'segs'. Are the folders in the right order?"
        )
    for labels in contents["segs"].flat:
        _check_size(labels.shape, shape)
    return np.array(list(contents["segs"].flat), np.int32)


def _read_map(path: Path) -> np.ndarray:
    # The benchmark divides in double precision, which decides the values that sit on a threshold.
    values = np.rint(as_boundary_map(path) * 65535).astype(float) / 65535
    if values.max() in (1 / 255, 1 / 65535):  # Stored as 0 and 1.
        values = values / values.max()
    if np.median(values) > 0.5:
        raise ValueError(f"{path.name} is mostly bright, so it looks inverted. Save bright lines on black.")
    return values


def _read_labels(path: Path) -> np.ndarray:
    values = np.array(open_image(path), np.int32)
    return values if values.ndim == 2 else values[..., :3] @ 256 ** np.arange(min(3, values.shape[2]))


def _holds_labels(path: Path) -> bool:
    """Whether a PNG numbers regions: a colour palette, or 16-bit values that are low or consecutive."""
    picture = open_image(path)
    if picture.mode == "P":
        return bool(np.ptp(np.array(picture.convert("RGBA"))[..., :3], axis=2).any())
    if not picture.mode.startswith("I"):
        return False
    values = np.array(picture)
    top = int(values.max())
    return _is_solid(values) if top == 1 else top < 655 or len(np.unique(values)) >= top < 65535


def _is_solid(mask: np.ndarray) -> bool:
    """Whether the set pixels form areas, as opposed to lines."""
    return cv2.erode(mask.astype(np.uint8), np.ones((7, 7), np.uint8)).sum() > mask.sum() / 2


def _check_size(found: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if found != wanted:
        raise ValueError(f"Its size is {found}, but the truth needs {wanted}. Predict at the photo's size.")
