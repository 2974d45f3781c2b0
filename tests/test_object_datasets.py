"""The loaders of VOC, SBD and the saliency sets, on tiny archives laid out as the official ones are."""

import io
import tarfile
import zipfile

import numpy as np
import pytest
from PIL import Image

from hflhfs import datasets
from hflhfs._core.files import data_folder
from hflhfs.datasets import catalogue

SCENE = datasets.toy_objects("val", 1)[0]
OBJECT = (
    "<object><name>{}</name><difficult>{}</difficult><bndbox><xmin>1</xmin><ymin>3</ymin>{}</bndbox></object>"
)
BOXES = "".join(OBJECT.format(*each, "<xmax>10</xmax><ymax>20</ymax>") for each in (("cat", 0), ("dog", 1)))


def encoded(pixels, kind):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()


PHOTO, MASK = encoded(SCENE.image, "jpeg"), encoded(SCENE.salient * np.uint8(255), "png")


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A data folder. An archive that already lies in it is unpacked with no download."""
    monkeypatch.setenv("HFLHFS_DATA", str(tmp_path))
    return tmp_path


def test_voc2012_unpacks_and_its_val_serves_as_test(root, monkeypatch):
    files = {"ImageSets/Segmentation/train.txt": b"a\nb\n", "ImageSets/Segmentation/val.txt": b"c\n"}
    for name in "abc":
        files[f"JPEGImages/{name}.jpg"], files[f"SegmentationClass/{name}.png"] = (
            PHOTO,
            encoded(SCENE.classes, "png"),
        )
        files[f"Annotations/{name}.xml"] = f"<annotation>{BOXES}</annotation>".encode()
    with tarfile.open(root / "voc.tar", "w") as archive:
        for name, contents in files.items():
            member = tarfile.TarInfo(f"VOCdevkit/VOC2012/{name}")
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    monkeypatch.setitem(catalogue.ARCHIVES, "VOC2012", {"http://127.0.0.1/voc.tar": None})
    splits = {split: datasets.load("VOC2012", split) for split in ("train", "val", "test")}
    assert [[scene.name for scene in each] for each in splits.values()] == [["b"], ["a"], ["c"]]
    scene = splits["test"][0]
    assert scene.source == "VOC2012 segmentation val" and np.array_equal(scene.classes, SCENE.classes)
    assert scene.boxes.tolist() == [[0, 2, 10, 20]] and scene.box_classes.tolist() == [
        datasets.CLASSES.index("cat")
    ]


@pytest.mark.parametrize(
    ("name", "photos", "masks"),
    [
        ("ECSSD", "images.zip:images", "ground_truth_mask.zip:ground_truth_mask"),
        ("MSRA10K", *["MSRA10K_Imgs_GT.zip:MSRA10K_Imgs_GT/Imgs"] * 2),
        ("PASCAL-S", "salObj.zip:datasets/imgs/pascal", "salObj.zip:datasets/masks/pascal"),
    ],
)
def test_saliency_sets_unpack_and_split_by_number(name, photos, masks, root):
    for place, suffix, contents in ((photos, "jpg", PHOTO), (masks, "png", MASK)):
        file, folder = place.split(":")
        with zipfile.ZipFile(root / file, "a") as archive:
            for number in (1, 2, 5):
                archive.writestr(f"{folder}/{number}.{suffix}", contents)
    scenes = [datasets.load(name, split, subset="all") for split in ("val", "train", "test")]
    assert [[scene.name for scene in each] for each in scenes] == [["1"], ["2"], ["5"]]
    assert (
        np.array_equal(scenes[0][0].salient, SCENE.salient) and scenes[0][0].image.shape == SCENE.image.shape
    )


@pytest.mark.parametrize(
    ("name", "folder", "counts"),
    [("VOC2007", "VOCdevkit/VOC2007", (422, 210)), ("ECSSD", "ECSSD", (200, 200))],
)
def test_the_published_splits_have_their_sizes_and_share_no_image(name, folder, counts):
    if not (data_folder() / folder).is_dir():
        pytest.skip(f"{name} is absent from HFLHFS_DATA")
    learn, test = ({scene.name for scene in datasets.load(name, split)} for split in ("trainval", "test"))
    assert (len(learn), len(test)) == counts and not learn & test
