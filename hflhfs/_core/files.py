"""Where files live, and how to write one so that an interruption leaves nothing half-written."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .decoding import is_picture

PACKAGE = Path(__file__).parents[1]
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / "pyproject.toml").is_file() else None
HOME = CHECKOUT or PACKAGE
"""Holds notebooks/, results/ and data/: a source checkout, or the package when installed from a wheel."""


def cache_folder() -> Path:
    """HFLHFS_CACHE, else the user's cache folder. It may not exist yet."""
    import platformdirs

    return Path(os.environ.get("HFLHFS_CACHE") or platformdirs.user_cache_dir("hflhfs")).expanduser()


def data_folder() -> Path:
    """HFLHFS_DATA, else data/ of a checkout, else data/ in the cache folder."""
    return Path(os.environ.get("HFLHFS_DATA") or (CHECKOUT or cache_folder()) / "data").expanduser()


def pictures_in(folder: Path, also: str | None = None) -> list[Path]:
    """The pictures directly in a folder, and any files of the suffix `also`. It says what it skips."""
    files = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".") and not path.is_dir()]
    wanted = {path: path.suffix.lower() == also or is_picture(path) for path in files}
    if skipped := [path.name for path in files if not wanted[path]]:
        names = ", ".join(skipped[:3]) + ", ..." * (len(skipped) > 3)
        print(f"Skipped {len(skipped)} of the files in {folder}, as no pictures: {names}", file=sys.stderr)
    return [path for path in files if wanted[path]]


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block succeeds. Makes missing folders.

    The temporary path keeps the suffix, from which Pillow and NumPy choose the format.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
