"""The one harness: it scores any model on any split, through the calls that users make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from .. import api, applications, evaluation
from .._core.checks import check_choice
from ..datasets import Sample, Scene
from ..models import Model, choose
from .stages import Stage

SCALES = tuple(2 ** (power / 2) for power in range(-6, 9))
"""The sweep behind the benchmark's figures for regions: 0.125 to 16."""

_boundaries_of = Stage(api.boundaries)
cached_probabilities = Stage(applications.class_probabilities)


def cached_boundaries(image: np.ndarray, model: str | Model, **options: Any) -> np.ndarray:
    """`boundaries`, kept on disk for every task and experiment. A name shares them with its model."""
    return _boundaries_of(image, choose(model, "boundaries", options.pop("weights", None)), **options)


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """Each image's `counts` at one of TASKS, and the `figures` that `summarise` makes of them.

    For a measure of your own, the task is "means", and each image's counts are a dict of numbers.
    """

    task: str
    counts: Sequence[Any]

    def summarise(self, counts: Sequence[Any]) -> dict[str, Any]:
        return _means(counts) if self.task == "means" else TASKS[self.task][1](counts)

    @cached_property
    def figures(self) -> dict[str, Any]:
        return self.summarise(self.counts)


def compare(before: Scores | float, after: Scores, figure: str, draws: int = 1000) -> dict[str, Any]:
    """What `after` gains in one figure, its paired 95% interval, and the verdict on "`after` is better".

    `before` is another method's scores on the same images, or a published value.
    """
    if isinstance(before, Scores) and len(before.counts) != len(after.counts):
        raise ValueError(
            f"Both sides need the same images, not {len(before.counts)} and {len(after.counts)}."
        )
    theirs = _redrawn(before, draws)[figure] if isinstance(before, Scores) else before
    change = evaluation.interval(_redrawn(after, draws)[figure] - theirs)
    return change | {"Verdict": evaluation.verdict(change, not figure.startswith(("VI", "MAE", "N@")))}


@lru_cache(64)
def _redrawn(scores: Scores, draws: int) -> dict[str, np.ndarray]:
    rows = evaluation.redrawn(scores.summarise, scores.counts, draws)
    return {figure: np.array([row[figure] for row in rows], float) for figure in rows[0]}


def score(task: str, model: str | Model | None, samples: Sequence[Sample | Scene], **options: Any) -> Scores:
    """Score a model's name or object at one of TASKS, cached image by image. `options` go to the call."""
    check_choice("task", task, TASKS)
    return Scores(task, Stage(TASKS[task][0]).map(samples, (model,), options, -1))


def _boundaries(sample: Sample, model: Any, consensus: bool = False, **options: Any) -> np.ndarray:
    truth = evaluation.consensus(sample.boundaries) if consensus else sample.boundaries
    return evaluation.count_matches(cached_boundaries(sample.image, model, **options), truth)


def _regions(sample: Sample, model: Any, scales: Sequence[float] = SCALES, **options: Any) -> tuple:
    if "hierarchy" in (model := choose(model, "regions")).gives:
        cuts = list(map(api.hierarchy(sample.image, model, **options).cut, scales))
    else:
        lines = model.guide and cached_boundaries(sample.image, model.guide)
        cuts = [api.segment(sample.image, model, each, boundary_map=lines, **options) for each in scales]
    outlines = evaluation.count_label_matches(cuts, sample.boundaries)
    return evaluation.compare_regions(cuts, sample.segmentations), outlines


def _given(scene: Scene, model: Any, **options: Any) -> dict[str, Any]:
    classifier = {name: options[name] for name in ("classifier", "weights", "device") if name in options}
    lines = model and cached_boundaries(scene.image, model)
    return {"probabilities": cached_probabilities(scene.image, **classifier), "boundary_map": lines} | options


def _classes(scene: Scene, model: Any, **options: Any) -> np.ndarray:
    found = applications.semantic_segmentation(scene.image, model=None, **_given(scene, model, **options))
    return evaluation.count_overlap(found, scene.classes)


def _class_boundaries(scene: Scene, model: Any, **options: Any) -> dict[int, np.ndarray]:
    found = applications.semantic_boundaries(scene.image, **_given(scene, model, **options))
    return evaluation.count_class_matches(found, scene.classes, scene.class_boundaries)


def _boxes(scene: Scene, model: Any, method: str = "edgeboxes", **options: Any) -> np.ndarray:
    given = (
        {"boundary_map": cached_boundaries(scene.image, model)} if method == "edgeboxes" else {"model": model}
    )
    found = applications.proposals(scene.image, method, **given, **options)[0]
    return evaluation.best_overlaps(found, scene.boxes, scene.box_classes)


def _saliency(scene: Scene, model: Any, **options: Any) -> np.ndarray:
    found = applications.saliency(scene.image, model=model, **options)
    return evaluation.count_saliency(found, scene.salient)


def _means(counts: Sequence[dict[str, float]]) -> dict[str, Any]:
    return {name: float(np.mean([image[name] for image in counts])) for name in counts[0]}


def _line_figures(counts: Sequence[Any]) -> dict[str, Any]:
    scores = evaluation.summarise_boundaries(counts)
    return {"ODS": scores.ods, "OIS": scores.ois, "AP": scores.ap}


def _region_figures(counts: Sequence[Any]) -> dict[str, Any]:
    regions, outlines = zip(*counts)
    names = "Covering", "Covering OIS", "Covering best", "PRI", "PRI OIS", "VI", "VI OIS"
    figures = dict(zip(names, vars(evaluation.summarise_regions(regions)).values()))
    return figures | {"F": evaluation.summarise_boundaries(outlines).ods}


def _class_figures(counts: Sequence[Any]) -> dict[str, Any]:
    measures = {"PP-IOU": evaluation.per_pixel_iou, "PI-IOU": evaluation.per_image_iou}
    return {name: np.nanmean(measure(counts)) for name, measure in measures.items()}


def _class_line_figures(counts: Sequence[Any]) -> dict[str, Any]:
    scores = evaluation.summarise_classes(counts).values()
    return {"MF": 100 * np.mean([s.ods for s in scores]), "AP": 100 * np.mean([s.ap for s in scores])}


def _box_figures(counts: Sequence[Any]) -> dict[str, Any]:
    at_a_thousand = evaluation.mabo(counts)[evaluation.BOX_COUNTS.index(1000)]
    rows = {iou: evaluation.summarise_boxes(counts, iou) for iou in (0.65, 0.7, 0.75)}
    return {"MABO": at_a_thousand} | {f"{k} at {iou}": v for iou, row in rows.items() for k, v in row.items()}


TASKS: dict[str, tuple[Callable, Callable]] = {
    "boundaries": (_boundaries, _line_figures),
    "regions": (_regions, _region_figures),
    "classes": (_classes, _class_figures),
    "class boundaries": (_class_boundaries, _class_line_figures),
    "boxes": (_boxes, _box_figures),
    "saliency": (_saliency, evaluation.summarise_saliency),
}
