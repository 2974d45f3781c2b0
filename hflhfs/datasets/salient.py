"""Salient object data sets. None has an official split, so we split each by its images' numbers."""

from .download import ensure_folder
from .objects import Scene, check_subset, published_names
from .sample import check_request

_CUHK = "https://www.cse.cuhk.edu.hk/leojia/projects/hsaliency/data/ECSSD/"
ARCHIVES: dict[str, dict[str, str | None]] = {
    "ECSSD": {_CUHK + "images.zip": None, _CUHK + "ground_truth_mask.zip": None},
    "MSRA10K": {"http://mftp.mmcheng.net/Data/MSRA10K_Imgs_GT.zip": None},
    "PASCAL-S": {"https://cbs.ic.gatech.edu/salobj/download/salObj.zip": None},
}
_LAYOUTS = {  # The set's folder, where its archives hold that, and its photos and masks within.
    "ECSSD": ("ECSSD", "", "images", "ground_truth_mask"),
    "MSRA10K": ("MSRA10K_Imgs_GT", None, "Imgs", "Imgs"),
    "PASCAL-S": ("salObj", "", "datasets/imgs/pascal", "datasets/masks/pascal"),
}


def salient(
    split: str, count: int | None = None, name: str = "ECSSD", subset: str = "published"
) -> list[Scene]:
    """The first `count` scenes of "ECSSD", "MSRA10K" or "PASCAL-S". Downloads the set if it is absent.

    "test" is the numbers that are multiples of 5, and "trainval" the rest, of which "val" is those that are
    1 more than a multiple of 20. For ECSSD, `subset="published"` keeps to the 400 behind our figures.
    """
    check_request(split, count)
    check_subset(subset)
    if name not in ARCHIVES:
        raise ValueError(f"Unknown set {name!r}. Choose from {', '.join(ARCHIVES)}.")
    folder, inside, photos, masks = _LAYOUTS[name]
    root = ensure_folder(folder, ARCHIVES[name], inside)
    if (name, subset) == ("ECSSD", "published"):
        stems = published_names("ecssd")
    else:
        stems = sorted(
            (path.stem for path in (root / photos).glob("*.jpg") if path.stem.isdecimal()), key=int
        )
    if not stems:
        raise OSError(
            f"{root / photos} holds no photos. Put {name}'s there, and its masks in {root / masks}."
        )
    wanted = ("train", "val") if split == "trainval" else (split,)
    return [
        Scene(stem, f"{name} {split}", root / photos / f"{stem}.jpg", root / masks / f"{stem}.png")
        for stem in stems
        if ("test" if int(stem) % 5 == 0 else "val" if int(stem) % 20 == 1 else "train") in wanted
    ][:count]
