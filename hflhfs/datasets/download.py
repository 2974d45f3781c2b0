"""Fetch and unpack a data set's archives."""

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._core.files import data_folder


def ensure_folder(name: str, archives: Mapping[str, str | None], inside: str | None = None) -> Path:
    """The data folder's `name`. If absent, it is made whole from `archives` (address: checksum).

    `inside` is where the archives hold it, if not at `name`.
    """
    root = data_folder()
    if (root / name).exists():
        return root / name
    import pooch

    files = {url: root / url.rsplit("/", 1)[-1] for url in archives}
    try:
        for url, file in files.items():
            if file.suffix == ".zip" and not zipfile.is_zipfile(file):
                file.unlink(missing_ok=True)  # With no checksum, pooch would keep a broken download for good.
            pooch.retrieve(url, archives[url], file.name, root, progressbar=True)
        with tempfile.TemporaryDirectory(".partial", dir=root) as scratch:
            for file in files.values():
                options: dict[str, Any] = {} if file.suffix == ".zip" else {"filter": "data"}
                shutil.unpack_archive(file, Path(scratch, "all"), **options)
            (root / name).parent.mkdir(exist_ok=True)
            Path(scratch, "all", name if inside is None else inside).rename(root / name)
    except (OSError, ValueError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise OSError(
            f"Could not get {' and '.join(files)} ({error}). Download it by hand, save it as "
            f"{' and '.join(map(str, files.values()))} and run this again, "
            f"or set HFLHFS_DATA to a folder that already holds {name}/."
        ) from error
    return root / name
