"""Checks for lesson 04's exercises."""

import numpy as np
import torch

from hflhfs.course import Case


def arrays(*values):
    return tuple(np.array(each, float) for each in values)


CASES = {
    "quarter_weights": [
        Case(arrays([0, 0.4, 0.6, 1]), [0.25] * 4, "Each quarter has one point. What must they add up to?"),
        Case(arrays([0, 0.2, 1]), [0.25, 0.25, 0.5], "How many quarters have any points to share the total?"),
        Case(
            arrays([0.8, 1]), [0.5, 0.5], "If only one quarter has points, how much of the total is its own?"
        ),
        Case(
            arrays([1, 0, 0.25, 0, 0.1, 0.75, 0.2]),
            [1 / 6, 1 / 12, 1 / 3, 1 / 12, 1 / 12, 1 / 6, 1 / 12],
            "Is each weight in the same position as its label? Which quarter does `quarter` give 0.25?",
        ),
    ],
    "head_in_numpy": [
        Case((*arrays([[1]], [[1]], [0], [1]), 0.0), [0.7311], "The logit is 1. What brings it into 0 to 1?"),
        Case(
            (*arrays([[2, 1]], [[1, 0], [0, -1]], [0, 0], [1, 5]), -2.0),
            [0.5],
            "The second unit's sum is negative. What should it pass on?",
        ),
        Case((*arrays([[1]], [[1]], [-3], [1]), 0.0), [0.5], "Does the bias come before the ReLU, or after?"),
        Case(
            (*arrays([[1, 0, 2], [0, 1, 0]], [[1, 2, 0], [0, -1, 1]], [0, 0.5], [1, -1]), 0.5),
            [0.2689, 0.9241],
            "W has a row for each unit. Which way round must it be to give a sum for each point and unit?",
        ),
    ],
    "slopes": [
        Case(
            (0.0, 0.0, torch.tensor([2.0]), torch.tensor([1.0])),
            (-0.5, -0.25),
            "Are w and b tensors that ask for a gradient? Does the prediction pass through the sigmoid?",
        ),
        Case(
            (0.0, 0.0, torch.tensor([2.0, 2.0]), torch.tensor([1.0, 1.0])),
            (-0.5, -0.25),
            "This is one point twice. Should that change a mean squared error?",
        ),
        Case(
            (1.0, -1.0, torch.tensor([1.0, 2.0]), torch.tensor([0.0, 1.0])),
            (0.0192, 0.0721),
            "Does your logit use both the w and the b that were passed in?",
        ),
    ],
}

MISTAKES = {
    "quarter_weights": lambda labels: np.full(len(labels), 1 / len(labels)),
    "head_in_numpy": lambda x, W, b, v, c: np.array([v @ (W @ row + b) + c for row in x]),
    "slopes": lambda w, b, x, y: (float((2 * (w * x + b - y) * x).sum()), float(2 * (w * x + b - y).sum())),
}
