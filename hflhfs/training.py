"""Train any model on a folder of your own photos and labels."""

import cv2
import numpy as np
from scipy import ndimage

from . import api, evaluation
from .datasets import Sample
from .evaluation import label_files
from .images import IMAGE_SUFFIXES, FilePath, read_image
from .resizing import nearest, shrink, shrink_lines, working_shape
from .storage import Stored

_NEED_REGIONS = ("se", "hfs", "hfs-enhanced")


def train(photos: FilePath, truth: FilePath, model: str = "fast", *, effort: float = 1.0) -> Stored:
    """Weights for `model`, to `save` or to pass as `weights=`. It trains on the CPU.

    photos, truth: folders matched by stem. The truth is as for `hflhfs evaluate boundaries`.
    model: "fast" and "best" start from the shipped weights, so a few photos will do. The rest start afresh.
    effort: scales the steps, points or patches of the training.
    """
    api.check_model(model, tuple(api.WORKING_PIXELS))
    if not 0 < effort <= 100:
        raise ValueError(f"effort lies above 0 and up to 100, not {effort}. The default is 1.")
    samples = read_samples(photos, truth, api.WORKING_PIXELS[model], closed=model in _NEED_REGIONS)

    def amount(usual: int) -> int:
        return max(round(usual * effort), 1)

    if model in api.DENSE_MODELS:
        from . import modern

        steps = amount(min(100 + 10 * len(samples), 3000))
        if model == "best":
            return modern.train_best([modern.best_view(s) for s in samples], steps, start=modern.Best.load())
        views = [modern.fast_view(s.image, modern.human_targets(s.boundaries)) for s in samples]
        return modern.train_fast(views, steps, start=modern.Fast.load())
    if model in api.BOUNDARY_MODELS:
        from . import hfl

        if model == "se":
            return hfl.train_forest(samples, amount(min(5000 * len(samples), 1_000_000)))
        return hfl.train(samples, points=max(amount(min(2000 * len(samples), 120_000)), 600))
    from .hfs import CHEAP_FEATURES, training

    enhanced = model == "hfs-enhanced"
    examples = [
        training.prepare(s, boundary_map=api.boundaries(s.image) if enhanced else None) for s in samples
    ]
    learn = [example for index, example in enumerate(examples) if index % 3 != 2]
    features = (*CHEAP_FEATURES, "dh") if enhanced else CHEAP_FEATURES
    return training.train(learn, examples[2::3] or learn, features=features, rounds=min(amount(2), 4))


def read_samples(
    photos: FilePath, truth: FilePath, working_pixels: float = 200_000, closed: bool = False
) -> list[Sample]:
    """Each labelled photo, shrunk to `working_pixels`. Where the truth is lines, regions lie between them.

    With `closed`, lines that enclose no regions are refused.
    """
    samples = []
    for photo, labels in label_files.pair_files(photos, truth, IMAGE_SUFFIXES, "photo"):
        try:
            image, annotators = read_image(photo), label_files.read_truth(labels)
            label_files.check_size(image.shape[:2], annotators[0][0].shape)
            shape = working_shape(image.shape, working_pixels)
            if min(shape) < 32:
                raise ValueError("A training photo must be at least 32 pixels each way.")
            lines, regions = zip(*(_shrunk(*each, shape, closed) for each in annotators))
        except ValueError as error:
            raise ValueError(f"Cannot train on {photo} with {labels}. {error}") from error
        samples.append(Sample(photo.stem, shrink(image, shape), np.array(regions), np.array(lines)))
    if not any(sample.boundaries.any() for sample in samples):
        raise ValueError(f"{truth} holds no boundary at all, so there is nothing to learn.")
    return samples


def _shrunk(
    lines: np.ndarray, regions: np.ndarray | None, shape: tuple[int, ...], closed: bool
) -> tuple[np.ndarray, np.ndarray]:
    small = evaluation.thin(shrink_lines(lines, shape))
    if regions is not None:
        regions = regions[np.ix_(*map(nearest, regions.shape, shape))]
        return small, np.unique(regions, return_inverse=True)[1].reshape(shape)
    regions = cv2.connectedComponents((~small).astype(np.uint8), connectivity=4)[1]
    regions = regions[
        tuple(ndimage.distance_transform_edt(small, return_distances=False, return_indices=True))
    ]
    if closed and evaluation.thin(evaluation.label_boundaries(regions)).sum() < small.sum() / 2:
        raise ValueError(
            'Its lines have gaps, and this model learns from regions. Try "fast", "best" or "hfl".'
        )
    return small, regions
