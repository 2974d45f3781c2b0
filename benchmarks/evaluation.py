"""The boundary benchmark against pyEdgeEval, each on one core, at 99 thresholds on gPb's maps.

pyEdgeEval no longer builds on today's Python. PEER_PYTHON names an older one, by default python3.11.
"""

import os
import time
from pathlib import Path

import numpy as np

import hflhfs
from hflhfs import datasets, evaluation
from hflhfs._core.files import data_folder
from hflhfs.images import as_boundary_map

from .peers import run_peer
from .timing import report, side_by_side

PEER_PACKAGES = "pyEdgeEval", "opencv-python-headless", "scikit-image", "terminaltables", "tqdm"
PEER = """
from pyEdgeEval.common.binary_label import evaluate_boundaries_threshold_multiple_gts as evaluate
arguments = dict(thresholds=given["thresholds"], pred=given["strengths"], gts=list(given["truth"]))
start = time.perf_counter()
counts = evaluate(**arguments, max_dist=0.0075, apply_thinning=True, apply_nms=False)
results.update(seconds=time.perf_counter() - start, counts=np.transpose(counts).astype(int))
"""


def peer_counts(strengths: np.ndarray, truth: np.ndarray, thresholds: np.ndarray) -> tuple[float, list]:
    """pyEdgeEval's seconds and its (T, 4) counts."""
    python = os.environ.get("PEER_PYTHON", "python3.11")
    results = run_peer(PEER_PACKAGES, PEER, python, strengths=strengths, truth=truth, thresholds=thresholds)
    return float(results["seconds"]), results["counts"].tolist()


def main() -> None:
    test = datasets.bsds500("test")
    paths = sorted(Path(data_folder(), "BSR/bench/data/png").glob("*.png"))[:2]
    truths = {sample.name: sample.boundaries for sample in test}
    cases = [(as_boundary_map(path), truths[path.stem]) for path in paths]
    seconds, counts = zip(*(peer_counts(*case, evaluation.thresholds().astype(np.float32)) for case in cases))
    ours = side_by_side({"hflhfs": lambda case: evaluation.count_matches(*case)}, cases)
    report(f"{len(cases)} of gPb's maps, one core", {"pyEdgeEval": float(np.mean(seconds)), **ours})
    print("  pyEdgeEval:", evaluation.summarise_boundaries(np.array(counts)))
    print("  hflhfs:    ", evaluation.score_boundaries(*zip(*cases)))

    maps = [hflhfs.boundaries(sample.image, "se") for sample in test]
    start = time.perf_counter()
    evaluation.score_boundaries(maps, truths.values())
    report(f"Structured Edges' {len(test)} test maps, all cores", {"hflhfs": time.perf_counter() - start})


if __name__ == "__main__":
    main()
