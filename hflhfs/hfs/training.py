"""Learning HFS (section 3.3): labels for pairs of regions, an SVR for each level, and a path of scales."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from .. import evaluation
from .._core.checks import check_choice
from .._core.graph import AREA, HIGH, LOW, Graph, contract
from .._core.threads import parallel_map
from ..datasets import Sample
from ..evaluation import RegionScores
from ..models import choose
from .features import CHEAP_FEATURES, FEATURES, pair_features
from .merging import Merger
from .segmentation import COMPACTNESS, Superpixels, superpixels

TARGETS = ("f-measure", "purity")
_TUNING_SCALES = (0.2, 0.7, 1, 1.4, 2.8, 12)


@dataclass(frozen=True, eq=False)
class Example:
    """An annotated image, cut into superpixels, and those into pieces that no true boundary crosses."""

    sample: Sample
    step: int
    compactness: float
    superpixels: Superpixels
    piece_superpixels: np.ndarray
    piece_truth: np.ndarray
    piece_areas: np.ndarray


def prepare(
    sample: Sample,
    step: int = 8,
    compactness: float = COMPACTNESS,
    *,
    boundary_map: np.ndarray | None = None,
    costly: bool = False,
) -> Example:
    """Do once what training needs many times. The arguments are those of `superpixels`."""
    cut = superpixels(sample.image, step, compactness, boundary_map=boundary_map, costly=costly)
    layers = np.concatenate([cut.labels[None], sample.segmentations]).reshape(-1, cut.labels.size)
    starts = np.flatnonzero(np.r_[True, (layers[:, 1:] != layers[:, :-1]).any(0)])
    order = np.lexsort(layers[::-1, starts])
    runs, lengths = layers[:, starts[order]], np.diff(starts, append=cut.labels.size)[order]
    firsts = np.flatnonzero(np.r_[True, (runs[:, 1:] != runs[:, :-1]).any(0)])
    pieces = np.ascontiguousarray(runs[:, firsts], np.int32)
    return Example(sample, step, compactness, cut, pieces[0], pieces[1:], np.add.reduceat(lengths, firsts))


def f_measure_gains(labels: np.ndarray, graph: Graph, truth: np.ndarray) -> np.ndarray:
    """(E,): how much the boundary F-measure would rise if each pair merged, against `truth` (A, H, W).

    The image is matched once. A merge then takes only its own boundary's pixels out of the counts.
    """
    outline = evaluation.thin(evaluation.label_boundaries(labels))
    rows, columns = np.nonzero(outline)
    matches = np.rint(evaluation.agreement(outline, truth)[outline] * len(truth))
    padded = np.pad(labels, ((0, 1), (0, 1)), mode="edge").astype(np.int64)
    block = np.array([padded[rows + down, columns + across] for down in (0, 1) for across in (0, 1)])
    low, high = block.min(0), block.max(0)
    vanishes = ((block == low) | (block == high)).all(0)  # where three regions meet, the pixel stays
    keys = graph.edges[:, LOW] * len(graph.regions) + graph.edges[:, HIGH]
    order = keys.argsort()
    edge = order[np.searchsorted(keys, (low * len(graph.regions) + high)[vanishes], sorter=order)]
    counts = matches, matches > 0, np.ones_like(matches)
    recalled, right, drawn = (n.sum() - np.r_[0, np.bincount(edge, n[vanishes], len(keys))] for n in counts)
    f = evaluation.f_measure(recalled / max(np.count_nonzero(truth), 1), right / np.maximum(drawn, 1))
    return f[1:] - f[0]


def purity_targets(labels: np.ndarray, graph: Graph, segmentations: np.ndarray) -> np.ndarray:
    """(E,): the share of annotators for whom both regions are 90% pure and lie in different segments."""
    votes = []
    for annotator in segmentations:
        regions, segments, shared = evaluation.overlaps(labels, annotator)
        home, pure = np.full(len(graph.regions), -1), shared >= 0.9 * graph.regions[regions, AREA]
        home[regions[pure]] = segments[pure]
        ends = home[graph.edges[:, :2]]
        votes.append((ends.min(1) >= 0) & (ends[:, 0] != ends[:, 1]))
    return np.mean(votes, 0)


def training_pairs(
    examples: Sequence[Example], target: str, before: Merger | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The features and targets (0 merge, 1 keep apart) of all pairs left after the levels `before`."""
    check_choice("A target", target, TARGETS)

    def pairs(example: Example) -> tuple[np.ndarray, np.ndarray]:
        labels, graph = example.superpixels
        if before:
            owners = before.merge(graph)[-1]
            labels, graph = owners[labels], contract(graph, owners)
        if target == "purity":
            return pair_features(graph), purity_targets(labels, graph, example.sample.segmentations)
        return pair_features(graph), (f_measure_gains(labels, graph, example.sample.boundaries) <= 0) * 1.0

    features, targets = zip(*parallel_map(pairs, examples), strict=True)
    return np.concatenate(features), np.concatenate(targets)


