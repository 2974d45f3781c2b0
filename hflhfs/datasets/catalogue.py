"""The applications' data sets by name, all with the same four splits."""

from .objects import Scene
from .pascal import sbd, voc
from .salient import ARCHIVES, salient
from .sample import check_request

SETS = ("VOC2007", "VOC2012", "SBD", *ARCHIVES)


def load(
    name: str, split: str, count: int | None = None, task: str = "segmentation", subset: str = "published"
) -> list[Scene]:
    """The first `count` scenes of one of SETS. `task` and `subset` are as for `voc`.

    VOC2012 and SBD have no public test split. Their "val" serves as "test" and their "train" as "trainval",
    of which every fifth is "val".
    """
    check_request(split, count)
    if name not in SETS:
        raise ValueError(f"Unknown set {name!r}. Choose from {', '.join(SETS)}.")
    if name in ARCHIVES:
        return salient(split, count, name, subset)
    if name == "VOC2007":
        return voc(split, count, 2007, task, subset)
    if (name, task) == ("SBD", "boxes"):
        raise ValueError("SBD has no boxes. Choose VOC2007 or VOC2012.")
    part = "val" if split == "test" else "train"
    scenes = sbd(part) if name == "SBD" else voc(part, None, 2012, task, subset)
    if split in ("train", "val"):
        scenes = [scene for index, scene in enumerate(scenes) if (index % 5 == 0) == (split == "val")]
    return scenes[:count]
