"""Turn a full run into what is committed: the notebook's outputs, weights, figures and the docs' tables.

`hflhfs publish` runs this file. It is of use only in a checkout, so it is not installed with the package.
"""

import re
import shutil
import sys
from pathlib import Path
from typing import Any

import nbformat

from hflhfs._core.files import atomic_write, cache_folder, data_folder
from hflhfs.course import Run, execute, recorded

MAX_BYTES = 1_500_000
_WIDGET = "application/vnd.jupyter.widget-view+json"
_TABLE = re.compile(r"(?s)(<!-- recorded (\d+) ([\w ]+), (\d) digits -->\n).*?(<!-- end -->)")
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


def with_tables(page: str) -> str:
    """Markdown with each `<!-- recorded 04 test, 3 digits -->` ... `<!-- end -->` filled from the results."""
    return _TABLE.sub(lambda m: m[1] + _table(m[2], m[3], int(m[4])) + m[5], page)


def refresh_docs(root: Path) -> list[Path]:
    """Bring the tables in a checkout's README and docs up to date. Returns the files that changed."""
    changed = []
    for path in (root / "README.md", *root.glob("docs/*.md")):
        if path.exists() and (fresh := with_tables(page := path.read_text(encoding="utf-8"))) != page:
            with atomic_write(path) as partial:
                partial.write_text(fresh, encoding="utf-8")
            changed.append(path)
    return changed


def _table(notebook: str, name: str, digits: int) -> str:
    record = recorded(notebook, name)
    rows = record["value"]
    columns = list(dict.fromkeys(column for row in rows.values() for column in row if column != "ms"))
    caption = f"{record['data']}, {record['count']} images" if record["data"] else ""

    def cell(value: Any) -> str:
        return f"{value:.{digits}f}" if isinstance(value, float) else "never" if value is None else str(value)

    lines = [[caption, *columns], ["---"] * (len(columns) + 1)]
    lines += [[title, *(cell(row.get(column, "")) for column in columns)] for title, row in rows.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
