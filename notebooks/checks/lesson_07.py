"""Checks for lesson 07's exercises."""

import numpy as np

from hflhfs.course import Case


def graph(*links):
    """The affinities of a graph, from each link's two nodes and weight."""
    count = 1 + max(max(link[:2]) for link in links)
    W = np.zeros((count, count))
    for i, j, weight in links:
        W[i, j] = W[j, i] = weight
    return W


PAIR = graph((0, 1, 1))
CHAIN = graph((0, 1, 1), (1, 2, 3))
TRIANGLES = graph((0, 1, 1), (0, 2, 1), (1, 2, 1), (2, 3, 0.2), (3, 4, 1), (3, 5, 1), (4, 5, 1))

CASES = {
    "normalised_cut": [
        Case(
            (PAIR, np.array([True, False])), 2, "One link is severed. What share is it of each side's links?"
        ),
        Case((CHAIN, np.array([True, False, False])), 1.1429, "Does a volume count nodes, or their degrees?"),
        Case((CHAIN, np.array([True, False, True])), 2, "Must a side's nodes be next to one another?"),
        Case((TRIANGLES, np.arange(6) < 3), 0.0645, "Which links have one end on each side?"),
    ],
    "slowest_pattern": [
        Case(
            (PAIR, np.array([4.0, 0]), 1), [-1, 1], "Averaging gives [0, 4]. What do the next two steps do?"
        ),
        Case(
            (CHAIN, np.array([4.0, 0, 0]), 1),
            [-1, 1, -1],
            "The degrees are 1, 4 and 3. Should each node count equally in the mean?",
        ),
        Case(
            (CHAIN, np.array([0.0, 0, 4]), 2),
            [1, -1, 1],
            "Does the second round start from the result of the first?",
        ),
        Case(
            (graph((0, 1, 1), (0, 2, 1), (1, 2, 1)), np.array([3.0, 0, 0]), 1),
            [-1, 0.5, 0.5],
            "Is the value furthest from zero always a positive one?",
        ),
        Case(
            (TRIANGLES, np.array([1.0, 0, 0, 0, 0, 0]), 40),
            [1, 1, 0.8813, -0.8813, -1, -1],
            "This should reach the eigenvector that we found by hand. Are all three steps in every round?",
        ),
    ],
    "count_pieces": [
        Case((PAIR,), 1, "A graph in one piece has one constant eigenvector. Does it count?"),
        Case((graph((0, 1, 1), (2, 3, 1)),), 2, "How many of the eigenvalues are zero, or nearly?"),
        Case((graph((0, 1, 1), (1, 2, 1e-4), (2, 3, 1)),), 1, "Is a weak bridge the same as none?"),
        Case(
            (graph((0, 5, 1), (1, 6, 2), (2, 7, 1), (3, 8, 0.5), (4, 9, 1)),),
            5,
            "Have you asked for enough eigenvalues?",
        ),
    ],
}

MISTAKES = {
    "normalised_cut": lambda W, inside: sum(W[i, j] for i, j in np.argwhere(np.outer(inside, ~inside))),
    "slowest_pattern": lambda W, v, rounds: np.linalg.matrix_power(W, rounds) @ v,
    "count_pieces": lambda W: np.count_nonzero(W.sum(1)),
}
