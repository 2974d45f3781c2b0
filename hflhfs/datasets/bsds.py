"""The Berkeley Segmentation Data Set (Arbeláez, Maire, Fowlkes and Malik, 2011)."""

import numpy as np

from ..images import FilePath, read_image
from .download import ensure_folder
from .sample import Sample, parts_of, read_mat

URL = "https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/BSR/BSR_bsds500.tgz"
CHECKSUM = "sha256:97e49d31764f3912f0c4122707d53062ac9e783ba0f095e447a4d53c1a41af8e"


def bsds500(split: str, count: int | None = None) -> list[Sample]:
    """The first `count` samples, by name, of "train" (200), "val" (100), "test" (200) or "trainval".

    Downloads the set (71 MB) if it is absent.
    """
    parts = parts_of(split, count)
    root = ensure_folder("BSR", {URL: CHECKSUM})
    data = root / "BSDS500" / "data"
    paths = sorted((p for part in parts for p in data.glob(f"images/{part}/*.jpg")), key=lambda p: p.stem)
    if not paths:
        raise OSError(f"{data} holds no {split} images. Delete {root} to download the set again.")
    samples = []
    for path in paths[:count]:
        truth = read_ground_truth(data / "groundTruth" / path.parent.name / f"{path.stem}.mat")
        samples.append(Sample(path.stem, read_image(path), *truth, f"BSDS500 {split}"))
    return samples


def read_ground_truth(path: FilePath) -> tuple[np.ndarray, np.ndarray]:
    """A `groundTruth` file's (A, H, W) uint16 segmentations and (A, H, W) bool boundaries."""
    contents = read_mat(path)
    if "groundTruth" not in contents:
        raise ValueError(f"{path} has no variable 'groundTruth'. Pass one of the benchmark's truth files.")
    annotators = contents["groundTruth"].ravel()
    segmentations = np.array([annotator["Segmentation"].item() for annotator in annotators], np.uint16)
    return segmentations, np.array([annotator["Boundaries"].item() for annotator in annotators], bool)
