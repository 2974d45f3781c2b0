"""Checks for the exercises of lesson 05."""

import numpy as np

from hflhfs.course import Case

NODES = np.array([[10, 2000, 1280, 1300], [30, 3000, 3900, 3600], [5, 250, 600, 700]])


def pairs(labels, expected, hint):
    return Case((np.array(labels),), expected, hint)


CASES = {
    "touching_pairs": [
        pairs([[0, 1]], [[0, 1]], "Which regions lie side by side? Does a region touch itself?"),
        pairs([[0], [1]], [[0, 1]], "Have you looked downwards as well as across?"),
        pairs([[1, 0], [1, 0]], [[0, 1]], "Which number comes first, and how often is a pair listed?"),
        pairs([[0, 0], [0, 0]], [], "With a single region, is there anything to touch?"),
        pairs([[0, 1, 2]], [[0, 1], [1, 2]], "Do the two ends of a row touch? Is your list sorted?"),
        pairs(
            [[3, 1], [2, 0]],
            [[0, 1], [0, 2], [1, 3], [2, 3]],
            "Do corners count? Did you reach the last row and column, and sort the list?",
        ),
    ],
    "merge_nodes": [
        Case(
            (NODES[:2], np.array([0, 0])),
            [[40, 5000, 5180, 4900]],
            "What are the area and the totals of the two together? Have both rows been counted?",
        ),
        Case(
            (NODES[:2], np.array([1, 0])),
            [[30, 3000, 3900, 3600], [10, 2000, 1280, 1300]],
            "In which row of the result does old region 0 belong?",
        ),
        Case(
            (NODES, np.array([1, 0, 1])),
            [[30, 3000, 3900, 3600], [15, 2250, 1880, 2000]],
            "Must the regions that share an owner be next to each other in the table?",
        ),
        Case((NODES, np.array([0, 0, 0])), [[45, 5250, 5780, 5600]], "What if three regions share an owner?"),
    ],
    "least_threshold": [
        Case((5, 0, 1, 0, 1), 5, "What is the limit of a single node?"),
        Case((4, 1, 3, 1, 3), 9, "These are the toy's smooth groups. At which c does their limit reach 4?"),
        Case((6, 1, 4, 5, 2), 20, "Is it enough for one of the two groups to agree?"),
        Case((6, 2, 1, 5, 10), 10, "Is the smoother group always the harder one to persuade?"),
        Case((2, 3, 4, 5, 2), 0, "Can a threshold be negative?"),
    ],
}

MISTAKES = {
    "touching_pairs": lambda labels: [(i, i + 1) for i in range(labels.max())],
    "merge_nodes": lambda nodes, owners: nodes[np.unique(owners, return_index=True)[1]],
    "least_threshold": lambda s, int_a, size_a, int_b, size_b: s - min(int_a, int_b),
}
