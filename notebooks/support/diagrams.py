"""A method as boxes and arrows. `Lesson.diagram` runs it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from graphlib import TopologicalSorter

from matplotlib.figure import Figure

from hflhfs.display import COLOURS, show_figure


def diagram(arrows: Sequence[tuple[str, str, str]], marked: Collection[str] = ()) -> None:
    """Draw (from, to, label) arrows from left to right, with the `marked` boxes filled.

    Break long names and labels with newlines. Six columns of boxes fit well.
    """
    sources: dict[str, list[str]] = {name: [] for arrow in arrows for name in arrow[:2]}
    for start, end, _ in arrows:
        sources[end].append(start)
    column: dict[str, int] = {}
    for name in TopologicalSorter(sources).static_order():
        column[name] = max((column[each] + 1 for each in sources[name]), default=0)
    for name in (name for name in sources if not sources[name]):  # An input sits just before its first use.
        column[name] = min(column[end] for start, end, _ in arrows if start == name) - 1
    stacks = defaultdict(list)
    for name in sources:
        stacks[column[name]].append(name)
    place = {name: (x, -names.index(name)) for x, names in stacks.items() for name in names}
    depth, skips = max(map(len, stacks.values())), any(column[b] - column[a] > 1 for a, b, _ in arrows)
    figure = Figure((min(2.1 * len(stacks), 12.5), 1.05 * (depth + 0.7 * skips)), dpi=100)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(-0.4, len(stacks) - 0.6), ylim=(0.5 - depth, 0.5 + 0.7 * skips))
    axes.set_axis_off()
    boxes = {}
    for name, (x, y) in place.items():
        fill, ink = (COLOURS["blue"], "white") if name in marked else ("0.95", "black")
        frame = {"boxstyle": "round,pad=0.5", "facecolor": fill, "edgecolor": "0.4"}
        boxes[name] = axes.text(x, y, name, ha="center", va="center", color=ink, size=10, bbox=frame)
    for start, end, label in arrows:
        (x0, y0), (x1, y1) = place[start], place[end]
        over = x1 - x0 > 1 and y0 == y1 == 0  # It arches over the boxes between.
        bend = -0.75 * over / (x1 - x0)
        style = {"arrowstyle": "-|>", "color": "0.3", "connectionstyle": f"arc3,rad={bend}"}
        ends = {"patchA": boxes[start].get_bbox_patch(), "patchB": boxes[end].get_bbox_patch()}
        axes.annotate("", (x1, y1), (x0, y0), arrowprops=style | ends)
        paper = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        height = (y0 + y1) / 2 + (0.8 if over else 0.07)
        axes.text((x0 + x1) / 2, height, label, ha="center", va="bottom", size=8.5, bbox=paper)
    steps = "; ".join(f"{start} to {end}" for start, end, _ in arrows).replace("\n", " ")
    show_figure(figure, alt=f"A diagram: {steps}")
