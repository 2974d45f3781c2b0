"""Checks for lesson 12's exercises."""

import numpy as np

from hflhfs.course import Case

CASES = {
    "agreement_map": [
        Case(
            (np.array([[[1, 0, 0]]], bool), 1),
            [[1, 1, 0]],
            "Are you measuring the distance to the line, or to the blank paper? Does exactly `reach` count?",
        ),
        Case(
            (np.array([[[1, 0, 0, 0]], [[0, 0, 1, 0]]], bool), 1),
            [[0.5, 1, 0.5, 0.5]],
            "Is each annotator measured alone, before you take the share?",
        ),
        Case((np.array([[[1, 1, 0, 0, 0]]], bool), 2), [[1, 1, 1, 1, 0]], "Can one annotator count twice?"),
        Case((np.array([[[1, 0], [0, 0]]], bool), 1), [[1, 1], [1, 0]], "How far is a diagonal neighbour?"),
    ],
    "cut": [
        Case((np.array([[0, 1]]), [(0, 1)], 2), [[0, 1]], "How many merges take two regions down to two?"),
        Case((np.array([[0, 1, 2]]), [(0, 1), (1, 2)], 2), [[1, 1, 2]], "Which label of a pair survives?"),
        Case(
            (np.array([[0, 1, 2]]), [(0, 1), (1, 2)], 1),
            [[2, 2, 2]],
            "When region 1 goes, what becomes of the basin that it had taken in?",
        ),
        Case(
            (np.array([[0, 1, 2], [3, 3, 4]]), [(4, 2), (0, 3), (2, 1), (3, 1)], 2),
            [[3, 1, 1], [3, 3, 1]],
            "There are five basins. How many merges leave two regions?",
        ),
    ],
    "nested": [
        Case((np.array([[0, 1]]), np.array([[0, 0]])), True, "May two fine regions share a coarse one?"),
        Case((np.array([[0, 0]]), np.array([[0, 1]])), False, "How many coarse labels has fine region 0?"),
        Case(
            (np.array([[0, 1, 1, 2]]), np.array([[0, 0, 1, 1]])),
            False,
            "There are more fine regions than coarse ones, but where does fine region 1 lie?",
        ),
        Case(
            (np.array([[7, 7], [2, 4]]), np.array([[1, 1], [5, 5]])),
            True,
            "Does your answer depend on which numbers the labels happen to be?",
        ),
    ],
}

MISTAKES = {
    "agreement_map": lambda drawings, reach: drawings.mean(0),
    "cut": lambda basins, merges, count: np.minimum(basins, count - 1),
    "nested": lambda fine, coarse: len(np.unique(fine)) >= len(np.unique(coarse)),
}
