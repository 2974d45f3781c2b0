"""Run a method over files and folders, and save what it finds."""

import sys
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from .._core.files import atomic_write
from .._core.threads import parallel_map
from ..display import draw_regions
from ..images import IMAGE_SUFFIXES, read_image

# For each suffix of an output, what makes its pixels from the photo and the method's result.
type Outputs = dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]]


def _sixteen_bits(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    if labels.max() > 65535:
        raise ValueError(f"{labels.max() + 1:,} regions do not fit a 16-bit PNG (65,536). Raise --scale.")
    return labels.astype(np.uint16)


BOUNDARY_OUTPUTS: Outputs = {".png": lambda image, strengths: np.rint(255 * strengths).astype(np.uint8)}
REGION_OUTPUTS: Outputs = {".png": _sixteen_bits, ".preview.jpg": draw_regions}


def process(
    inputs: Sequence[Path], folder: Path, method: Callable[[np.ndarray], np.ndarray], outputs: Outputs
) -> bool:
    """Write each image's `outputs` into `folder`. Lists any failures, and returns True if none."""
    paths = find_images(inputs)
    protected = {_identity(path) for path in paths}
    folder.mkdir(parents=True, exist_ok=True)
    failures = []
    progress = tqdm(_output_stems(paths).items(), unit="image", disable=len(paths) == 1 or None)
    for path, stem in progress:
        try:
            for target in (folder / (stem + suffix) for suffix in outputs):
                if target.exists() and _identity(target) in protected:
                    raise ValueError(f"Its output would overwrite the input {target}. Choose another -o.")
            image = read_image(path)
        except (OSError, ValueError) as error:
            failures.append(f"{path}: {error}")
            continue
        result = method(image)  # An error here is in the options, and would only repeat for every file.
        try:
            pictures = {folder / (stem + suffix): pixels(image, result) for suffix, pixels in outputs.items()}
            parallel_map(lambda output: save(*output), list(pictures.items()))
        except (OSError, ValueError) as error:
            failures.append(f"{path}: {error}")
    print(f"Wrote the results for {len(paths) - len(failures)} of {len(paths)} images to {folder}")
    if failures:
        print("Failed:", *failures, sep="\n  ", file=sys.stderr)
    return not failures


def find_images(inputs: Sequence[Path]) -> list[Path]:
    """The files named, and the images directly inside the folders named, once each."""
    paths: dict[Path, Path] = {}
    for given in inputs:
        for path in filter(_is_image, sorted(given.iterdir())) if given.is_dir() else [given]:
            paths.setdefault(path.parent.resolve() / path.name, path)
    if not paths:
        raise ValueError(f"No images in {', '.join(map(str, inputs))}. Subfolders are not searched.")
    return list(paths.values())


def save(path: Path, pixels: np.ndarray) -> None:
    with atomic_write(path) as partial:
        Image.fromarray(pixels).save(partial, quality=90, compress_level=3)


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and not path.is_dir()


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file: links, and other spellings on a disk that ignores case."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else None


def _output_stems(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file's own stem, numbered where an earlier file has the same."""
    stems, seen = {}, set()
    taken = {path.stem.casefold() for path in paths}
    for path in paths:
        stem = path.stem
        if stem.casefold() in seen:
            stem = next(s for n in count(2) if (s := f"{path.stem}-{n}").casefold() not in taken)
            print(f"{path} shares its stem with another input, so its results are named {stem}")
        taken.add(stem.casefold())
        seen.add(stem.casefold())
        stems[path] = stem
    return stems
