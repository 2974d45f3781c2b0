"""Turn a full run into what is committed: the notebook's outputs, its weights and its figures."""

import re
import shutil
import sys
from pathlib import Path

import nbformat

from .._core.files import atomic_write, cache_folder, data_folder
from .notebooks import execute
from .records import refresh_docs
from .run import Run

MAX_BYTES = 1_500_000
_WIDGET = "application/vnd.jupyter.widget-view+json"
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def publish(notebook: Path, root: Path, size: str = "full") -> list[Path]:
    """Run `notebook`, and update it and the checkout at `root`. Returns the files written."""
    folder = Run(notebook.stem, size).folder
    shutil.rmtree(folder, ignore_errors=True)  # An earlier run's weights must not pass for this one's.
    source = notebook.read_bytes()
    contents = clean(execute(notebook, folder / notebook.name, size), root).encode()
    if notebook.read_bytes() != source:
        raise ValueError(f"{notebook.name} was edited during its run, so it stays. Publish it again.")
    if len(contents) > MAX_BYTES:
        raise ValueError(f"{notebook.name} takes {len(contents):,} bytes, over {MAX_BYTES:,}. Show less.")
    files = {root / "hflhfs" / "weights" / path.name: path.read_bytes() for path in folder.glob("weights/*")}
    for path in folder.glob("results.*"):
        files[root / "results" / path.name.replace("results", notebook.stem)] = path.read_bytes()
    files[notebook] = contents
    for path, data in files.items():
        with atomic_write(path) as partial:
            partial.write_bytes(data)
    return [*files, *refresh_docs(root)]


def clean(notebook: nbformat.NotebookNode, root: Path) -> str:
    """The text of an executed notebook, less all that belongs to one run or one machine."""
    notebook.metadata = nbformat.from_dict({"kernelspec": _KERNEL, "language_info": {"name": "python"}})
    # Left in, the injected cell would make Run All start a full run.
    notebook.cells = [c for c in notebook.cells if "injected-parameters" not in c.metadata.get("tags", ())]
    for cell in notebook.cells:
        kept = {k: v for k, v in cell.metadata.items() if k in ("tags", "jupyter") and v}
        cell.metadata = nbformat.from_dict(kept)
    for number, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), start=1):
        for output in cell.outputs:
            if output.get("name") == "stderr":
                raise ValueError(f"Code cell {number} wrote to stderr. Fix the cause:\n{output.text}")
        for output in cell.outputs:
            if "text" in output:  # Progress bars, and why this machine used its CPU, are nothing to a reader.
                output.text = re.sub(r"(?m)^hflhfs runs this on the CPU.*\n|.*\r", "", output.text)
        shown = [] if "dataset-picture" in cell.metadata.get("tags", ()) else cell.outputs
        cell.outputs = [o for o in shown if o.get("text") != "" and _WIDGET not in o.get("data", ())]
        cell.execution_count = number
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = number
            for holder in (output, output.get("data", {})):
                holder.update({k: _hide_paths(v, root) for k, v in holder.items() if k.startswith("text")})
    return nbformat.writes(notebook) + "\n"


def _hide_paths(text: str, root: Path) -> str:
    names = {Path.home(): "~", root: ".", Path(sys.prefix): "<python>"}
    names |= {cache_folder(): "<cache>", data_folder(): "<data>"}
    for path in sorted(names, key=lambda path: -len(path.parts)):
        if len(path.parts) > 1:
            text = text.replace(str(path), names[path])
    return text