def fit_weights(
    table: np.ndarray, targets: np.ndarray, features: Sequence[str] = CHEAP_FEATURES
) -> np.ndarray:
    """(14,) weights from a linear SVR on the named columns of `table`. Its bias is dropped."""
    from sklearn.svm import LinearSVR

    if not set() < set(features) <= set(known := FEATURES[: table.shape[1]]):
        raise ValueError(f"Choose features from {', '.join(known)}; more need costly=True.")
    columns, weights = [FEATURES.index(name) for name in features], np.zeros(len(FEATURES))
    every = len(table) // 300_000 + 1
    chosen = table[::every, columns]
    spread = chosen.std(0) + 1e-9
    regressor = LinearSVR(loss="squared_epsilon_insensitive", dual=False)
    weights[columns] = regressor.fit((chosen - chosen.mean(0)) / spread, targets[::every]).coef_ / spread
    return weights


def score_regions(merger: Merger, examples: Sequence[Example], scales: Sequence[float]) -> RegionScores:
    """The benchmark's region scores, computed from pieces instead of pixels."""

    def compare(example: Example) -> evaluation.RegionCounts:
        cuts = (merger.merge(example.superpixels.graph, s)[-1][example.piece_superpixels] for s in scales)
        return evaluation.compare_regions(cuts, example.piece_truth, example.piece_areas)

    return evaluation.summarise_regions(parallel_map(compare, examples))


def _quality(merger: Merger, examples: Sequence[Example]) -> float:
    """Scale 1 should suit F and PRI, and larger ones covering and VI. OIS keeps the ends useful."""

    def count(example: Example) -> np.ndarray:
        labels, graph = example.superpixels
        return evaluation.count_label_matches([merger.merge(graph)[-1][labels]], example.sample.boundaries)

    scores = score_regions(merger, examples, _TUNING_SCALES)
    fixed = 4 * scores.pris[1:4].mean() + scores.coverings[2:5].mean() - scores.vis[3:5].mean() / 4
    chosen = 2 * scores.pri_ois + scores.covering_ois - scores.vi_ois / 4
    return fixed + chosen / 2 + 2 * evaluation.summarise_boundaries(parallel_map(count, examples)).ods


def tune_path(merger: Merger, examples: Sequence[Example], rounds: int = 2) -> Merger:
    """Choose each level's threshold and least area, and how they grow with scale, by coordinate search."""
    best = _quality(merger, examples)
    places = list(product((0, 1), ("thresholds", "least_areas"), range(len(merger.weights))))
    for stride, (is_power, name, level) in product(0.5 ** np.arange(rounds), places):
        for step in (stride, -stride):
            start = best
            while True:
                path = getattr(merger, name).copy()
                value = path[level, is_power]
                path[level, is_power] = np.clip(value + step / 4, 0, 1) if is_power else value * 2**step
                trial = replace(merger, **{name: path})
                if (quality := _quality(trial, examples)) < best + 4e-3:  # a smaller gain is noise
                    break
                merger, best = trial, quality
            if best > start:
                break
    return merger


def train(
    examples: Sequence[Example],
    validation: Sequence[Example],
    targets: Sequence[str] = ("purity", "f-measure"),
    features: Sequence[str] = CHEAP_FEATURES,
    rounds: int = 2,
) -> Merger:
    """Learn a merging level for each of `targets` on `examples`, and choose the path on `validation`.

    A target is "purity" or "f-measure". Each of `rounds` searches the path in steps half as large.
    """
    if not (examples and validation and targets):
        raise ValueError("Training needs at least one example, one for validation, and one target.")
    slic = examples[0].step, examples[0].compactness
    # A path to start from. Few pairs are pure and apart, so that target gives shorter distances.
    ramp = np.linspace(1, 0, len(targets))[::-1]
    shortness = np.array([0.5 if target == "purity" else 1 for target in targets])
    thresholds = np.column_stack([0.03 * 20**ramp * shortness, 0.75 * ramp])
    areas = np.column_stack([70 * 6**ramp, 0.75 * ramp])
    weights = np.zeros((len(targets), len(FEATURES)))
    for level, target in enumerate(targets):
        before = Merger(weights[:level], thresholds[:level], areas[:level]) if level else None
        weights[level] = fit_weights(*training_pairs(examples, target, before), features)
    return tune_path(Merger(weights, thresholds, areas, *slic), validation, rounds)


def train_like(model: Merger, samples: Sequence[Sample], rounds: int) -> Merger:
    """A new HFS with the levels, features and superpixels of `model`. Every third sample tunes its path."""
    guide = choose(model.guide) if model.guide else None
    examples = []
    for sample in samples:
        lines = guide.boundaries(guide.open(sample.image, "cpu")) if guide else None
        extras: dict = {"boundary_map": lines, "costly": model.needs_costly_sums}
        examples.append(prepare(sample, model.step, model.compactness, **extras))
    learn = [example for index, example in enumerate(examples) if index % 3 != 2]
    targets = ["f-measure" if guide or level else "purity" for level in range(len(model.weights))]
    features = [name for name, used in zip(FEATURES, model.weights.any(0)) if used]
    return train(learn, examples[2::3] or learn, targets, features, rounds)
