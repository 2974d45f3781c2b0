"""Checks for the exercises of lesson 00."""

import numpy as np

from hflhfs.course import Case

CASES = {
    "mean_colours": [
        Case(
            (np.array([[[10, 20, 30], [30, 40, 50]]], np.uint8), np.array([[0, 0]])),
            [[20, 30, 40]],
            "One region needs one row of three numbers. Along which axis do its pixels lie?",
        ),
        Case(
            (np.array([[[9, 0, 0], [0, 0, 6]]], np.uint8), np.array([[1, 0]])),
            [[0, 0, 6], [9, 0, 0]],
            "How many regions are there if the largest label is 1, and whose colour belongs in row 0?",
        ),
        Case(
            (
                np.array([[[200, 1, 0], [5, 5, 5]], [[255, 2, 0], [7, 8, 9]]], np.uint8),
                np.array([[0, 2], [0, 1]]),
            ),
            [[227.5, 1.5, 0], [7, 8, 9], [5, 5, 5]],
            "Can the type of your array hold a half, or a sum above 255?",
        ),
    ],
    "outlines": [
        Case(
            (np.array([[0, 0, 1]]),),
            [[False, True, False]],
            "Is the result as large as the input? Which pixel has a different label to its right?",
        ),
        Case(
            (np.array([[2], [0], [0]]),),
            [[True], [False], [False]],
            "Do you look below too, whichever label is larger? Has the last row anything below it?",
        ),
        Case(
            (np.array([[0, 0, 0], [0, 1, 0], [0, 0, 0]]),),
            [[False, True, False], [True, True, False], [False, False, False]],
            "Does one direction wipe out the marks of the other? Should a diagonal neighbour count?",
        ),
    ],
}

MISTAKES = {
    "mean_colours": lambda image, labels: [image[labels == 0].mean()],
    "outlines": lambda labels: labels != np.roll(labels, -1, axis=1),
}
