"""Renew the tests' copy of pysodmetrics' MAE and max F on toy maps."""

import cv2
import numpy as np

from hflhfs import datasets

from .peers import run_peer, store

PEER = """
import py_sod_metrics
error, f = py_sod_metrics.MAE(), py_sod_metrics.Fmeasure()
for found, truth in zip(given["maps"], given["truths"]):
    for measure in (error, f):
        measure.step(found, truth.astype(np.uint8) * 255)
results["scores"] = [error.get_results()["mae"], f.get_results()["fm"]["curve"].max()]
"""


def toy_cases() -> list[tuple[np.ndarray, np.ndarray]]:
    """8-bit maps and their masks: blurred and noisy, dim, and black."""
    return [
        (
            (gain * cv2.blur(scene.salient * 160.0 + scene.image[..., 0] / 3, (31, 31))).astype(np.uint8),
            scene.salient,
        )
        for gain, scene in zip((1, 1, 0.3, 0), datasets.toy_objects("test", 4))
    ]


if __name__ == "__main__":
    maps, truths = zip(*toy_cases())
    store(saliency=run_peer(("pysodmetrics",), PEER, maps=maps, truths=truths)["scores"])
