"""Proposals and saliency against their peers, at the sizes of VOC's and ECSSD's photos."""

from functools import partial

import cv2
import numpy as np

import hflhfs
from hflhfs._core.threads import parallel_map

from .timing import photos, report, side_by_side


def selective_search(image: np.ndarray) -> np.ndarray:
    search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
    search.setBaseImage(image)
    search.switchToSelectiveSearchFast()
    return search.process()


def main() -> None:
    images, bing = photos(500, 375), partial(hflhfs.proposals, method="bing-mtse")
    calls = {
        "Selective Search, fast mode": selective_search,
        "BING with MTSE on EGB": partial(bing, model="egb"),
        "BING with MTSE on HFS": bing,
    }
    report(f"1,000 boxes, {len(images)} photos, 500x375", side_by_side(calls, images, 1))
    many = {"BING with MTSE on HFS": lambda _: parallel_map(bing, images * 20)}
    report("The same, a photo to each core", {k: v / 140 for k, v in side_by_side(many, [None]).items()})
    calls = {f"DRFI on {model.upper()}": partial(hflhfs.saliency, model=model) for model in ("egb", "hfs")}
    report(f"Saliency, {len(images)} photos, 400x300", side_by_side(calls, photos(400, 300)))


if __name__ == "__main__":
    main()
