"""Checks for the exercises of lesson 03."""

import numpy as np

from hflhfs.course import Case

_FOUR = np.array([[0.0, 10], [20, 30]])[..., None]
_SIX = np.array([[[0.0, 1], [4, 1], [8, 5]], [[2, 3], [6, 3], [22, 7]]])


def _arrays(*values):
    return tuple(np.array(each, float) for each in values)


CASES = {
    "max_pool": [
        Case(_arrays([[[1, 4], [3, 2]]]), [[[4]]], "Which value is the largest? Has your result three axes?"),
        Case(_arrays([[[-5, -4], [-2, -3]]]), [[[-2]]], "Can the largest value be below zero?"),
        Case(
            _arrays([[[1, 2, 5, 0], [3, 0, 7, 6]]]), [[[3, 7]]], "Which four values make up the left square?"
        ),
        Case(_arrays([[[1, 2], [3, 0], [9, 4], [5, 6]]]), [[[3], [9]]], "Do your squares overlap?"),
        Case(
            _arrays([[[1, 2], [3, 4]], [[8, 7], [6, 5]]]), [[[4]], [[8]]], "Is each channel pooled by itself?"
        ),
    ],
    "mean_of_four": [
        Case((_FOUR, 0.5, 0.5), [15], "Do you average four cells, and keep the axis of the channels?"),
        Case((_FOUR, 0.1, 0.8), [15], "In a plain mean, does it matter which of the four cells is nearest?"),
        Case((_FOUR, 0.0, 0.0), [15], "When y is a whole number, which row comes after it?"),
        Case((_FOUR, 1.0, 0.5), [25], "Which rows should you use when y is on the last one?"),
        Case((_SIX, 0.5, 1.7), [10, 4], "Is each channel averaged by itself? Does x choose rows or columns?"),
        Case((_SIX, 0.2, 2.0), [15, 6], "Which columns should you use when x is on the last one?"),
    ],
    "r_squared": [
        Case(_arrays([0, 1], [0, 1]), 1, "What should a perfect model score?"),
        Case(_arrays([0.5, 0.5], [0, 1]), 0, "What error do you make by always guessing the labels' mean?"),
        Case(_arrays([0.25, 0.75], [0, 1]), 0.75, "Did you square the errors?"),
        Case(_arrays([1, 2], [0, 1]), -3, "Every prediction is too high by 1. Does your score notice?"),
        Case(
            _arrays([0, 0.5, 0.5], [0, 0.5, 1]), 0.5, "Whose mean is the guess: the labels' or the model's?"
        ),
    ],
}

MISTAKES = {
    "max_pool": lambda x: x[:, ::2, ::2],
    "mean_of_four": lambda m, y, x: m[round(y), round(x)],
    "r_squared": lambda predictions, labels: 1 - np.mean(np.abs(predictions - labels)),
}
