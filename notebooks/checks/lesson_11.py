"""Checks for lesson 11: saliency."""

import numpy as np

from hflhfs.course import Case

SPOT = np.pad([[1]], 1)
RINGS = np.pad(SPOT + 1, 1)
MAP, MASK = np.array([0.9, 0.5, 0.4, 0.1]), np.array([True, False, True, False])

CASES = {
    "backgroundness": [
        Case((9.0 * SPOT, SPOT, 1), [0, 9], "Which pixels make up the frame? Is the middle one among them?"),
        Case(
            (9.0 - 9 * SPOT, SPOT, 1), [0, 9], "Is a region that is darker than the frame any less unusual?"
        ),
        Case(
            (np.array([[8.0, 0, 0], [0, 5, 0], [0, 0, 0]]), SPOT, 1),
            [0, 4],
            "How many pixels has this frame, and how often did you count each corner?",
        ),
        Case((5.0 * (RINGS == 1), RINGS, 2), [1.6667, 3.3333, 1.6667], "How wide is the frame this time?"),
        Case(
            (np.array([[0.0, 0, 0, 10], [0, 3, 3, 10], [0, 0, 0, 10]]), np.array([[0, 0, 0, 1]] * 3), 1),
            [2.3333, 7],
            "Is the frame made of whole regions, or of pixels?",
        ),
    ],
    "f_at": [
        Case((MAP[:2], MASK[:2], 0.7), 1, "Just the object is selected. What are precision and recall?"),
        Case((MAP, MASK, 0.7), 0.8125, "Precision is 1 and recall 0.5. Which of them does 0.3 multiply?"),
        Case((MAP, MASK, 0.5), 0.5, "Is a pixel that lies exactly at the threshold selected?"),
        Case((MAP, MASK, 1.0), 0, "Nothing is selected. What should that score?"),
        Case((MAP, ~MASK, 0.7), 0, "Only background is selected. What do you divide by?"),
        Case((MAP.reshape(2, 2), MASK.reshape(2, 2), 0.2), 0.7222, "Do you count over both axes?"),
    ],
    "best_threshold": [
        Case((np.array([1.0, 3]), np.array([0.0, 1])), 2, "Where between two values does a threshold lie?"),
        Case((np.array([8.0, 1, 6, 2]), np.array([1.0, 0, 1, 0])), 4, "Which values are neighbours in size?"),
        Case(
            (np.array([1.0, 1, 2, 3, 9]), np.array([1.0, 1, 0, 0, 0])),
            1.5,
            "Do the answers affect your choice? Can a threshold part two equal values?",
        ),
        Case(
            (np.arange(8.0), np.array([0.0, 0, 0, 0, 0, 1, 0, 1])),
            4.5,
            "No threshold is perfect here. Is E a sum over the examples, or a mean for each side?",
        ),
    ],
}


def _against_the_whole_photo(values, labels, border):
    return [abs(values[labels == region].mean() - values.mean()) for region in np.unique(labels)]


MISTAKES = {
    "backgroundness": _against_the_whole_photo,
    "f_at": lambda saliency, mask, threshold: np.mean((saliency >= threshold) == mask),
    "best_threshold": lambda feature, answers: np.median(feature),
}
