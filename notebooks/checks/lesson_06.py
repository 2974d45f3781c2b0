"""Checks for the exercises of lesson 06."""

import numpy as np

from hflhfs.course import Case


def case(first, second, expected, hint):
    return Case((np.array(first), np.array(second)), expected, hint)


CASES = {
    "chi_square": [
        case([1, 0], [0, 1], 1, "These have no colour in common. What stands in front of the sum?"),
        case([1, 3], [10, 30], 0, "One region is ten times as large. Is its mixture of colours different?"),
        case([2, 0, 2], [4, 0, 0], 0.3333, "What does your function do with a bin that is empty in both?"),
        case([1, 3], [3, 1], 0.25, "What is squared, and what is it divided by?"),
    ],
    "purity_label": [
        case([[1]], [[2]], 1, "Both regions are pure and in different segments. How is the vote cast?"),
        case([[3, 3]], [[3]], 0, "Should two regions of the same segment be kept apart?"),
        case([[1, 1, 2]], [[3]], 0, "Is the first region pure?"),
        case([[3]], [[1, 1, 2]], 0, "Is the second region pure?"),
        case([[1, 1], [4, 4]], [[2, 2, 2], [4, 4, 4]], 0.5, "What share of the annotators separate them?"),
        case(
            [[2] + [1] * 9], [[2, 2]], 1, "Is 90% enough, and which segment holds most of the first region?"
        ),
        case([[0], [1], [2]], [[1], [0], [2]], 0.6667, "Is each annotator judged on their own segments?"),
    ],
    "best_weights": [
        case([[0.0], [2.0]], [0.0, 1.0], [0.5], "How far must the answer rise for each unit of the feature?"),
        case([[10.0], [12.0]], [0.0, 1.0], [0.5], "With a bias, should it matter where the feature starts?"),
        case(
            [[0.0], [10.0], [20.0], [30.0]],
            [0.0, 0.0, 1.0, 1.0],
            [0.04],
            "Are your weights for the raw features, or for the standardised ones?",
        ),
        case(
            [[0.0, 0.0], [1.0, 2.0], [2.0, 2.0], [3.0, 6.0]],
            [0.3, 0.5, 0.3, 0.9],
            [-0.2, 0.2],
            "These two features rise together. Can each weight be found without the other?",
        ),
    ],
}

MISTAKES = {
    "chi_square": lambda first, second: np.abs(first - second).sum() / 2,
    "purity_label": lambda first, second: np.mean(first[:, 0] != second[:, 0]),
    "best_weights": lambda T, y: y @ T / (T**2).sum(axis=0),
}
