"""Rewrite overlaps.txt: the test photos that a training set also holds.

Thumbnails pick each test photo's likest training photo, and their corners say whether the two are one.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import batched, product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from hflhfs._core.files import data_folder
from hflhfs.datasets import bsds500, load

SAME, NEAR = 100, 12  # Agreeing corners. Two shots from one spot stay under the first.
_SPANS = [slice(*ends) for ends in ((0, 64), (0, 56), (4, 60), (8, 64), (0, 48), (8, 56), (16, 64))]


def shared_photos(these: Sequence[Path], those: Sequence[Path], least: float = 0.98) -> Iterator[tuple]:
    """Pairs whose thumbnails correlate by `least`. At 0.75 most crops come too, among mere lookalikes."""
    known = np.stack([_crops(path) for path in those], axis=1)
    for paths in batched(these, 100):
        asked = np.stack([_crops(path, mirror) for path in paths for mirror in (1, -1)], axis=1)
        trials = (np.maximum(asked[0] @ theirs.T, ours @ known[0].T) for ours, theirs in zip(asked, known))
        likeness = reduce(np.maximum, trials).reshape(len(paths), 2, -1).max(axis=1)
        yield from ((path, those[row.argmax()]) for path, row in zip(paths, likeness) if row.max() >= least)


def _crops(path: Path, mirror: int = 1) -> np.ndarray:
    """(49, 64) unit vectors: the whole and its crops at 8x8, less the shading that most photos share."""
    with Image.open(path) as photo:
        photo.draft("L", (64, 64))
        grey = np.array(photo.convert("L").resize((64, 64), Image.Resampling.BOX), np.float32)[:, ::mirror]
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 8)
    crops = [cv2.resize(detail[box], (8, 8), interpolation=cv2.INTER_AREA) for box in product(_SPANS, _SPANS)]
    return np.reshape(crops, (-1, 64)) / np.linalg.norm(crops, axis=(1, 2)).clip(1e-3)[:, None]


def corners(path: Path, mirrored: bool = False) -> tuple:
    with Image.open(path) as photo:
        photo.draft("L", (256, 256))
        grey = photo.convert("L").resize((256, 256), Image.Resampling.BOX)
    pixels = np.array(ImageOps.mirror(grey) if mirrored else grey)
    return cv2.ORB.create(fastThreshold=5).detectAndCompute(pixels, None)


def agreeing(first: tuple, second: tuple) -> int:
    """How many matched corners one affine map carries from the first picture to the second."""
    (ours, codes), (theirs, others) = first, second
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(codes, others) if ours and theirs else ()
    starts = np.array([ours[match.queryIdx].pt for match in matches])
    ends = np.array([theirs[match.trainIdx].pt for match in matches])
    return int(cv2.estimateAffine2D(starts, ends)[1].sum()) if len(matches) > 3 else 0


def loaded(name: str, split: str, **options: str) -> dict[Path, str]:
    return {Path(str(scene.photo)): name for scene in load(name, split, **options)}


def lying_in(name: str, *folders: str) -> dict[Path, str]:
    paths = [path for folder in folders for path in sorted((data_folder() / folder).glob("*.jpg"))]
    if not paths:
        raise SystemExit(f"{name} is missing. Put its photos in {data_folder() / folders[0]}.")
    return dict.fromkeys(paths, name)


def main() -> None:
    bsds500("test", 1)  # Downloads the set.
    learned = (
        lying_in("BSDS500", "BSR/BSDS500/data/images/train", "BSR/BSDS500/data/images/val")
        | loaded("VOC2007", "trainval")
        | loaded("DUTS-TR", "trainval")
    )
    tested = (
        lying_in("BSDS500", "BSR/BSDS500/data/images/test")
        | loaded("VOC2007", "test", task="boxes", subset="all")
        | loaded("ECSSD", "test", subset="unsplit")
        | lying_in("BIPED", "BIPED/edges/imgs/test/rgbr")
        | lying_in("COCO_MVal", "COCO_MVal/img")
    )
    lines = []
    for photo, twin in shared_photos(list(tested), list(learned), least=0.75):
        name, theirs = f"{tested[photo]}/{photo.stem}", corners(twin)
        count = max(agreeing(corners(photo, mirrored), theirs) for mirrored in (False, True))
        if count >= NEAR:
            print(name, f"{learned[twin]}/{twin.stem}", count, "same" if count >= SAME else "near miss")
        if count >= SAME:
            lines.append(f"{name}\n")
    Path(__file__).with_name("overlaps.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
