"""The benchmarks' measures: of boundaries and regions (BSDS500), classes (VOC, SBD), boxes and saliency."""

from .._core.thinning import label_boundaries, thin
from . import folders
from .bootstrap import interval, redrawn, verdict
from .boundaries import agreement, consensus, count_label_matches, count_matches, thresholds
from .boundaries import BoundaryScores, f_measure, human_scores, score_boundaries, summarise_boundaries
from .boxes import BOX_COUNTS, best_overlaps, box_iou, box_recall, mabo, summarise_boxes
from .masks import count_overlap, count_saliency, per_image_iou, per_pixel_iou, summarise_saliency
from .matching import TOLERANCE, match, pair_pixels
from .regions import RegionCounts, RegionScores, compare_regions, overlaps, summarise_regions, ucm_regions
from .semantic import count_class_matches, fill_void, summarise_classes
