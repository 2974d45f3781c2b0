"""The `best` and `fast` models, stage by stage."""

from .agglomeration import watershed
from .best import Best, best_view, frozen_features, train_best
from .dense import DenseModel, human_targets, on_grid
from .fast import Fast, fast_view, hint_features, main_components, train_fast
from .hierarchy import Hierarchy, MergeRule, build_hierarchy
from .lines import thin_lines

RULES = {model.kind: model.rule for model in (Best, Fast)}
RADII = {model.kind: model.radius for model in (Best, Fast)}
