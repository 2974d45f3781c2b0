"""Checks for the exercises of lesson 02."""

import numpy as np

from hflhfs.course import Case


def _masks(a, b):
    return np.array(a), np.array(b)


def _row(mask, grey):
    return np.array(mask), np.array(grey, float)


CASES = {
    "mask_distance": [
        Case(
            _masks([[0, 1]], [[1, 0]]),
            0,
            "Do these masks divide the pixels differently, or only number them so?",
        ),
        Case(_masks([[0, 0]], [[0, 1]]), 1, "How many pairs are there? Did you pair a pixel with itself?"),
        Case(
            _masks([[0, 0, 1]], [[0, 1, 1]]),
            0.6667,
            "List the three pairs. Did you return a count or a share?",
        ),
        Case(
            _masks([[0, 1], [0, 1]], [[0, 0], [1, 1]]), 0.6667, "Did you include pairs from different rows?"
        ),
        Case(
            _masks([[5, 5], [7, 2]], [[1, 1], [3, 3]]), 0.1667, "Does your code allow more than two regions?"
        ),
    ],
    "sharpen": [
        Case(_row([0, 1], [0, 9]), [0, 1], "Should a mask that already fits be changed?"),
        Case(_row([0, 1], [4, 4]), [0, 1], "What should a pixel do when both means are equally near?"),
        Case(
            _row([0, 0, 1, 1, 1], [0, 0, 0, 9, 9]),
            [0, 0, 0, 1, 1],
            "Which mean is the middle pixel nearer to?",
        ),
        Case(
            _row([1, 1, 1, 0, 0], [0, 0, 9, 9, 9]),
            [1, 1, 0, 0, 0],
            "Do you look at the neighbours on both sides?",
        ),
        Case(
            _row([0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 9, 9]),
            [0, 0, 0, 1, 1, 1],
            "In the original mask, which pixels have a neighbour in the other region?",
        ),
        Case(
            _row([0, 0, 0, 1, 1], [9, 0, 0, 9, 9]), [0, 0, 0, 1, 1], "Which neighbours has the first pixel?"
        ),
    ],
    "recall_needed": [
        Case((0.5, 0.5), 0.5, "If precision and recall are equal, what is F?"),
        Case((0.75, 1.0), 0.6, "F is not the plain mean. Can you rearrange its formula to give R?"),
        Case((0.8, 0.75), 0.8571, "Does your formula use the precision?"),
        Case((1.0, 1.0), 1, "Is a recall of exactly 1 allowed?"),
        Case((0.9, 0.6), -1, "What F would a recall of 1 give here?"),
        Case((0.8, 0.4), -1, "Can you tell that the aim is out of reach before you divide?"),
        Case((0.9, 0.2), -1, "Can a recall be negative?"),
    ],
}

MISTAKES = {
    "mask_distance": lambda a, b: np.mean(a != b),
    "sharpen": lambda mask, grey: (grey > grey.mean()).astype(int),
    "recall_needed": lambda f, precision: 2 * f - precision,
}
