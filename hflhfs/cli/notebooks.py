"""`hflhfs lab`, `reproduce` and `publish`: the course."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import hflhfs

from .._core.files import CHECKOUT


def register(command: Callable) -> None:
    command(lab)("folder", nargs="?", type=Path, metavar="DIR", help="where to keep your copies")
    for add in (add_to_reproduce := command(reproduce), command(publish)):
        add("notebooks", nargs="*", metavar="NOTEBOOK", help="a number, name or path (all)")
    add_to_reproduce("--size", choices=("toy", "quick", "full"), default="quick", help="of the data (quick)")
    add_to_reproduce("-o", "--output", type=Path, default="hflhfs-runs", metavar="DIR", help="(%(default)s)")


def lab(arguments: Namespace) -> int:
    """open the notebooks in JupyterLab, which gets any further --option=value"""
    return hflhfs.course.open_lab(arguments.folder, arguments.rest)


def reproduce(arguments: Namespace) -> None:
    """run notebooks from top to bottom, and save the executed copies"""
    for notebook in hflhfs.course.find_notebooks(arguments.notebooks):
        output = arguments.output / arguments.size / notebook.name
        hflhfs.course.execute(notebook, output, arguments.size)
        print(f"Wrote {output}", flush=True)


def publish(arguments: Namespace) -> None:
    """run notebooks in full, and update their outputs, weights and figures in the checkout"""
    if CHECKOUT is None:
        raise ValueError("publish needs a source checkout. Clone the project and run: pip install -e .")
    for notebook in hflhfs.course.find_notebooks(arguments.notebooks):
        for path in hflhfs.course.publish(notebook, CHECKOUT):
            print(f"Wrote {path}", flush=True)
