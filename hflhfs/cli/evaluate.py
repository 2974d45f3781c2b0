"""`hflhfs evaluate`: a folder's scores with their protocol, and on request a plot and each image's row."""

import csv
import json
import re
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hflhfs

from .._core.files import atomic_write

_EXCEL = "utf-8-sig"  # It reads a file as UTF-8 only if that starts with the byte order mark.
# What only our own earlier reports hold.
_MARKS = {
    "scores.json": b'"protocol": "',
    "images.csv": b"image,f,threshold,|image,covering,pri",
    "plot.svg": b"hflhfs evaluate",
}


def register(command: Callable) -> None:
    add = command(evaluate)
    add("kind", choices=("boundaries", "regions"))
    add("predictions", type=Path, metavar="PREDICTIONS", help="PNG maps, or .mat files with ucm2 or segs")
    add("truth_folder", type=Path, metavar="TRUTH", help="PNG maps, or .mat files with groundTruth")
    add("--json", action="store_true", help="print the scores as JSON")
    add("--thresholds", type=int, default=99, metavar="N", help="levels at which maps are cut (99)")
    add("--truth", choices=("any", "consensus"), default="any", help="whose boundaries count (any)")
    add("-o", "--output", type=Path, metavar="DIR", help="also save a plot and each image's results here")


def evaluate(arguments: Namespace) -> None:
    """score a folder of predictions by the BSDS500 protocol"""
    for name, mark in _MARKS.items() if arguments.output else ():
        if (path := arguments.output / name).exists() and not re.search(mark, path.read_bytes()):
            raise ValueError(f"{path} is not a report of hflhfs, so it stays. Choose another -o.")
    given = arguments.predictions, arguments.truth_folder, arguments.thresholds, arguments.truth
    curve, scores, protocol, rows = (_boundaries if arguments.kind == "boundaries" else _regions)(*given)
    protocol = f"{len(rows)} images, {protocol}"
    print(protocol, file=sys.stderr if arguments.json else sys.stdout)
    print(json.dumps(scores) if arguments.json else "\n".join(f"{k:<14}{v:.4f}" for k, v in scores.items()))
    if folder := arguments.output:
        with atomic_write(folder / "scores.json") as partial:
            partial.write_text(json.dumps({**scores, "protocol": protocol}, indent=1) + "\n")
        table = [[_as_text(name), *(f"{v:.6f}" for v in row.values())] for name, row in rows.items()]
        with atomic_write(folder / "images.csv") as path, path.open("w", -1, _EXCEL, "replace", "") as file:
            csv.writer(file).writerows([["image", *next(iter(rows.values()))], *table])
        with atomic_write(folder / "plot.svg") as partial:
            _plot(curve, protocol).savefig(partial, metadata={"Creator": "hflhfs evaluate"})


def _boundaries(predictions: Path, truth: Path, thresholds: int, rule: str) -> tuple:
    """An image's row is at its own best threshold."""
    counts = hflhfs.evaluation.folders.count_boundaries(predictions, truth, thresholds, rule)
    curve, rows = hflhfs.evaluation.summarise_boundaries(list(counts.values())), {}
    for name, image in counts.items():
        s = hflhfs.evaluation.summarise_boundaries([image])
        rows[name] = {"f": s.ods, "threshold": s.threshold, "recall": s.recall, "precision": s.precision}
    protocol = f"{len(curve.thresholds)} thresholds, tolerance {hflhfs.evaluation.TOLERANCE}, truth: {rule}"
    return curve, {"ods": curve.ods, "ois": curve.ois, "ap": curve.ap}, protocol, rows


def _regions(predictions: Path, truth: Path, thresholds: int, rule: str) -> tuple:
    """An image's row has each measure at its own best scale."""
    if rule != "any":
        raise ValueError("--truth consensus applies to boundaries only.")
    counts = hflhfs.evaluation.folders.count_regions(predictions, truth, thresholds)
    curve = hflhfs.evaluation.summarise_regions(list(counts.values()))
    scores = {name: value for name, value in vars(curve).items() if isinstance(value, float)}
    rows = {k: {"covering": max(c.covering), "pri": max(c.pri), "vi": min(c.vi)} for k, c in counts.items()}
    return curve, scores, f"{len(curve.pris)} scale{'s' * (len(curve.pris) > 1)}", rows


def _plot(curve: Any, title: str) -> Any:
    from matplotlib.figure import Figure

    figure = Figure((8, 4.5), layout="constrained")
    figure.suptitle(title, fontsize=9)
    if isinstance(curve, hflhfs.evaluation.BoundaryScores):
        hflhfs.display.precision_recall_plot({"predictions": curve}, axes=figure.add_subplot())
        return figure
    measures = {"Covering": curve.coverings, "PRI": curve.pris, "VI": curve.vis}
    for axes, (name, values) in zip(figure.subplots(1, 3), measures.items()):
        axes.plot(range(1, len(values) + 1), values, ".-")
        axes.set(xlabel="Scale, by number", title=name)
        axes.locator_params("x", integer=True, min_n_ticks=1)
    return figure


def _as_text(name: str) -> str:
    """A spreadsheet would run a name that looks like a formula."""
    return "'" + name if name.lstrip().startswith(("=", "+", "-", "@")) else name
