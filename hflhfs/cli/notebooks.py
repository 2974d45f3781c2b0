"""`hflhfs lab`, `reproduce` and `publish`: the course."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from runpy import run_path

import hflhfs

from .._core.files import CHECKOUT


def register(command: Callable) -> None:
    add = command(lab)
    add("--no-solutions", action="store_true", help="make a hand-out, with no answers in it")
    add("folder", nargs="?", type=Path, metavar="DIR", help="where to keep your copies")
    for add in (add_to_reproduce := command(reproduce), command(publish)):
        add("notebooks", nargs="*", metavar="NOTEBOOK", help="a number, name or path (all)")
        add("--lessons", action="store_true", help="the lessons, in place of their experiments")
    add_to_reproduce("--size", choices=("toy", "quick", "full"), default="quick", help="of the data (quick)")
    add_to_reproduce("-o", "--output", type=Path, default="hflhfs-runs", metavar="DIR", help="(%(default)s)")


def lab(arguments: Namespace) -> int:
    """open the notebooks in JupyterLab, which gets any further --option=value"""
    return hflhfs.course.open_lab(arguments.folder, arguments.rest, not arguments.no_solutions)


def reproduce(arguments: Namespace) -> None:
    """run experiments or lessons from top to bottom, and save the executed copies"""
    for notebook in hflhfs.course.find_notebooks(arguments.notebooks, arguments.lessons):
        output = arguments.output / arguments.size / ("lessons" * arguments.lessons) / notebook.name
        hflhfs.course.execute(notebook, output, arguments.size)
        print(f"Wrote {output}", flush=True)


def publish(arguments: Namespace) -> None:
    """run notebooks in full, and update their outputs, weights and figures in the checkout"""
    if CHECKOUT is None:
        raise ValueError("publish needs a source checkout. Clone the project and run: pip install -e .")
    write = run_path(str(CHECKOUT / "publishing.py"))["publish"]
    for notebook in hflhfs.course.find_notebooks(arguments.notebooks, arguments.lessons):
        for path in write(notebook, CHECKOUT, "quick" if arguments.lessons else "full"):
            print(f"Wrote {path}", flush=True)
