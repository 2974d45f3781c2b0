"""The figures that the published notebooks recorded, and the docs' tables of them."""

import json
import re
from pathlib import Path
from typing import Any

from .._core.files import HOME, atomic_write

_TABLE = re.compile(r"(?s)(<!-- recorded (\d+) ([\w ]+), (\d) digits -->\n).*?(<!-- end -->)")


def recorded(notebook: str, name: str) -> dict[str, Any]:
    """What a notebook, such as "04", stored with `run.record`: its value, data, count and hardware."""
    for path in (HOME / "results").glob(f"{notebook}*.json"):
        return json.loads(path.read_text(encoding="utf-8"))[name]
    raise OSError(f"Notebook {notebook} has no results. Run: hflhfs publish {notebook}")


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
