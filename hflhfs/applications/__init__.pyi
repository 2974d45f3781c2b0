from .inputs import Egb as Egb, regions as regions
from .proposals import EdgeBoxSettings as EdgeBoxSettings, edge_boxes as edge_boxes, proposals as proposals
from .proposals.bing import Bing as Bing, gradient_grids as gradient_grids, normed_gradient as normed_gradient
from .proposals.bing import window_scores as window_scores
from .proposals.bing_training import train_bing as train_bing
from .proposals.mtse import refine_boxes as refine_boxes, segment_boxes as segment_boxes, snap_box as snap_box
from .saliency import SaliencyForest as SaliencyForest, saliency as saliency
from .saliency import saliency_examples as saliency_examples, train_saliency as train_saliency
from .saliency.features import FEATURE_GROUPS as FEATURE_GROUPS, region_features as region_features
from .semantic import CRF_SETTINGS as CRF_SETTINGS, semantic_boundaries as semantic_boundaries
from .semantic import semantic_segmentation as semantic_segmentation
from .semantic.classes import ClassHead as ClassHead, class_probabilities as class_probabilities
from .semantic.classes import patch_features as patch_features, patch_shares as patch_shares
from .semantic.classes import train_class_head as train_class_head
from .semantic.crf import CrfSettings as CrfSettings, dense_crf as dense_crf
from .semantic.lattice import gaussian_filter as gaussian_filter
from .semantic.rules import label_lines as label_lines, window_maximum as window_maximum
from .semantic.rules import window_mode as window_mode
from .spectral import affinity as affinity, eigenvectors as eigenvectors, line_of_sight as line_of_sight
from .spectral.eigensolver import smallest_eigenpairs as smallest_eigenpairs
