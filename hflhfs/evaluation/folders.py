"""Score a folder of predictions against a folder of truth, matched by stem and read one image at a time."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from .._core.checks import check_choice, check_size
from .._core.threads import parallel_map
from ..images import FilePath
from . import boundaries, label_files
from .boundaries import BoundaryScores, consensus, count_label_matches, count_matches, summarise_boundaries
from .matching import TOLERANCE
from .regions import RegionCounts, RegionScores, compare_regions, summarise_regions, ucm_regions


def evaluate_boundaries(
    predictions: FilePath, truth: FilePath, thresholds: int = 99, rule: str = "any", **options: Any
) -> BoundaryScores:
    """ODS, OIS and AP of a folder. `rule` takes the boundaries of "any" annotator, or their "consensus"."""
    counts = count_boundaries(predictions, truth, thresholds, rule, **options)
    return summarise_boundaries(list(counts.values()))


def evaluate_regions(predictions: FilePath, truth: FilePath, thresholds: int = 99) -> RegionScores:
    """Covering, PRI and VI of a folder. A `ucm2` is cut at `thresholds` levels."""
    return summarise_regions(list(count_regions(predictions, truth, thresholds).values()))


def count_boundaries(
    predictions: FilePath,
    truth: FilePath,
    thresholds: int = 99,
    rule: str = "any",
    tolerance: float = TOLERANCE,
    nms: bool = False,
) -> dict[str, np.ndarray]:
    """Each image's `count_matches`, by its stem. `nms` first thins pictures of strengths to their ridges."""
    check_choice("rule", rule, ("any", "consensus"))
    levels, thick = boundaries.thresholds(thresholds), []

    def count(reader: label_files.Reader, path: Path, truth_path: Path) -> np.ndarray:
        lines = np.array([drawn for drawn, _ in reader.truth(truth_path)])
        lines = consensus(lines, tolerance) if rule == "consensus" else lines
        if path.suffix.lower() == ".mat":
            found = label_files.read_mat_prediction(path, lines.shape[1:])
            found = found if found.ndim == 3 else found[2::2, 2::2]
        else:
            _, values, is_lines = reader.drawing(path, soft=True)
            found = values if is_lines else values[None]
            has_ridges = is_lines and ((found > 0) & (found < found.max())).any()  # A binary map has none.
            if has_ridges and nms:
                from .._core.lines import suppress

                found = suppress(found)
            elif has_ridges and _is_thick(found):
                thick.append(path.name)
        check_size(found.shape[-2:], lines.shape[1:])
        if found.ndim > 2:
            return count_label_matches(found, lines, tolerance)
        return count_matches(found, lines, levels, tolerance)

    counts = _count_pairs(predictions, truth, count, len)
    if thick:
        which = f"{len(thick)} of the {len(counts)} maps in {predictions}, such as {min(thick)}"
        print(f"Thick lines lower the scores of {which}. Thin them with --nms.", file=sys.stderr)
    return counts


def count_regions(predictions: FilePath, truth: FilePath, thresholds: int = 99) -> dict[str, RegionCounts]:
    """Each image's `compare_regions`, by its stem."""
    levels = boundaries.thresholds(thresholds)

    def count(reader: label_files.Reader, path: Path, truth_path: Path) -> RegionCounts:
        segmentations = reader.regions(truth_path)
        if path.suffix.lower() == ".mat":
            found = label_files.read_mat_prediction(path, segmentations.shape[1:])
        else:
            found = reader.regions(path)
        if found.ndim == 2:
            return compare_regions((ucm_regions(found, level) for level in levels), segmentations)
        check_size(found.shape[1:], segmentations.shape[1:])
        return compare_regions(found, segmentations)

    return _count_pairs(predictions, truth, count, lambda counts: len(counts.pri))


def _is_thick(strengths: np.ndarray) -> bool:
    """Whether over 5% of the strong pixels lie inside a line. In suppressed maps, under 3% do."""
    strong = (strengths > strengths.max() / 4).astype(np.uint8)
    return bool(cv2.erode(strong, np.ones((3, 3), np.uint8)).sum() > 0.05 * strong.sum())


def _count_pairs(predictions: FilePath, truth: FilePath, count: Callable, scales: Callable) -> dict:
    def named(pair: tuple[Path, Path]) -> Any:
        try:
            return count(reader, *pair)
        except ValueError as error:
            raise ValueError(f"Cannot score {pair[0]} against {pair[1]}. {error}") from error

    reader, pairs = label_files.Reader(), label_files.pair_files(predictions, truth)
    counts = parallel_map(named, tqdm(pairs, unit="image", leave=False, disable=None))
    reader.report(predictions, truth)
    for (path, _), each in zip(pairs, counts):
        if scales(each) != scales(counts[0]):
            raise ValueError(f"{path} and {pairs[0][0]} hold different numbers of scales. Make them alike.")
    return {path.stem: each for (path, _), each in zip(pairs, counts)}
