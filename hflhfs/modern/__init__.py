"""The `best` and `fast` models, stage by stage. Each name loads on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "agglomeration": ["watershed"],
        "distillation": ["fast_view", "hint_features", "main_components", "train_fast"],
        "features": ["frozen_features", "on_grid"],
        "hierarchy": ["RULES", "Hierarchy", "MergeRule", "build_hierarchy"],
        "lines": ["RADII", "thin_lines"],
        "models": ["MODELS", "Best", "DenseModel", "Fast"],
        "training": ["best_view", "human_targets", "train_best"],
    },
)
