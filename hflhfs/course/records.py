"""The figures that the published notebooks recorded, and the docs' tables of them."""

import json
import lzma
import re
from pathlib import Path
from typing import Any

import numpy as np

from .._core.files import HOME, atomic_write
from ..evaluation import BOX_COUNTS, RegionCounts
from .scoring import Scores

_TABLE = re.compile(r"(?s)(<!-- recorded (\d+) ([\w ]+), (\d) digits -->\n).*?(<!-- end -->)")


def recorded(notebook: str, name: str) -> dict[str, Any]:
    """What a notebook, such as "04", stored with `run.record`: its value, data, count and hardware."""
    return _entry(f"{notebook}*.json", name)


def recorded_scores(notebook: str, name: str) -> dict[str, Scores]:
    """The `Scores` that a notebook recorded, with each image's counts. They need no data set."""
    rows = _entry(f"{notebook}*.json.xz", name).items()
    return {row: Scores(task, [_restored(task, each) for each in counts]) for row, (task, counts) in rows}


def _entry(pattern: str, name: str) -> Any:
    for path in (HOME / "results").glob(pattern):
        data = path.read_bytes()
        if name in (entries := json.loads(lzma.decompress(data) if path.suffix == ".xz" else data)):
            return entries[name]
    raise OSError(f"results/{pattern} holds no {name!r}. Run: hflhfs publish {pattern.split('*')[0]}")


def _restored(task: str, counts: Any) -> Any:
    if task == "regions":
        return RegionCounts(*map(np.array, counts[0].values())), np.array(counts[1])  # type: ignore[arg-type]
    if task == "class boundaries":
        return {int(number): np.array(each) for number, each in counts.items()}
    if task == "boxes":
        return np.reshape(counts, (-1, 1 + len(BOX_COUNTS)))
    return counts if task == "means" else np.array(counts)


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
