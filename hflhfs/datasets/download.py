"""Fetch and unpack a data set's archive."""

import tarfile
import tempfile
from pathlib import Path


def download_folder(url: str, checksum: str, target: Path) -> None:
    """Make `target` from the folder of that name in the tar archive at `url`: all of it, or nothing."""
    import pooch

    archive = target.parent / url.rsplit("/", 1)[-1]
    try:
        pooch.retrieve(url, checksum, archive.name, archive.parent, progressbar=True)
        with (
            tempfile.TemporaryDirectory(".partial", dir=target.parent) as scratch,
            tarfile.open(archive) as tar,
        ):
            tar.extractall(scratch, filter="data")
            Path(scratch, target.name).rename(target)
    except (OSError, ValueError, EOFError, tarfile.TarError) as error:
        raise OSError(
            f"Could not get {url} ({error}). Download it by hand, save it as {archive} and run this again, "
            f"or set HFLHFS_DATA to a folder that already holds {target.name}/."
        ) from error
