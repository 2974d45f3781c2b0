"""Shared fixtures. The GPU checks load this file too, so it imports neither Jupyter nor pooch."""

import json

import pytest

from hflhfs._core.files import data_folder


@pytest.fixture(scope="session")
def bsds_root():
    """The BSR folder of BSDS500. Tests never download it."""
    root = data_folder() / "BSR"
    if not root.is_dir():
        pytest.skip("BSDS500 is absent: set HFLHFS_DATA to a folder that holds BSR/")
    return root


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache folder in place of the user's."""
    monkeypatch.setenv("HFLHFS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def write_notebook(tmp_path):
    """Write a notebook with a parameters cell, then `cells`: each is code, or (code, tag)."""
    import nbformat

    def write(*cells, name="lesson"):
        notebook = nbformat.v4.new_notebook()
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        for cell in (('size = "quick"', "parameters"), *cells):
            code, *tags = (cell,) if isinstance(cell, str) else cell
            notebook.cells.append(nbformat.v4.new_code_cell(code, metadata={"tags": tags}))
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")
        return tmp_path / f"{name}.ipynb"

    return write


@pytest.fixture
def evaluate(capsys):
    """The scores that the command prints, or its error message."""

    from hflhfs.cli import main

    def run(*arguments):
        status = main(["evaluate", *map(str, arguments), "--json"])
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run
