"""The benchmarks' measures: of boundaries and regions (BSDS500), classes (VOC, SBD), boxes and saliency."""

from .bootstrap import bootstrap_difference, verdict
from .boundaries import (
    BoundaryScores,
    agreement,
    consensus,
    count_label_matches,
    count_matches,
    f_measure,
    human_scores,
    label_boundaries,
    score_boundaries,
    summarise_boundaries,
    thresholds,
)
from .boxes import BOX_COUNTS, best_overlaps, box_iou, box_recall, mabo, summarise_boxes
from .masks import count_overlap, count_saliency, per_image_iou, per_pixel_iou, summarise_saliency
from .matching import TOLERANCE, match, pair_pixels
from .regions import RegionCounts, RegionScores, compare_regions, overlaps, summarise_regions, ucm_regions
from .semantic import count_class_matches, fill_void, summarise_classes
from .thinning import thin

__all__ = [
    "BOX_COUNTS",
    "TOLERANCE",
    "BoundaryScores",
    "RegionCounts",
    "RegionScores",
    "agreement",
    "best_overlaps",
    "bootstrap_difference",
    "box_iou",
    "box_recall",
    "compare_regions",
    "consensus",
    "count_class_matches",
    "count_label_matches",
    "count_matches",
    "count_overlap",
    "count_saliency",
    "f_measure",
    "fill_void",
    "human_scores",
    "label_boundaries",
    "mabo",
    "match",
    "overlaps",
    "pair_pixels",
    "per_image_iou",
    "per_pixel_iou",
    "score_boundaries",
    "summarise_boundaries",
    "summarise_boxes",
    "summarise_classes",
    "summarise_regions",
    "summarise_saliency",
    "thin",
    "thresholds",
    "ucm_regions",
    "verdict",
]
