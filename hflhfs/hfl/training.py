"""Learning the head (HFL section 3.5): balanced samples, least squares, and hard-positive mining."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from .._core.descent import descend
from .._core.working import as_tensor
from ..datasets import Sample
from ..evaluation import agreement
from ..images import FilePath
from .backbone import Backbone, interpolator, load_backbone
from .head import Head
from .structured_edges.forest import CANDIDATE_THRESHOLD, Forest, candidates, structured_edges

_BATCH = 512
UPSAMPLING = 1.25  # Chosen on BSDS500 val, where larger factors cost more and score no better.
LABEL_TOLERANCE = 0.004
"""Tighter than the benchmark's, so that a stray candidate beside a boundary is not taught as part of it."""


class Points(NamedTuple):
    """Points of one image, (N, 2) rows and columns, and the share of annotators who agree with each."""

    places: np.ndarray
    labels: np.ndarray


class Training(NamedTuple):
    """The head after each half of training, each epoch's mean squared errors, and the points mined."""

    head: Head
    halfway: Head
    training_loss: np.ndarray
    held_out_loss: np.ndarray
    mined: int


def label_points(chosen: np.ndarray, truth: np.ndarray, tolerance: float = LABEL_TOLERANCE) -> Points:
    """Label an (H, W) bool map of candidates by matching it with each annotator of `truth` (A, H, W)."""
    return Points(np.argwhere(chosen), agreement(chosen, truth, tolerance)[chosen])


