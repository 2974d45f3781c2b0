"""The course's look."""

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = {
    "blue": "#0072B2",
    "vermilion": "#D55E00",
    "green": "#009E73",
    "orange": "#E69F00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "black": "#000000",
    "yellow": "#F0E442",
}


def use_style() -> None:
    """Make matplotlib's charts small, plain and colour-blind safe. Call it once, at the top of a notebook."""
    import matplotlib.pyplot as plt

    plt.switch_backend(plt.get_backend())  # Jupyter's backend sets its own defaults as it loads.
    plt.rc("axes", prop_cycle=plt.cycler(color=list(COLOURS.values())), titlesize=10)
    plt.rc("axes.spines", top=False, right=False)
    plt.rc("figure", figsize=(5.5, 3.4), dpi=90)
    plt.rc("figure.constrained_layout", use=True)
    plt.rc("font", size=9)
    plt.rc("image", cmap="cividis")
    plt.rc("legend", frameon=False)
