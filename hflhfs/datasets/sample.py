"""What every loader returns."""

from dataclasses import dataclass

import numpy as np

SPLITS = ("train", "val", "test", "trainval")


@dataclass(frozen=True, eq=False)
class Sample:
    """One image, and what each of its A annotators drew on it."""

    name: str
    image: np.ndarray  # (H, W, 3) uint8 RGB
    segmentations: np.ndarray  # (A, H, W) integer labels
    boundaries: np.ndarray  # (A, H, W) bool, lines one pixel wide

    def __repr__(self) -> str:
        annotators, height, width = self.boundaries.shape
        return f"Sample({self.name!r}, {width}x{height}, {annotators} annotators)"


def check_request(split: str, count: int | None) -> None:
    if split not in SPLITS:
        raise ValueError(f"Unknown split {split!r}. Choose from {', '.join(SPLITS)}.")
    if count is not None and count < 1:
        raise ValueError(f"count must be at least 1, not {count}.")
