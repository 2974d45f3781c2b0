"""Checks for lesson 09's exercises."""

import numpy as np

from hflhfs.course import Case

ROW = np.array([[[0.05, 0.6, 0.6, 0.6, 0.1]], [[0.9, 0.3, 0.2, 0.2, 0.1]], [[0.05, 0.1, 0.2, 0.2, 0.8]]])
COLUMN = ROW.transpose(0, 2, 1)


def counts(*images):
    """The right, false and missed counts as three arrays, from each image's three."""
    return tuple(np.array(images).T)


CASES = {
    "name_point": [
        Case((ROW, 0, 1, 1), 0, "This window is the pixel alone. May the background win?"),
        Case((ROW, 0, 1, 3), 1, "Which class has the highest single value in columns 0 to 2?"),
        Case((ROW, 0, 3, 3), 2, "Does your slice include the window's last column?"),
        Case((ROW, 0, 2, 3), 0, "How far does a window of 3 reach on each side?"),
        Case((ROW, 0, 0, 3), 1, "What does a slice do when it starts at -1?"),
        Case((COLUMN, 0, 0, 5), 1, "What does a slice of rows do when it starts above the picture?"),
        Case((COLUMN, 3, 0, 3), 2, "Does the window reach down as well as across?"),
    ],
    "pooled_scores": [
        Case(counts((6, 2, 4)), (0.75, 0.6), "Which pixels were predicted, and which are true?"),
        Case(counts((0, 0, 5)), (0, 0), "Nothing was predicted. What should the precision be?"),
        Case(counts((6, 2, 4), (0, 50, 0)), (0.75, 0.6), "Does the second image hold the class?"),
        Case(
            counts((6, 2, 4), (0, 4, 20)),
            (0.5, 0.2),
            "Can an image hold the class and have no right pixels? Do you sum before you divide?",
        ),
    ],
    "outline_shares": [
        Case((np.array([[[0.0]], [[1.0]]]), 1), [[[0]]], "This window is all object. Is it on an outline?"),
        Case(
            (np.array([[[0.0, 0, 1, 1]], [[1.0, 1, 0, 0]]]), 3),
            [[[0, 1, 1, 0]]],
            "Which windows hold both the object and something else?",
        ),
        Case(
            (COLUMN[:, :3], 3),
            [[[0.63], [0.72], [0.24]], [[0.095], [0.19], [0.18]]],
            "Is it a product or a difference? Does the window stay within one class's map?",
        ),
    ],
}

MISTAKES = {
    "name_point": lambda P, row, column, window: P[:, row, column].argmax(),
    "pooled_scores": lambda right, false, missed: (
        np.mean(right / (right + false)),
        np.mean(right / (right + missed)),
    ),
    "outline_shares": lambda P, window: P[1:],
}
