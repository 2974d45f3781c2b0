"""The benchmark's precision-recall plot, and tables of scores."""

import html
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML
from matplotlib.axes import Axes

from .._core.checks import check_choice
from .drawing import COLOURS

if TYPE_CHECKING:
    from ..evaluation import BoundaryScores

# Recall and precision at ODS on BSDS500 test, from the curves collected in yun-liu/plot-edge-pr-curves.
PUBLISHED_POINTS = {
    "EGB": (0.6998, 0.5470),
    "HFS": (0.7006, 0.6058),
    "SE": (0.7701, 0.7180),
    "MCG": (0.7439, 0.7446),
    "HFL": (0.7773, 0.7561),
    "HED": (0.7728, 0.8034),
}
_REPORTED_F = {"MCG": 0.747}  # The published record. The collected curve peaks a little lower.
_HUMAN = (0.724, 0.901)


def precision_recall_plot(
    curves: Mapping[str, "BoundaryScores"],
    published: Iterable[str] = (),
    human: "bool | BoundaryScores" = False,
    title: str = "",
    axes: Axes | None = None,
) -> None:
    """Each curve with its ODS point, over lines of equal F.

    `published` names entries of PUBLISHED_POINTS. `human` is True for the published human score, or a
    measured one. Published points hold for BSDS500 test alone, and the legend says so.
    """
    for name in (published := list(published)):
        check_choice("A published name", name, PUBLISHED_POINTS)
    axes = axes or plt.subplots(figsize=(7.2, 4.2))[1]
    for f in np.arange(1, 10) / 10:
        recall = np.linspace(f / (2 - f), 1, 100)
        axes.plot(recall, f * recall / (2 * recall - f), color="0.88", linewidth=0.7, zorder=0)
        axes.text(0.99, f / (2 - f), f"F={f:.1f}", color="0.5", fontsize=7, ha="right", va="bottom")
    for number, (name, scores) in enumerate(curves.items()):
        colour = list(COLOURS.values())[number % len(COLOURS)]
        drawn = scores.recalls > 0  # With nothing predicted, precision has no value.
        label = f"{scores.ods:.3f} {name}"
        axes.plot(scores.recalls[drawn], scores.precisions[drawn], color=colour, label=label)
        axes.plot(scores.recall, scores.precision, "o", color=colour, markersize=4)
    points = {f"{name} (published, BSDS500 test)": PUBLISHED_POINTS[name] for name in published}
    if human is True:
        points["Human (published, BSDS500 test)"] = _HUMAN
    elif human:
        points["Annotators"] = (human.recall, human.precision)
    for (name, (r, p)), marker in zip(points.items(), "s^Dv<>P"):
        marker = "*" if name.startswith(("Human", "Annotators")) else marker
        f = _REPORTED_F.get(name.split()[0], 2 * r * p / (r + p))
        axes.plot(r, p, marker, color="0.15", fillstyle="none", label=f"{f:.3f} {name}")
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Recall", ylabel="Precision", title=title, aspect="equal")
    axes.legend(title="F at ODS", alignment="left", loc="upper left", bbox_to_anchor=(1.02, 1), fontsize=8)


def table(rows: Mapping[str, Any], caption: str = "", digits: int = 3) -> HTML:
    """A table with a row for each name. A row is a dict of columns, or scores, whose numbers are shown."""
    import pandas as pd

    columns = [
        {k: v for k, v in vars(row).items() if np.isscalar(v)} if is_dataclass(row) else row
        for row in rows.values()
    ]
    frame = pd.DataFrame(columns, index=list(rows), dtype=object).fillna("")
    cells = frame.map(lambda v: f"{v:.{digits}f}" if isinstance(v, float | np.floating) else str(v))
    return HTML(f"<p><em>{html.escape(caption)}</em></p>" * bool(caption) + cells.to_html(border=0))
