from . import training as training
from .features import CHEAP_FEATURES as CHEAP_FEATURES, FEATURES as FEATURES, pair_features as pair_features
from .merging import Graph as Graph, Merger as Merger, contract as contract, egb as egb
from .segmentation import Superpixels as Superpixels, gradient_image as gradient_image, lab_image as lab_image
from .segmentation import superpixels as superpixels
