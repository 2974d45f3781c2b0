"""`hflhfs evaluate`: folders' scores and differences, and on request a plot and the numbers behind it."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import hflhfs

from .._core.files import atomic_write

_EXCEL = "utf-8-sig"  # It reads a file as UTF-8 only if that starts with the byte order mark.
# What only our own earlier reports hold.
_MARKS = {
    "scores.json": b'"protocol": "',
    "images.csv": b"image,f,threshold,|image,covering,pri",
    "curve.csv": b"^\xef\xbb\xbfthreshold,recall,precision,f,folder\r",
    "plot.svg": b"hflhfs evaluate",
}
_VERDICTS = {"held": "better", "reversed": "worse", "not shown": "unclear"}


def register(command: Callable) -> None:
    add = command(evaluate)
    add("kind", choices=("boundaries", "regions"))
    add("folders", type=Path, nargs="+", metavar="PREDICTIONS", help="PNG maps, or .mat with ucm2 or segs")
    add("truth_folder", type=Path, metavar="TRUTH", help="PNG maps, or .mat files with groundTruth")
    add("--json", action="store_true", help="print the scores as JSON")
    add("--nms", action="store_true", help="thin thick maps first, by non-maximum suppression")
    add("--tolerance", type=float, metavar="T", help="a match's reach, as a share of the diagonal (0.0075)")
    add("--thresholds", type=int, default=99, metavar="N", help="levels at which maps are cut (99)")
    add("--truth", choices=("any", "consensus"), default="any", help="whose boundaries count (any)")
    add("-o", "--output", type=Path, metavar="DIR", help="also save a plot, and CSVs of curves and images")


def evaluate(arguments: Namespace) -> None:
    """score folders of predictions by the BSDS500 protocol, and compare each with the first"""
    for name, mark in _MARKS.items() if arguments.output else ():
        if (path := arguments.output / name).exists() and not re.search(mark, path.read_bytes()):
            raise ValueError(f"{path} is not a report of hflhfs, so it stays. Choose another -o.")
    folders, job = _named(arguments.folders), _boundaries if arguments.kind == "boundaries" else _regions
    counts, curves, protocols, rows, points = zip(*(job(path, arguments) for path in folders.values()))
    protocol = f"{len(counts[0])} images, {'; '.join(dict.fromkeys(protocols))}"
    scores: dict = _figures(curves[0])
    text = "\n".join(f"{k:<14}{v:.4f}" for k, v in scores.items())
    if len(folders) > 1:
        scores, text = _compared(list(folders), counts, arguments.kind)
    print(protocol, file=sys.stderr if arguments.json else sys.stdout)
    print(json.dumps(scores) if arguments.json else text)
    if output := arguments.output:
        with atomic_write(output / "scores.json") as partial:
            partial.write_text(json.dumps({**scores, "protocol": protocol}, indent=1) + "\n")
        images = ([{"image": name} | row for name, row in own.items()] for own in rows)
        _write_csv(output / "images.csv", dict(zip(folders, images)))
        if arguments.kind == "boundaries":
            _write_csv(output / "curve.csv", dict(zip(folders, points)))
        figure = _plot(dict(zip(folders, curves)), protocol)
        with atomic_write(output / "plot.svg") as partial:
            figure.savefig(partial, bbox_inches="tight", metadata={"Creator": "hflhfs evaluate"})


def _named(folders: list[Path]) -> dict[str, Path]:
    """Each folder once, by as many of its path's last parts as tell them all apart."""
    paths, depth = {folder.absolute().parts: folder for folder in folders}, 1
    while len({parts[-depth:] for parts in paths}) < len(paths):
        depth += 1
    return {Path(*parts[-depth:]).as_posix(): folder for parts, folder in paths.items()}


def _boundaries(folder: Path, given: Namespace) -> tuple:
    """An image's row is at its own best threshold."""
    tolerance = hflhfs.evaluation.TOLERANCE if given.tolerance is None else given.tolerance
    options = given.thresholds, given.truth, tolerance, given.nms
    counts = hflhfs.evaluation.folders.count_boundaries(folder, given.truth_folder, *options)
    curve, rows = hflhfs.evaluation.summarise_boundaries(list(counts.values())), {}
    if len(set(curve.recalls) - {0}) < 2:
        cause = "its curve is one point, as with binary maps, label maps or a single threshold"
        print(f"AP means nothing for {folder}: {cause}. Read ODS instead.", file=sys.stderr)
    for name, image in counts.items():
        s = hflhfs.evaluation.summarise_boundaries([image])
        rows[name] = {"f": s.ods, "threshold": s.threshold, "recall": s.recall, "precision": s.precision}
    points = {"threshold": curve.thresholds, "recall": curve.recalls, "precision": curve.precisions}
    points["f"] = hflhfs.evaluation.f_measure(curve.recalls, curve.precisions)
    protocol = f"{len(curve.thresholds)} thresholds, tolerance {tolerance}, truth: {given.truth}"
    return counts, curve, protocol + ", with --nms" * given.nms, rows, points


