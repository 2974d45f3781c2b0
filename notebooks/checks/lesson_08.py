"""Checks for lesson 08's exercises."""

import numpy as np

from hflhfs.course import Case

TWO = np.array([[0.5, 0.5], [0.2, 0.8]]), np.array([[1.0, 3], [3, 1]])
THREE = (
    np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.25, 0.25, 0.5]]),
    np.array([[0.0, 1, 2], [1, 0, 4], [2, 4, 0]]),
)
CAT, NO_CAT = np.array([[8, 8]]), np.array([[0, 0]])

CASES = {
    "energy": [
        Case((*TWO, np.array([1, 1])), 0.9163, "The two agree. Which probabilities do they pay for?"),
        Case((*TWO, np.array([0, 1])), 3.9163, "One pair disagrees. How many times does K hold that pair?"),
        Case((*THREE, np.array([0, 2, 2])), 5.2538, "Does the charge depend on which two classes differ?"),
    ],
    "spectral_features": [
        Case(
            (np.array([[[0.0], [1]]]), 1, 1),
            [[0, 0, 0], [0, 1, 1]],
            "Is there a row for each pixel, with its row, its column and then its value?",
        ),
        Case(
            (np.array([[[-1.0], [3]]]), 2, 0.5),
            [[0, 0, -0.5], [0, 0.5, 1.5]],
            "The range is 4. What is each column divided by, and should anything be subtracted?",
        ),
        Case(
            (np.array([[[0.0, 0], [1, 10]], [[2, 0], [4, 5]]]), 1, 1),
            [[0, 0, 0, 0], [0, 1, 0.25, 1], [1, 0, 0.5, 0], [1, 1, 1, 0.5]],
            "Do the two eigenvectors have the same range? Are the pixels in reading order?",
        ),
    ],
    "lenient_iou": [
        Case(([np.array([[8, 0]])], [CAT], 8), 50, "One pixel of two is found. What is that in per cent?"),
        Case(([CAT, CAT], [CAT, NO_CAT], 8), 100, "Does the second image's truth hold the class?"),
        Case(([CAT, NO_CAT], [CAT, CAT], 8), 50, "Is an image still marked when its object is missed?"),
        Case(
            ([np.array([[3, 3, 0, 5]]), np.array([[3]])], [np.array([[0, 3, 3, 5]]), np.array([[3]])], 3),
            66.6667,
            "Is each image scored by itself, and for this class alone, before you take the mean?",
        ),
    ],
}

MISTAKES = {
    "energy": lambda P, K, labels: -np.log(P.max(1)).sum(),
    "spectral_features": lambda vectors, reach, bandwidth: vectors.reshape(-1, vectors.shape[2]) / bandwidth,
    "lenient_iou": lambda predictions, truths, number: 100 * np.mean(np.equal(predictions, truths)),
}
