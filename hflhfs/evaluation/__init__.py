"""The BSDS500 benchmark: boundary and region measures."""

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
from .matching import TOLERANCE, match, pair_pixels
from .regions import RegionCounts, RegionScores, compare_regions, overlaps, summarise_regions, ucm_regions
from .thinning import thin

__all__ = [
    "TOLERANCE",
    "BoundaryScores",
    "RegionCounts",
    "RegionScores",
    "agreement",
    "compare_regions",
    "consensus",
    "count_label_matches",
    "count_matches",
    "f_measure",
    "human_scores",
    "label_boundaries",
    "match",
    "overlaps",
    "pair_pixels",
    "score_boundaries",
    "summarise_boundaries",
    "summarise_regions",
    "thin",
    "thresholds",
    "ucm_regions",
]
