"""Checks for the exercises of lesson 01."""

import numpy as np

from hflhfs.course import Case

CASES = {
    "f_from_marks": [
        Case((1, 0, 0), 1.0, "With nothing missed and nothing false, what are precision and recall?"),
        Case((1, 3, 0), 0.4, "Precision is 1 and recall is 1/4. Which kind of mean is F?"),
        Case((3, 7, 1), 0.4286, "How many pixels were drawn in all, and how many are true in all?"),
        Case((0, 5, 2), 0.0, "What is P + R when nothing matches?"),
        Case((0, 0, 0), 0.0, "What should a blank page score, and do you divide before you ask?"),
    ],
    "ois": [
        Case((np.array([[[6, 10, 3, 4]]]),), 0.6667, "With one photo and one threshold, what is left to do?"),
        Case(
            (np.array([[[9, 10, 9, 90], [5, 10, 5, 5], [0, 10, 0, 0]]]),),
            0.6667,
            "Do you choose the row with the best F, or the one with the largest counts?",
        ),
        Case(
            (np.array([[[8, 10, 8, 10], [4, 10, 4, 4]], [[10, 10, 10, 30], [8, 10, 8, 10]]]),),
            0.8,
            "Must both photos use the same threshold?",
        ),
        Case(
            (np.array([[[9, 10, 9, 10], [2, 10, 2, 2]], [[40, 40, 40, 160], [20, 40, 20, 20]]]),),
            0.725,
            "The second photo has more boundary pixels. Do you add up the counts, or average the scores?",
        ),
    ],
    "rand_index": [
        Case((np.array([[2]]),), 1.0, "Two pixels, together on both sides. Is their one pair disputed?"),
        Case((np.array([[1, 1]]),), 0.0, "We join two pixels that the annotator parts. Do we agree?"),
        Case((np.array([[1], [1]]),), 0.0, "We part two pixels that the annotator joins. Do we agree?"),
        Case((np.array([[1, 0], [0, 1]]),), 1.0, "If both sides part a pair, is that not agreement too?"),
        Case((np.array([[2, 0], [1, 3]]),), 0.6667, "Of our 7 pairs and their 6, how many are not shared?"),
        Case((np.array([[3, 1, 0], [0, 2, 4]]),), 0.7111, "How many pairs do ten pixels make in all?"),
    ],
}

MISTAKES = {
    "f_from_marks": lambda matched, missed, false: matched / max(matched + missed + false, 1),
    "ois": lambda table: np.mean(np.max(table[..., 0] / table[..., 1], axis=1)),
    "rand_index": lambda n: np.trace(n) / n.sum(),
}
