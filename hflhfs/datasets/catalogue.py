"""The applications' data sets: PASCAL VOC, its Semantic Boundaries Dataset, and three of salient objects."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from .._core.checks import check_choice
from .._core.files import HOME
from .download import ensure_folder
from .sample import CLASSES, Scene, parts_of

_OXFORD = "https://thor.robots.ox.ac.uk/pascal/VOC/"
_BERKELEY = "https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/"
_CUHK = "https://www.cse.cuhk.edu.hk/leojia/projects/hsaliency/data/ECSSD/"
ARCHIVES: dict[str, dict[str, str | None]] = {
    "VOC2007": {
        _OXFORD + "voc2007/VOCtrainval_06-Nov-2007.tar": "md5:c52e279531787c972589f7e41ab4ae64",
        _OXFORD + "voc2007/VOCtest_06-Nov-2007.tar": "md5:b6e924de25625d8de591ea690078ad9f",
    },
    "VOC2012": {_OXFORD + "voc2012/VOCtrainval_11-May-2012.tar": "md5:6cd6e144f989b92b3379bac3b3de84fd"},
    "SBD": {_BERKELEY + "semantic_contours/benchmark.tgz": "md5:82b4d87ceb2ed10f6038a1cba92111cb"},
    "ECSSD": {_CUHK + "images.zip": None, _CUHK + "ground_truth_mask.zip": None},
    "MSRA10K": {"http://mftp.mmcheng.net/Data/MSRA10K_Imgs_GT.zip": None},
    "PASCAL-S": {"https://cbs.ic.gatech.edu/salobj/download/salObj.zip": None},
}
_SALIENT = {  # The set's folder, where its archives hold that, and its photos and masks within.
    "ECSSD": ("ECSSD", "", "images", "ground_truth_mask"),
    "MSRA10K": ("MSRA10K_Imgs_GT", None, "Imgs", "Imgs"),
    "PASCAL-S": ("salObj", "", "datasets/imgs/pascal", "datasets/masks/pascal"),
}
SETS = tuple(ARCHIVES)


def load(
    name: str, split: str, count: int | None = None, task: str = "segmentation", subset: str = "published"
) -> list[Scene]:
    """The first `count` scenes of a split of one of SETS, which is downloaded if it is absent.

    task: for VOC, "segmentation" or "boxes", which leaves out "difficult" objects.
    subset: for VOC2007 and ECSSD, "published" keeps to the images behind our figures, and "all" does not.
    VOC2012 and SBD have no public test split. Their "val" serves as "test" and their "train" as "trainval",
    of which every fifth is "val".
    """
    parts = parts_of(split, count)
    check_choice("The set", name, SETS)
    check_choice("task", task, ("segmentation",) if name == "SBD" else ("segmentation", "boxes"))
    check_choice("subset", subset, ("published", "all"))
    if name in _SALIENT:
        return _salient(name, split, subset == "published")[:count]
    if name == "VOC2007":
        return _voc(name, split, task, subset == "published")[:count]
    official = "val" if split == "test" else "train"
    scenes = _sbd(official) if name == "SBD" else _voc(name, official, task, published=False)
    if split != "test":
        scenes = [scene for index, scene in enumerate(scenes) if ("train" if index % 5 else "val") in parts]
    return scenes[:count]


def _voc(name: str, split: str, task: str, published: bool) -> list[Scene]:
    root = ensure_folder(f"VOCdevkit/{name}", ARCHIVES[name])
    listing = "Segmentation" if published or task == "segmentation" else "Main"
    stems = (root / "ImageSets" / listing / f"{split}.txt").read_text().split()
    if published and (task, split) == ("boxes", "test"):
        stems = sorted(stems + published_names("voc2007-extra-boxes"))

    def scene(stem: str) -> Scene:
        mask = root / "SegmentationClass" / f"{stem}.png" if task == "segmentation" else None
        boxes = _read_boxes(root / "Annotations" / f"{stem}.xml")
        return Scene(stem, f"{name} {task} {split}", root / "JPEGImages" / f"{stem}.jpg", mask, *boxes)

    return list(map(scene, stems))


def _read_boxes(path: Path) -> tuple[np.ndarray, np.ndarray]:
    objects = [o for o in ElementTree.parse(path).findall("object") if o.findtext("difficult") != "1"]
    corners = [[o.findtext(f"bndbox/{end}") for end in ("xmin", "ymin", "xmax", "ymax")] for o in objects]
    boxes = np.array(corners, float).round().astype(int).reshape(-1, 4) - [1, 1, 0, 0]  # VOC counts from 1
    return boxes, np.array([CLASSES.index(o.findtext("name", "")) for o in objects], int)


def _sbd(split: str) -> list[Scene]:
    root = ensure_folder("benchmark_RELEASE", ARCHIVES["SBD"]) / "dataset"
    stems = (root / f"{split}.txt").read_text().split()
    return [Scene(s, f"SBD {split}", root / "img" / f"{s}.jpg", root / "cls" / f"{s}.mat") for s in stems]


def _salient(name: str, split: str, published: bool) -> list[Scene]:
    """None has an official split. Multiples of 5 are "test", and 1 more than a multiple of 20 is "val"."""
    folder, inside, *layout = _SALIENT[name]
    photos, masks = (ensure_folder(folder, ARCHIVES[name], inside) / part for part in layout)
    stems = sorted((path.stem for path in photos.glob("*.jpg") if path.stem.isdecimal()), key=int)
    if not stems:
        raise OSError(f"{photos} holds no photos. Put {name}'s there, and its masks in {masks}.")
    return [
        Scene(stem, f"{name} {split}", photos / f"{stem}.jpg", masks / f"{stem}.png")
        for stem in (published_names("ecssd") if name == "ECSSD" and published else stems)
        if ("test" if int(stem) % 5 == 0 else "val" if int(stem) % 20 == 1 else "train") in parts_of(split)
    ]


def published_names(listing: str) -> list[str]:
    """The images behind our published figures, from a list in data/."""
    return (HOME / "data" / f"{listing}.txt").read_text().split()
