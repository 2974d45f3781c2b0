"""Checks for lesson 10: object proposals."""

import numpy as np

from hflhfs.course import Case

ROW_OF_BOXES = np.array([[0, 0, 10, 10], [2, 0, 12, 10], [4, 0, 14, 10]])

CASES = {
    "iou": [
        Case(((0, 0, 1, 1), (0, 0, 1, 1)), 1, "If the boxes are the same, how many pixels lie in either?"),
        Case(((0, 0, 1, 1), (1, 0, 2, 1)), 0, "The ends are left out. Do these boxes share a pixel?"),
        Case(((0, 0, 10, 10), (2, 0, 12, 10)), 0.6667, "How often have you counted the shared pixels?"),
        Case(((0, 0, 2, 2), (3, 3, 5, 5)), 0, "These lie apart. What are your shared width and height?"),
        Case(((0, 0, 2, 2), (0, 5, 2, 7)), 0, "One lies above the other. Can an area be negative?"),
        Case(((2, 1, 4, 4), (0, 0, 6, 5)), 0.2, "One box is inside the other. Which of them is the union?"),
        Case(((0, 2, 4, 5), (1, 0, 7, 4)), 0.2, "Is the union of two boxes always a box?"),
    ],
    "mabo": [
        Case((np.array([0.5, 0.7]), np.array([1, 1])), 0.6, "With one class, what is left to average?"),
        Case(
            (np.array([0.9, 0.8, 0.7, 0.4]), np.array([1, 1, 1, 2])),
            0.6,
            "Should a class with three objects have more say than a class with one?",
        ),
        Case(
            (np.array([0.2, 0.9, 0.4, 0.0, 0.9]), np.array([7, 0, 7, 3, 7])),
            0.4667,
            "Which classes really occur here, and are their objects next to each other?",
        ),
    ],
    "slide": [
        Case((np.array([[1.0, 2]]), np.array([[3.0, 1]])), [[5]], "In how many places does it fit?"),
        Case(
            (np.array([[1.0, 2, 4]]), np.array([[1.0, -1]])),
            [[-1, -2]],
            "Which weight lies on the left pixel? Did you reach the last place?",
        ),
        Case(
            (np.array([[1.0, 0, 2, 0], [0, 3, 0, 1], [4, 0, 0, 5]]), np.array([[0.5, 2], [0, -1]])),
            [[-2.5, 4, 0], [6, 1.5, -3]],
            "Are rows and columns the right way round, and can your result hold fractions?",
        ),
    ],
    "suppress": [
        Case((ROW_OF_BOXES[:1], 0.5), [0], "Can anything knock out the best box? Return row numbers."),
        Case((ROW_OF_BOXES[:2], 0.5), [0], "These two overlap by 0.67. Which is the better?"),
        Case((ROW_OF_BOXES[:2], 0.7), [0, 1], "These two overlap by 0.67. Is that above the limit?"),
        Case((np.array([[0, 0, 2, 2], [0, 0, 2, 1]]), 0.5), [0, 1], "Is an IoU of 0.5 above 0.5?"),
        Case((ROW_OF_BOXES, 0.5), [0, 2], "Should a box that was dropped still knock out another?"),
        Case(
            (np.array([[0, 0, 9, 9], [20, 0, 29, 9], [0, 0, 9, 8], [20, 1, 29, 9]]), 0.5),
            [0, 1],
            "Do you compare each box with all those that you have kept?",
        ),
    ],
}


def _share_of_the_first_box(a, b):
    pixels = np.zeros((20, 20))
    pixels[b[1] : b[3], b[0] : b[2]] = 1
    return pixels[a[1] : a[3], a[0] : a[2]].mean()


def _only_the_first_place(gradient, template):
    return [[np.sum(gradient[: template.shape[0], : template.shape[1]] * template)]]


def _only_exact_repeats(boxes, limit):
    return sorted(np.unique(boxes, axis=0, return_index=True)[1])


MISTAKES = {
    "iou": _share_of_the_first_box,
    "mabo": lambda overlaps, classes: overlaps.mean(),
    "slide": _only_the_first_place,
    "suppress": _only_exact_repeats,
}
