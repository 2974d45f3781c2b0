"""HFS (Cheng et al. 2016), stage by stage. Its training is in `hflhfs.hfs.training`."""

from .features import CHEAP_FEATURES, FEATURES, pair_features
from .graph import Graph, contract
from .merging import Merger, egb
from .segmentation import Superpixels, gradient_image, lab_image, superpixels

__all__ = [
    "CHEAP_FEATURES",
    "FEATURES",
    "Graph",
    "Merger",
    "Superpixels",
    "contract",
    "egb",
    "gradient_image",
    "lab_image",
    "pair_features",
    "superpixels",
]
