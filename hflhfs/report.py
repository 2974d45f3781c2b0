"""What `hflhfs evaluate` prints and saves: the scores, their protocol, a plot and each image's results."""

import csv
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import evaluation
from .files import atomic_write


@dataclass(frozen=True)
class Report:
    scores: dict[str, float]
    protocol: str
    images: dict[str, dict[str, float]]
    curve: evaluation.BoundaryScores | evaluation.RegionScores

    def save(self, folder: Path) -> None:
        """Write scores.json, images.csv and plot.svg. None of these can be an input of `evaluate`."""
        with atomic_write(folder / "scores.json") as partial:
            partial.write_text(json.dumps({**self.scores, "protocol": self.protocol}, indent=1) + "\n")
        # Excel reads a file as UTF-8 only if it starts with the byte order mark.
        with (
            atomic_write(folder / "images.csv") as partial,
            partial.open("w", -1, "utf-8-sig", "replace", "") as file,
        ):
            rows = [
                [_as_text(name), *(f"{v:.6f}" for v in row.values())] for name, row in self.images.items()
            ]
            csv.writer(file).writerows([["image", *next(iter(self.images.values()))], *rows])
        with atomic_write(folder / "plot.svg") as partial:
            self._plot().savefig(partial)

    def _plot(self) -> Any:
        from matplotlib.figure import Figure

        from .display import precision_recall_plot

        figure = Figure((8, 4.5), layout="constrained")
        figure.suptitle(self.protocol, fontsize=9)
        if isinstance(self.curve, evaluation.BoundaryScores):
            precision_recall_plot({"predictions": self.curve}, axes=figure.add_subplot())
        else:
            measures = {"Covering": self.curve.coverings, "PRI": self.curve.pris, "VI": self.curve.vis}
            for axes, (name, values) in zip(figure.subplots(1, 3), measures.items()):
                axes.plot(range(1, len(values) + 1), values, ".-")
                axes.set(xlabel="Scale, by number", title=name)
                axes.locator_params("x", integer=True, min_n_ticks=1)
        return figure


def report_boundaries(counts: Mapping[str, Any], rule: str) -> Report:
    """From each image's `count_matches`. An image's row is at its own best threshold."""
    curve = evaluation.summarise_boundaries(list(counts.values()))
    each = {name: evaluation.summarise_boundaries([image]) for name, image in counts.items()}
    return Report(
        {"ods": curve.ods, "ois": curve.ois, "ap": curve.ap},
        f"{len(counts)} images, {len(curve.thresholds)} thresholds, "
        f"tolerance {evaluation.TOLERANCE}, truth: {rule}",
        {
            n: {"f": s.ods, "threshold": s.threshold, "recall": s.recall, "precision": s.precision}
            for n, s in each.items()
        },
        curve,
    )


def report_regions(counts: Mapping[str, evaluation.RegionCounts]) -> Report:
    """From each image's `compare_regions`. An image's row has each measure at its own best scale."""
    curve = evaluation.summarise_regions(list(counts.values()))
    return Report(
        {name: value for name, value in vars(curve).items() if isinstance(value, float)},
        f"{len(counts)} images, {len(curve.pris)} scale{'s' * (len(curve.pris) > 1)}",
        {n: {"covering": c.covering.max(), "pri": c.pri.max(), "vi": c.vi.min()} for n, c in counts.items()},
        curve,
    )


def _as_text(name: str) -> str:
    """A spreadsheet would run a name that looks like a formula."""
    return "'" + name if name.lstrip().startswith(("=", "+", "-", "@")) else name
