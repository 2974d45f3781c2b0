"""Peers that need a compiler, or bring another OpenCV, each run in an environment of their own."""

import subprocess
import tempfile
import venv
from pathlib import Path
from typing import Any

import numpy as np

from hflhfs.files import cache_folder

STORED = Path(__file__).parents[1] / "tests" / "fixtures" / "peers.npz"
_FRAME = """
import sys, time
import numpy as np
given, results = np.load(sys.argv[1]), {{}}
{}
np.savez(sys.argv[1], **results)
"""


def run_peer(packages: tuple[str, ...], code: str, **given: Any) -> dict[str, np.ndarray]:
    """Run `code`, which reads the arrays `given` and fills the dict `results`."""
    folder = cache_folder() / "peers" / packages[0]
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        subprocess.check_call([folder / "bin/python", "-m", "pip", "install", "-q", *packages])
        (folder / "ready").touch()
    with tempfile.NamedTemporaryFile(suffix=".npz") as case:
        np.savez(case.name, **given)
        subprocess.check_call([folder / "bin/python", "-c", _FRAME.format(code), case.name])
        return dict(np.load(case.name))


def store(**outputs: Any) -> None:
    """Keep a peer's outputs on toy inputs, for the tests to compare with."""
    np.savez_compressed(STORED, **(dict(np.load(STORED)) if STORED.exists() else {}) | outputs)
