"""HFL (Bertasius, Shi and Torresani 2015), stage by stage, on torch tensors."""

from .._core.lines import edge_normals, suppress
from .._core.working import as_tensor
from .backbone import Backbone, interpolator, layer_widths, load_backbone
from .head import Head, judge, tidy
from .structured_edges.channels import feature_channels
from .structured_edges.forest import CANDIDATE_THRESHOLD, Forest, candidates, soft_edges, structured_edges
from .structured_edges.forest import train_forest
from .training import LABEL_TOLERANCE, Points, draw_balanced, label_points, point_features
from .training import UPSAMPLING, Training, fit_head, mine, train
