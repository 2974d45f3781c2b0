"""HFL (Bertasius, Shi and Torresani 2015), stage by stage, on torch tensors."""

from .backbone import Backbone, interpolator, layer_widths, load_backbone
from .channels import feature_channels
from .edges import CANDIDATE_THRESHOLD, Forest, candidates, soft_edges, structured_edges
from .forest_training import train_forest
from .head import Head, judge
from .suppression import edge_normals, suppress
from .tensors import as_tensor, enlarge
from .training import (
    LABEL_TOLERANCE,
    UPSAMPLING,
    Points,
    Training,
    draw_balanced,
    fit_head,
    label_points,
    mine,
    point_features,
    train,
)

__all__ = [
    "CANDIDATE_THRESHOLD",
    "LABEL_TOLERANCE",
    "UPSAMPLING",
    "Backbone",
    "Forest",
    "Head",
    "Points",
    "Training",
    "as_tensor",
    "candidates",
    "draw_balanced",
    "edge_normals",
    "enlarge",
    "feature_channels",
    "fit_head",
    "interpolator",
    "judge",
    "label_points",
    "layer_widths",
    "load_backbone",
    "mine",
    "point_features",
    "soft_edges",
    "structured_edges",
    "suppress",
    "train",
    "train_forest",
]