def _regions(folder: Path, given: Namespace) -> tuple:
    """An image's row has each measure at its own best scale."""
    if given.truth != "any" or given.nms or given.tolerance is not None:
        raise ValueError("--nms, --tolerance and --truth consensus apply to boundaries only.")
    counts = hflhfs.evaluation.folders.count_regions(folder, given.truth_folder, given.thresholds)
    curve = hflhfs.evaluation.summarise_regions(list(counts.values()))
    rows = {k: {"covering": max(c.covering), "pri": max(c.pri), "vi": min(c.vi)} for k, c in counts.items()}
    return counts, curve, f"{len(curve.pris)} scale{'s' * (len(curve.pris) > 1)}", rows, None


def _figures(curve: Any) -> dict[str, float]:
    return {name: value for name, value in vars(curve).items() if name.endswith(("ods", "ois", "ap", "best"))}


def _compared(names: list[str], counts: Sequence[dict], kind: str) -> tuple[dict, str]:
    """The scores and their table. Images pair up, as each folder's counts are one for each truth in turn."""
    bootstrap, summarise = hflhfs.evaluation.bootstrap, getattr(hflhfs.evaluation, f"summarise_{kind}")
    draws = [bootstrap.redrawn(lambda drawn: _figures(summarise(drawn)), [*own.values()]) for own in counts]
    scores: dict[str, dict[str, Any]] = {name: dict(own[0]) for name, own in zip(names, draws)}
    width = max(map(len, ["folder", *names]))
    lines = [f"{'figure':<14}{'folder':<{width}}  score   difference from {names[0]} [paired 95% interval]"]
    for figure, (name, own) in product(draws[0][0], zip(names, draws)):
        lines.append(f"{figure:<14}{name:<{width}}  {own[0][figure]:.4f}")
        if name != names[0]:
            change = bootstrap.interval(np.array([b[figure] - a[figure] for a, b in zip(draws[0], own)]))
            verdict = _VERDICTS[bootstrap.verdict(change, not figure.startswith("vi"))]
            scores[name][f"{figure}_change"] = dict(
                {k.lower(): v for k, v in change.items()}, verdict=verdict
            )
            lines[-1] += "  {Difference:+.4f} [{Low:+.4f}, {High:+.4f}]  ".format(**change) + verdict
    return {"folders": scores}, "\n".join(lines)


def _plot(curves: dict[str, Any], title: str) -> Any:
    from matplotlib.figure import Figure

    figure = Figure((8, 4.5), layout="constrained")
    figure.suptitle(title.replace("; ", ";\n"), fontsize=9)
    curves = {name.replace("$", r"\$"): curve for name, curve in curves.items()}  # or it is read as TeX
    if all(isinstance(curve, hflhfs.evaluation.BoundaryScores) for curve in curves.values()):
        hflhfs.display.precision_recall_plot(curves, axes=figure.add_subplot())
        return figure
    for axes, name in zip(figure.subplots(1, 3), ("Covering", "PRI", "VI")):
        for values in (getattr(curve, f"{name.lower()}s") for curve in curves.values()):
            axes.plot(range(1, len(values) + 1), values, ".-")
        axes.set(xlabel="Scale, by number", title=name)
        axes.locator_params("x", integer=True, min_n_ticks=1)
    figure.legend(axes.lines, curves, loc="outside lower center", ncols=3)
    return figure


def _write_csv(path: Path, tables: dict[str, Any]) -> None:
    """The folders' tables as one. A lone folder's images need no column to name it."""
    import pandas as pd

    frame = pd.concat(pd.DataFrame(table).assign(folder=name) for name, table in tables.items())
    frame = frame.drop(columns="folder") if len(tables) == 1 and "image" in frame else frame
    frame = frame.replace(r"^(\s*[-=+@])", r"'\1", regex=True)  # A spreadsheet would run it as a formula.
    with atomic_write(path) as partial, partial.open("w", -1, _EXCEL, "replace", "") as file:
        frame.to_csv(file, index=False, float_format="%.6f", lineterminator="\r\n")
