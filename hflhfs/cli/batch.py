"""Run a method over files and folders, and save what it finds."""

import io
import sys
import zlib
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from .._core.files import atomic_write, pictures_in
from .._core.threads import parallel_map
from ..display import draw_regions
from ..images import read_image
from ..models import trial_photo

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
        image = result = None
        try:
            for target in (folder / (stem + suffix) for suffix in outputs):
                if target.exists() and _identity(target) in protected:
                    raise ValueError(f"Its output would overwrite the input {target}. Choose another -o.")
                check_replaceable(target)
            image = read_image(path)
            result = method(image)
            pictures = {folder / (stem + suffix): pixels(image, result) for suffix, pixels in outputs.items()}
            parallel_map(lambda output: save(*output), list(pictures.items()))
        except Exception as error:  # Whatever one file does, the rest are still wanted.
            if image is not None and result is None:
                method(trial_photo())  # If this raises too, the error would only repeat for every file.
            failures.append(f"{path}: {str(error) or type(error).__name__}")
    print(f"Wrote the results for {len(paths) - len(failures)} of {len(paths)} images to {folder}")
    if failures:
        print("Failed:", *failures, sep="\n  ", file=sys.stderr)
    return not failures


def find_images(inputs: Sequence[Path]) -> list[Path]:
    """The files named, and the images directly inside the folders named, once each."""
    paths: dict[Path, Path] = {}
    for given in inputs:
        for path in pictures_in(given) if given.is_dir() else [given]:
            paths.setdefault(path.parent.resolve() / path.name, path)
    if not paths:
        raise ValueError(f"No images in {', '.join(map(str, inputs))}. Subfolders are not searched.")
    return list(paths.values())


def save(path: Path, pixels: np.ndarray) -> None:
    """Write a signed PNG or JPEG. It is encoded in memory, as Pillow overlooks a full disk when it writes."""
    check_replaceable(path)
    is_png, encoded = path.suffix == ".png", io.BytesIO()
    Image.fromarray(pixels).save(encoded, "png" if is_png else "jpeg", quality=90, compress_level=3)
    body = encoded.getvalue()[: -12 if is_png else -2]  # less the chunk or marker that ends it
    with atomic_write(path) as partial:
        partial.write_bytes(body + _signed_end(body, is_png))


def check_replaceable(path: Path) -> None:
    """Refuse to replace anything but a result of ours that nobody has changed."""
    if path.exists() or path.is_symlink():
        is_png, data = path.suffix == ".png", path.read_bytes() if path.is_file() else b""
        length = len(_signed_end(b"", is_png))
        if data[-length:] != _signed_end(data[:-length], is_png):
            raise ValueError(f"{path} is not an unchanged result of hflhfs, so it stays. Choose another -o.")


def _signed_end(body: bytes, is_png: bool) -> bytes:
    """A comment that holds the checksum of all before it, and then the end of the file."""
    text = b"hflhfs %08x" % zlib.crc32(body)
    if not is_png:
        return b"\xff\xfe" + (len(text) + 2).to_bytes(2) + text + b"\xff\xd9"
    chunks = b"tEXtSoftware\0" + text, b"IEND"
    return b"".join((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks)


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
