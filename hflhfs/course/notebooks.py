"""Find the notebooks, open them, and run them."""

import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
import papermill
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from .._core.files import CHECKOUT, HOME, atomic_write

NOTEBOOKS = HOME / "notebooks"


def find_notebooks(names: Sequence[str] = (), lessons: bool = False) -> list[Path]:
    """The notebooks that `names` give by number, name or path, in course order. No names means all.

    Unless `lessons` are asked for, an experiment stands in for the lesson that it backs.
    """
    found = {path.name: path for path in sorted(NOTEBOOKS.glob("*.ipynb"))}
    found |= {} if lessons else {path.name: path for path in NOTEBOOKS.glob("experiments/*.ipynb")}
    course = [found[name] for name in sorted(found)]
    chosen = set() if names else set(course)
    for name in names:
        matches = [p for p in course if name.zfill(2) in (p.name, p.stem, *p.stem.split("_", 1))]
        if name.endswith(".ipynb") and Path(name).is_file():
            matches = [Path(name).resolve()]
        if not matches:
            raise ValueError(f"There is no notebook {name!r}. Try {', '.join(p.stem for p in course)}.")
        chosen.update(matches)
    return sorted(chosen, key=lambda path: path.name)


def copy_notebooks(folder: Path, solutions: bool = True) -> None:
    """Put in `folder` the notebooks that it lacks. The user's edited copies stay as they are.

    Without `solutions` it is a hand-out, which also lacks the experiments: they hold answers too.
    """
    for copy in () if solutions else folder.glob("**/[0-9][0-9]_*.ipynb"):
        if copy.parent.name == "experiments" or '"solution"' in copy.read_text("utf-8"):
            raise ValueError(f"{copy} holds answers, and is never overwritten. Name a new folder.")
    for source in {*find_notebooks(lessons=True), *find_notebooks(lessons=not solutions)}:
        if (target := folder / source.relative_to(NOTEBOOKS)).exists():
            continue
        notebook = nbformat.read(source, 4)
        if not solutions:
            notebook.cells = [c for c in notebook.cells if "solution" not in c.metadata.get("tags", ())]
            for cell in notebook.cells:
                cell.source = re.sub(r"\[([^\]]+)\]\(experiments/[^)]*\)", r"\1", cell.source)
        with atomic_write(target) as partial:
            nbformat.write(notebook, partial)


def open_lab(folder: Path | None, options: Sequence[str] = (), solutions: bool = True) -> int:
    """Run JupyterLab on the notebooks until it is closed, and return its exit status."""
    folder = folder or (NOTEBOOKS if CHECKOUT and solutions else Path("hflhfs-notebooks"))
    copy_notebooks(folder, solutions)
    # By default, uploading a photo of over 10 MB to a widget drops the kernel's connection.
    uploads = '--ServerApp.tornado_settings={"websocket_max_message_size": 268435456}'
    lab = subprocess.Popen([sys.executable, "-m", "jupyterlab", uploads, *options], cwd=folder)
    for name in {"SIGTERM", "SIGHUP"} & vars(signal).keys():
        signal.signal(getattr(signal, name), lambda *_: lab.terminate())
    while True:
        try:
            return lab.wait()
        except KeyboardInterrupt:  # At a terminal JupyterLab gets it too, and asks whether to shut down.
            if not sys.stdin or not sys.stdin.isatty():
                lab.terminate()


class _ThisInterpreter(AsyncKernelManager):
    """Ignores installed kernels, one of which may call itself python3 and lack this package."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        self.transport_encryption = "auto" if zmq.has("curve") else "disabled"


def execute(notebook: Path, output: Path, size: str) -> nbformat.NotebookNode:
    """Run `notebook` at `size` and save it as `output`. Raises ValueError if a cell or a widget failed."""
    if output.resolve() == notebook.resolve():
        raise ValueError(f"The output would overwrite {notebook}. Choose another folder.")
    if not any("parameters" in cell.metadata.get("tags", ()) for cell in nbformat.read(notebook, 4).cells):
        raise ValueError(f"{notebook.name} has no cell tagged 'parameters'. Add one that sets size.")
    if output.exists() and b'"papermill"' not in output.read_bytes():
        raise ValueError(f"{output} is not an earlier run, so it stays. Choose another folder.")
    options = {"kernel_name": "python3", "kernel_manager_class": _ThisInterpreter, "coalesce_streams": True}
    options |= {"language": "python", "progress_bar": {"desc": notebook.stem, "disable": None}}
    failure = None
    with atomic_write(output) as partial:
        try:
            executed = papermill.execute_notebook(
                notebook, partial, {"size": size}, cwd=output.parent, **options
            )
        except papermill.PapermillExecutionError as error:
            failure = error
    if failure:
        raise ValueError(f"{notebook.name} failed, as saved in {output}:{failure}")
    # papermill passes a notebook whose callback raised: the error lands only in the widget's state.
    saved = executed.metadata.get("widgets", {}).get("application/vnd.jupyter.widget-state+json", {})
    for widget in saved.get("state", {}).values():
        for shown in widget["state"].get("outputs", ()):
            if shown["output_type"] == "error":
                raise ValueError(f"A widget in {notebook.name} raised {shown['ename']}: {shown['evalue']}")
    return executed
