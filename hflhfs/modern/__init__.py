"""The `best` and `fast` models, stage by stage. Each name loads on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "agglomeration": ["watershed"],
        "features": ["frozen_features", "on_grid"],
        "hierarchy": ["Hierarchy", "MergeRule", "build_hierarchy"],
        "lines": ["thin_lines", "varied"],
        "models": ["MODELS", "Best", "DenseModel", "Fast"],
        "training": ["best_view", "fast_view", "human_targets", "train_best", "train_fast"],
    },
)
