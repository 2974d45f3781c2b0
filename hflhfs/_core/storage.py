"""Weight files: compressed NumPy archives that name their kind and their format version."""

import os
import zipfile
import zlib
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from ..images import FilePath
from .files import PACKAGE, atomic_write

FORMAT_VERSION = 2
SHIPPED = PACKAGE / "weights"

watchers: dict[object, set[str | Path]] = {}
"""For each cached stage that is being computed: the models and files that were loaded meanwhile."""


def notice(*sources: str | Path) -> None:
    """Tell those stages of a class's address, the name of shipped weights, or the path of others."""
    for seen in list(watchers.values()):
        seen.update(sources)


class Stored:
    """A base for dataclasses of arrays, numbers and strings that are saved as one `.npz` file."""

    kind: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def save(self, path: FilePath) -> None:
        """Write the weights to `path`. An existing file is replaced only by a complete one."""
        values = {field.name: getattr(self, field.name) for field in fields(self) if not field.kw_only}
        with atomic_write(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, kind=self.kind, format_version=FORMAT_VERSION, **values)

    @classmethod
    def load(cls, weights: object = None, shipped: str | None = None) -> Self:
        """Read a file that `save` wrote, or the shipped one. Weights that are already loaded pass through."""
        if isinstance(weights, cls):
            return weights
        if not isinstance(weights, str | os.PathLike | None):
            raise ValueError(f"weights must be a path or a {cls.__name__}, not a {type(weights).__name__}.")
        notice(source := (shipped or cls.kind) if weights is None else Path(weights))
        status = (path := path_of(source)).stat()
        return _read(cls, path, (status.st_ino, status.st_mtime_ns, status.st_size))  # type: ignore[arg-type]


@lru_cache
def path_of(source: str | Path) -> Path:
    return source if isinstance(source, Path) else SHIPPED / f"{source}.npz"


@lru_cache(8)
def _read(cls: Any, path: Path, revision: tuple[int, ...]) -> Any:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            values = {name: array if array.ndim else array.item() for name, array in archive.items()}
        kind, version = values.pop("kind"), values.pop("format_version")
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or is not a weights file that hflhfs saved.") from error
    if kind != cls.kind:
        raise ValueError(f"{path} holds weights for {kind!r}, but this model needs {cls.kind!r} weights.")
    if version > FORMAT_VERSION:
        raise ValueError(f"{path} has format version {version}, from a later release. Upgrade hflhfs.")
    for array in (each for each in values.values() if isinstance(each, np.ndarray)):
        array.flags.writeable = False  # Every later call shares them.
    return cls(**values)
