"""The dense CRF against pydensecrf2, at DeepLab's settings. `--store` renews the tests' copy."""

import sys

import cv2
import numpy as np

from hflhfs import applications, datasets

from .peers import run_peer, store
from .timing import photos, report, side_by_side

PEER = """
import pydensecrf.densecrf as dcrf
image, probabilities = given["image"], given["probabilities"]
start = time.perf_counter()
crf = dcrf.DenseCRF2D(image.shape[1], image.shape[0], len(probabilities))
crf.setUnaryEnergy(np.ascontiguousarray(-np.log(probabilities.clip(1e-12)).reshape(len(probabilities), -1)))
crf.addPairwiseGaussian(sxy=3, compat=3)
crf.addPairwiseBilateral(sxy=50, srgb=3, rgbim=image, compat=5)
beliefs = np.array(crf.inference(10))
results.update(seconds=time.perf_counter() - start, labels=beliefs.argmax(0).reshape(image.shape[:2]))
"""


def toy_case() -> tuple[np.ndarray, np.ndarray]:
    """A toy scene, and blurred, noisy probabilities of its classes."""
    scene = datasets.toy_objects("test", 1)[0]
    noise = np.random.default_rng(0).normal(0, 8, (21, *scene.classes.shape))
    odds = np.exp([cv2.blur(3 * (scene.classes == n) + each, (15, 15)) for n, each in enumerate(noise)])
    return scene.image, (odds / odds.sum(0)).astype(np.float32)


def peer(image: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    return run_peer(("pydensecrf2", "numpy"), PEER, image=image, probabilities=probabilities)


def main() -> None:
    if "--store" in sys.argv:
        return store(crf=peer(*toy_case())["labels"].astype(np.uint8))
    for size, count in (((160, 120), 3), ((500, 375), 3), ((1000, 750), 1)):
        cases = [(image, applications.class_probabilities(image)) for image in photos(*size, count)]
        theirs = [peer(*case) for case in cases]
        ours = side_by_side({"hflhfs": lambda case: applications.dense_crf(*case)}, cases, 1)
        report(f"{count} photos, {size}", {"pydensecrf2": np.mean([t["seconds"] for t in theirs]), **ours})
        same = [np.mean(applications.dense_crf(*c).argmax(0) == t["labels"]) for c, t in zip(cases, theirs)]
        print(f"  The same label on at least {min(same):.2%} of pixels")


if __name__ == "__main__":
    main()
