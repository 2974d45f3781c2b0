"""PASCAL VOC (Everingham et al.) and its Semantic Boundaries Dataset (Hariharan et al. 2011)."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from .download import ensure_folder
from .objects import CLASSES, Scene, check_subset, published_names
from .sample import check_request

_OXFORD = "https://thor.robots.ox.ac.uk/pascal/VOC/"
_BERKELEY = "https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/"
ARCHIVES = {
    "VOC2007": {
        _OXFORD + "voc2007/VOCtrainval_06-Nov-2007.tar": "md5:c52e279531787c972589f7e41ab4ae64",
        _OXFORD + "voc2007/VOCtest_06-Nov-2007.tar": "md5:b6e924de25625d8de591ea690078ad9f",
    },
    "VOC2012": {_OXFORD + "voc2012/VOCtrainval_11-May-2012.tar": "md5:6cd6e144f989b92b3379bac3b3de84fd"},
    "SBD": {_BERKELEY + "semantic_contours/benchmark.tgz": "md5:82b4d87ceb2ed10f6038a1cba92111cb"},
}


def voc(
    split: str,
    count: int | None = None,
    year: int = 2007,
    task: str = "segmentation",
    subset: str = "published",
) -> list[Scene]:
    """The first `count` scenes of a split, for the task "segmentation" or "boxes". Downloads an absent set.

    Boxes leave out "difficult" objects. For VOC2007's, `subset="published"` keeps to the images behind our
    figures: 400 for "test", and otherwise those of the segmentation task. VOC2012 has no public "test".
    """
    check_request(split, count)
    check_subset(subset)
    name = f"VOC{year}"
    if name not in ARCHIVES or task not in ("segmentation", "boxes"):
        raise ValueError(
            f'year is 2007 or 2012, and task "segmentation" or "boxes", not {year} and {task!r}.'
        )
    if (year, split) == (2012, "test"):
        raise ValueError('The truth of VOC2012 test is not public. Use "val".')
    root = ensure_folder(f"VOCdevkit/{name}", ARCHIVES[name])
    few = year == 2007 and subset == "published"
    listing = "Segmentation" if few or task == "segmentation" else "Main"
    names = (root / "ImageSets" / listing / f"{split}.txt").read_text().split()
    if few and (task, split) == ("boxes", "test"):
        names = sorted(names + published_names("voc2007-extra-boxes"))
    return [
        Scene(
            each,
            f"{name} {task} {split}",
            root / "JPEGImages" / f"{each}.jpg",
            root / "SegmentationClass" / f"{each}.png" if task == "segmentation" else None,
            *_read_boxes(root / "Annotations" / f"{each}.xml"),
        )
        for each in names[:count]
    ]


def sbd(split: str, count: int | None = None) -> list[Scene]:
    """The first `count` scenes of SBD's "train", "val" or "trainval". Downloads the set if it is absent."""
    check_request(split, count)
    if split == "test":
        raise ValueError('SBD has no "test". Papers report on "val".')
    root = ensure_folder("benchmark_RELEASE", ARCHIVES["SBD"]) / "dataset"
    parts = ("train", "val") if split == "trainval" else (split,)
    names = [name for part in parts for name in (root / f"{part}.txt").read_text().split()]
    return [
        Scene(n, f"SBD {split}", root / "img" / f"{n}.jpg", root / "cls" / f"{n}.mat") for n in names[:count]
    ]


def _read_boxes(path: Path) -> tuple[np.ndarray, np.ndarray]:
    objects = [o for o in ElementTree.parse(path).findall("object") if o.findtext("difficult") != "1"]
    corners = [[o.findtext(f"bndbox/{end}") for end in ("xmin", "ymin", "xmax", "ymax")] for o in objects]
    boxes = np.array(corners, float).round().astype(int).reshape(-1, 4) - [1, 1, 0, 0]  # VOC counts from 1
    return boxes, np.array([CLASSES.index(o.findtext("name", "")) for o in objects], int)
