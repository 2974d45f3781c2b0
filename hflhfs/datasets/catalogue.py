"""The applications' data sets: PASCAL VOC, its Semantic Boundaries Dataset, and four of salient objects."""

from pathlib import Path
from xml.etree import ElementTree
from zlib import crc32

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
    "PASCAL-S": {
        "https://cbs.ic.gatech.edu/salobj/download/salObj.zip": "md5:e48b4e5deac08bddcaec55ce56e4d420"
    },
    "DUTS-TR": {"http://saliencydetection.net/duts/download/DUTS-TR.zip": None},
}
_SALIENT = {  # The set's folder, where its archives hold that, and its photos and masks within.
    "ECSSD": ("ECSSD", "", "images", "ground_truth_mask"),
    "MSRA10K": ("MSRA10K_Imgs_GT", None, "Imgs", "Imgs"),
    "PASCAL-S": ("salObj", "", "datasets/imgs/pascal", "datasets/masks/pascal"),
    "DUTS-TR": ("DUTS-TR", None, "DUTS-TR-Image", "DUTS-TR-Mask"),
}
SETS = tuple(ARCHIVES)


def load(
    name: str,
    split: str,
    count: int | None = None,
    task: str = "segmentation",
    subset: str = "published",
    unseen: bool = False,
) -> list[Scene]:
    """The first `count` scenes of a split of one of SETS, which is downloaded if it is absent.

    task: for VOC, "segmentation" or "boxes", which leaves out "difficult" objects.
    subset: for VOC2007 and ECSSD, "published" keeps to the lists in data/, and "all" does not.
        For a saliency set, "unsplit" makes every photo "test".
    unseen: leave out the test photos that a training set also holds, as data/overlaps.txt lists them.
    VOC2012 and SBD have no public test split. Their "val" serves as "test" and their "train" as "trainval",
    of which every fifth is "val". DUTS-TR has no "test". It comes shuffled, so `count` draws a sample.
    """
    parts = parts_of(split, count)
    check_choice("The set", name, SETS)
    check_choice("task", task, ("segmentation",) if name == "SBD" else ("segmentation", "boxes"))
    check_choice(
        "subset", subset, ("published", "all", "unsplit") if name in _SALIENT else ("published", "all")
    )
    if name in _SALIENT:
        scenes = _salient(name, split, subset)
    elif name == "VOC2007":
        scenes = _voc(name, split, task, subset == "published")
    else:
        official = "val" if split == "test" else "train"
        scenes = _sbd(official) if name == "SBD" else _voc(name, official, task, published=False)
        if split != "test":
            scenes = [scene for at, scene in enumerate(scenes) if ("train" if at % 5 else "val") in parts]
    seen = set(published_names("overlaps") if unseen and split == "test" else ())
    return [scene for scene in scenes if f"{name}/{scene.name}" not in seen][:count]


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


def _salient(name: str, split: str, subset: str) -> list[Scene]:
    if name == "DUTS-TR" and split == "test":
        raise ValueError('DUTS-TR is a training set, with no "test". Choose on its "val", and test on ECSSD.')
    if subset == "unsplit" and split != "test":
        raise ValueError(f'subset="unsplit" makes every photo "test". For "{split}", pass subset="all".')
    folder, inside, *layout = _SALIENT[name]
    photos, masks = (ensure_folder(folder, ARCHIVES[name], inside) / part for part in layout)
    stems = [path.stem for path in photos.glob("[!.]*.jpg")]
    if not stems:
        raise OSError(f"{photos} holds no photos. Put {name}'s there, and its masks in {masks}.")
    # None has an official split, so each photo's number decides. A hash stands in for DUTS-TR's.
    if name == "DUTS-TR":
        numbered = [(crc32(stem.encode()), stem) for stem in stems]
    else:
        stems = published_names("ecssd") if (name, subset) == ("ECSSD", "published") else stems
        numbered = [(int(stem), stem) for stem in stems if stem.isdecimal()]

    def part(number: int) -> str:
        tested = subset == "unsplit" or (number % 5 == 0 and name != "DUTS-TR")
        return "test" if tested else "val" if number % 20 == 1 else "train"

    source = name if subset == "unsplit" else f"{name} {split}"
    wanted = [stem for number, stem in sorted(numbered) if part(number) in parts_of(split)]
    return [Scene(stem, source, photos / f"{stem}.jpg", masks / f"{stem}.png") for stem in wanted]


def published_names(listing: str) -> list[str]:
    """The images that a list in data/ names."""
    return (HOME / "data" / f"{listing}.txt").read_text().splitlines()
