"""Train any model on a folder of your own photos and labels."""

from typing import Any

import cv2
import numpy as np

from . import evaluation
from ._core.checks import check_range, check_size
from ._core.working import WorkingImage, WorkingSize, nearest
from .datasets import Sample
from .evaluation import label_files
from .evaluation.drawings import filled
from .images import FilePath
from .models import Model, choose


def train(photos: FilePath, truth: FilePath, model: str | Model = "fast", *, effort: float = 1.0) -> Any:
    """A newly trained model, to `save` or to pass as `model=`. It trains on the CPU.

    photos, truth: folders matched by stem. The truth is as for `hflhfs evaluate boundaries`.
    model: "fast" and "best" start from their weights, so a few photos will do. The rest keep only their
    settings, and start afresh.
    effort: more lengthens the training, by scaling its steps, points or patches.

    >>> train(my_photos, my_labels, "hfs").gives
    ('regions',)
    """
    model = choose(model)
    check_range("effort", effort, 1e-9, 100, "The default is 1.")
    return model.trained(read_samples(photos, truth, model.working_pixels, model.learns_from_regions), effort)


def read_samples(
    photos: FilePath, truth: FilePath, working_pixels: float = 200_000, closed: bool = False
) -> list[Sample]:
    """Each labelled photo, shrunk to `working_pixels`. Where the truth is lines, regions lie between them.

    With `closed`, lines that enclose no regions are refused.
    """
    samples, reader = [], label_files.Reader()
    for photo, labels in label_files.pair_files(photos, truth, "photo"):
        try:
            image, annotators = WorkingImage(photo, working_pixels), reader.truth(labels)
            check_size(image.shape, annotators[0][0].shape)
            if min(image.size) < 32:
                raise ValueError("A training photo must be at least 32 pixels each way.")
            lines, regions = zip(*(_shrunk(*each, image, closed) for each in annotators))
        except ValueError as error:
            raise ValueError(f"Cannot train on {photo} with {labels}. {error}") from error
        samples.append(Sample(photo.stem, image.small, np.array(regions), np.array(lines)))
    reader.report(truth)
    if not any(sample.boundaries.any() for sample in samples):
        raise ValueError(f"{truth} holds no boundary at all, so there is nothing to learn.")
    return samples


def _shrunk(
    lines: np.ndarray, regions: np.ndarray | None, frame: WorkingSize, closed: bool
) -> tuple[np.ndarray, np.ndarray]:
    small = evaluation.thin(frame.shrunk_lines(lines))
    if regions is not None:
        regions = regions[np.ix_(*map(nearest, frame.shape, frame.size))]
        return small, np.unique(regions, return_inverse=True)[1].reshape(frame.size)
    regions = filled(cv2.connectedComponents((~small).astype(np.uint8), connectivity=4)[1], small)
    if closed and evaluation.thin(evaluation.label_boundaries(regions)).sum() < small.sum() / 2:
        raise ValueError('Its lines have gaps, and this model learns from regions. Try "fast" or "hfl".')
    return small, regions
