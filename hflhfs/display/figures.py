"""The course's look, and pictures side by side as JPEG: a fifth of the size of matplotlib's PNG."""

import io
import math
from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import Image, display
from matplotlib.figure import Figure

from .drawing import COLOURS, as_picture


def use_style() -> None:
    """Make matplotlib's charts small, plain and colour-blind safe. Call it once, at the top of a notebook."""
    plt.switch_backend(plt.get_backend())  # Jupyter's backend sets its own defaults as it loads.
    plt.rc("axes", prop_cycle=plt.cycler(color=list(COLOURS.values())), titlesize=10)
    plt.rc("axes.spines", top=False, right=False)
    plt.rc("figure", figsize=(5.5, 3.4), dpi=90)
    plt.rc("figure.constrained_layout", use=True)
    plt.rc("font", size=9)
    plt.rc("image", cmap="cividis")
    plt.rc("legend", frameon=False)


def show(panels: Mapping[str, np.ndarray], columns: int | None = None, cmap: str | None = None) -> None:
    """Show titled panels in rows of `columns`.

    A panel is an image, or an (H, W) boundary map in [0, 1]. With `cmap`, (H, W) panels are heat maps
    instead, each stretched over its own range.
    """
    if not panels:
        raise ValueError('Nothing to show. Pass panels such as {"photo": image}.')
    columns = columns or (len(panels) if len(panels) <= 4 else 3)
    rows, width = math.ceil(len(panels) / columns), min(4.8, 10 / columns)
    height = width * min(1.5, max(panel.shape[0] / panel.shape[1] for panel in panels.values()))
    figure = Figure((columns * width, rows * (height + 0.3)), dpi=100, layout="constrained")
    for place, (title, panel) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, columns, place, xticks=[], yticks=[])
        axes.imshow(panel if cmap and panel.ndim == 2 else as_picture(panel), cmap=cmap)
        axes.set_title(title, fontsize=10, parse_math=False)
        axes.spines[:].set(visible=True, color="0.8")
    show_figure(figure, alt=", ".join(panels))


def show_figure(figure: Figure, alt: str | None = None) -> None:
    """Show as JPEG a matplotlib figure that holds photos, and close it."""
    encoded = io.BytesIO()
    figure.savefig(encoded, format="jpeg", bbox_inches="tight", pil_kwargs={"quality": 82, "optimize": True})
    plt.close(figure)
    display(Image(encoded.getvalue(), format="jpeg", alt=alt))
