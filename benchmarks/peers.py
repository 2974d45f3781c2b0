"""Peers that need a compiler, or bring another OpenCV, each run in an environment of their own."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from hflhfs._core.files import cache_folder

STORED = Path(__file__).parents[1] / "tests" / "fixtures" / "peers.npz"
_FRAME = """
import sys, time
import numpy as np
given, results = np.load(sys.argv[1]), {{}}
{}
np.savez(sys.argv[1], **results)
"""


def run_peer(
    packages: tuple[str, ...], code: str, python: str = sys.executable, **given: Any
) -> dict[str, np.ndarray]:
    """Run `code`, which reads the arrays `given` and fills the dict `results`, on that `python`."""
    folder = cache_folder() / "peers" / packages[0]
    if not (folder / "ready").exists():
        subprocess.check_call([python, "-m", "venv", "--clear", folder])
        subprocess.check_call([folder / "bin/python", "-m", "pip", "install", "-q", *packages])
        (folder / "ready").touch()
    with tempfile.NamedTemporaryFile(suffix=".npz") as case:
        np.savez(case.name, **given)
        subprocess.check_call([folder / "bin/python", "-c", _FRAME.format(code), case.name])
        return dict(np.load(case.name))


def store(**outputs: Any) -> None:
    """Keep a peer's outputs on toy inputs, for the tests to compare with."""
    np.savez_compressed(STORED, **(dict(np.load(STORED)) if STORED.exists() else {}) | outputs)
