"""Set up .venv, then lint, type-check and test: `python check.py`. Any arguments go to pytest."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def passes(*command: str) -> bool:
    print("$", *command, flush=True)
    return subprocess.run([PYTHON, "-m", *command], cwd=ROOT).returncode == 0


def main() -> "int | str":
    if sys.version_info < (3, 14):
        return f"hflhfs needs Python 3.14 or later, and this is {sys.version.split()[0]}."
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
    if not passes("pip", "install", "--editable", ".[test]"):
        return (
            "The installation failed. It needs a network. If .venv is from a Python before 3.14, delete it."
        )
    checks = [("ruff", "check"), ("ruff", "format", "--check"), ("mypy",), ("pytest", *sys.argv[1:])]
    failed = [" ".join(command) for command in checks if not passes(*command)]
    return f"Failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