def draw_balanced(images: Sequence[Points], count: int, seed: int = 0) -> list[Points]:
    """Draw `count` points in all, equally from each quarter of the label range as far as they last."""
    labels = np.concatenate([image.labels for image in images])
    quartiles, drawn = np.digitize(labels, [0.25, 0.5, 0.75]), np.zeros(len(labels), bool)
    random = np.random.default_rng(seed)
    for quartile in range(4):
        drawn[random.permutation(np.flatnonzero(quartiles == quartile))[: count // 4]] = True
    parts = np.split(drawn, np.cumsum([len(image.labels) for image in images])[:-1])
    return [Points(image.places[part], image.labels[part]) for image, part in zip(images, parts, strict=True)]


def point_features(
    image: np.ndarray, places: np.ndarray, backbone: Backbone, upsampling: float
) -> np.ndarray:
    """(N, F) float16 features at (N, 2) rows and columns of an image, enlarged by `upsampling` first."""
    sample = interpolator(torch.tensor(places, device=backbone.device), image.shape[:2])
    layers = backbone.maps(as_tensor(image, backbone.device), upsampling)
    return torch.cat([sample(maps) for maps in layers], 1).half().cpu().numpy()


def mine(predictions: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """The indices of the false negatives, then of as many true negatives. Shuffle the points first."""
    rejected, positive = predictions < 0.5, labels >= 0.5
    missed = (rejected & positive).nonzero()[:, 0]
    return torch.cat([missed, (rejected & ~positive).nonzero()[: len(missed), 0]])


def fit_head(
    features: np.ndarray,
    labels: np.ndarray,
    *,
    backbone: str = "vgg16",
    upsampling: float = UPSAMPLING,
    candidate_threshold: float = CANDIDATE_THRESHOLD,
    hidden: int = 256,
    epochs: int = 25,
    mining: bool = True,
    learning_rate: float = 1e-3,
    weight_decay: float = 20.0,
    device: str = "cpu",
    seed: int = 0,
) -> Training:
    """Train on two thirds of the points for `epochs`, mine the other third, and train as long again.

    Mining adds the held-out false negatives and as many true negatives. The first three keywords only
    record how the features were made.
    """
    if len(labels) < 6 or min(hidden, epochs) < 1:
        raise ValueError("Training needs at least 6 points, and hidden and epochs of 1 or more.")
    random = torch.Generator(device).manual_seed(seed)
    inputs, targets = (torch.tensor(each, device=device).float() for each in (features, labels))
    mean, deviation = inputs.mean(0), inputs.std(0)
    deviation += 0.05 * deviation.median() + 1e-3  # a nearly dead channel is not blown up
    inputs.sub_(mean).div_(deviation)
    order = torch.randperm(len(labels), generator=random, device=device)
    held_out, rows = order[: len(order) // 3], order[len(order) // 3 :]

    first = torch.randn(len(mean), hidden, generator=random, device=device) / (3 * len(mean)) ** 0.5
    second = torch.randn(hidden, generator=random, device=device) / (3 * hidden) ** 0.5
    first_bias, second_bias = inputs.new_zeros(hidden), inputs.new_zeros(())
    parameters = [tensor.requires_grad_() for tensor in (first, second, first_bias, second_bias)]

    def forward(batch: torch.Tensor, dropout: float = 0.0) -> torch.Tensor:
        units = torch.addmm(first_bias, inputs[batch], first).relu()
        kept = torch.rand(units.shape, generator=random, device=device) >= dropout
        return torch.sigmoid(units * kept @ second / (1 - dropout) + second_bias)

    @torch.no_grad()
    def predict(chosen: torch.Tensor) -> torch.Tensor:
        return torch.cat([forward(batch) for batch in chosen.split(2048)])

    @torch.no_grad()
    def snapshot() -> Head:
        weights = (first / deviation[:, None]).half()  # standardising is folded into the first layer
        tensors = weights, first_bias - mean @ weights.float(), second.clone()
        matrix, bias, output = (tensor.cpu().numpy() for tensor in tensors)
        return Head(backbone, upsampling, candidate_threshold, matrix, bias, output, float(second_bias))

    def losses(chosen: torch.Tensor) -> Iterator[torch.Tensor]:
        for _ in range(epochs):
            total = inputs.new_zeros(())
            for batch in chosen[torch.randperm(len(chosen), generator=random, device=device)].split(_BATCH):
                yield (loss := functional.mse_loss(forward(batch, 0.5), targets[batch]))
                total += loss.detach() * len(batch)
            held_out_loss = functional.mse_loss(predict(watched), targets[watched])
            history.append((float(total) / len(chosen), float(held_out_loss)))

    def run(chosen: torch.Tensor) -> Head:
        steps = epochs * -(-len(chosen) // _BATCH)
        optimiser = torch.optim.AdamW(parameters, weight_decay=weight_decay, fused=True)
        descend(optimiser, losses(chosen), steps, learning_rate, warm=steps / 20)
        return snapshot()

    history: list[tuple[float, float]] = []
    watched = held_out[: len(held_out) // 20 + 1]  # never mined, so that its loss stays honest
    halfway = run(rows)
    pool = held_out[len(watched) :]
    mined = pool[mine(predict(pool), targets[pool])] if mining else pool[:0]
    head = run(torch.cat([rows, mined]))
    training_loss, held_out_loss = np.transpose(history)
    return Training(head, halfway, training_loss, held_out_loss, len(mined))


def train(
    samples: Sequence[Sample],
    backbone: str = "vgg16",
    *,
    points: int = 120_000,
    upsampling: float = UPSAMPLING,
    epochs: int = 25,
    forest: Forest | FilePath | None = None,
    backbone_weights: FilePath | None = None,
    device: str = "cpu",
) -> Head:
    """The whole of HFL's training, at `points` candidates, of which a third is held out for mining.

    More `points` or `epochs` take longer and score better. More `upsampling` gives VGG a larger image.
    """
    network, trees = load_backbone(backbone, device, backbone_weights), Forest.load(forest)
    chosen = (candidates(structured_edges(as_tensor(sample.image, device), trees)) for sample in samples)
    labelled = [label_points(each.cpu().numpy(), sample.boundaries) for each, sample in zip(chosen, samples)]
    drawn = draw_balanced(labelled, points)
    features = [point_features(s.image, each.places, network, upsampling) for s, each in zip(samples, drawn)]
    table, labels = np.concatenate(features), np.concatenate([each.labels for each in drawn])
    fitted = fit_head(table, labels, backbone=backbone, upsampling=upsampling, epochs=epochs, device=device)
    return fitted.head
