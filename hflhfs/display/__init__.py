"""Pictures, charts and widgets. Each loads on first use, so drawing needs neither matplotlib nor Jupyter."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "charts": ["PUBLISHED_POINTS", "precision_recall_plot", "table"],
        "chooser": ["choose_photo"],
        "drawing": [
            "draw_boundaries",
            "draw_boxes",
            "draw_class_lines",
            "draw_classes",
            "draw_heat",
            "draw_points",
            "draw_regions",
        ],
        "figures": ["show", "show_figure"],
        "style": ["COLOURS", "use_style"],
        "widgets": ["check", "explore", "explore_box", "explore_point"],
    },
)
