"""Every set's download and loader, on a loopback server with tiny archives in the official layouts."""

import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.io import savemat
from scipy.sparse import csc_array

from data.find_overlaps import shared_photos
from hflhfs import datasets
from hflhfs._core.files import data_folder
from hflhfs.datasets import bsds, catalogue

NAMES = ("BSDS500", *datasets.SETS)
SAMPLE, SCENE = datasets.toy("val", 1)[0], datasets.toy_objects("val", 1)[0]
OBJECT = (
    "<object><name>{}</name><difficult>{}</difficult><bndbox><xmin>1</xmin><ymin>3</ymin>{}</bndbox></object>"
)
BOXES = "".join(OBJECT.format(*each, "<xmax>10</xmax><ymax>20</ymax>") for each in (("cat", 0), ("dog", 1)))


def encoded(pixels, kind):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()


def matlab(**variables):
    savemat(file := io.BytesIO(), variables)
    return file.getvalue()


PHOTO, MASK = encoded(SCENE.image, "jpeg"), encoded(SCENE.salient * np.uint8(255), "png")


def bsds_files():
    truth = [{"Segmentation": s, "Boundaries": b} for s, b in zip(SAMPLE.segmentations, SAMPLE.boundaries)]
    return {
        "BSR/BSDS500/data/images/val/7.jpg": encoded(SAMPLE.image, "jpeg"),
        "BSR/BSDS500/data/images/val/Thumbs.db": b"",
        "BSR/BSDS500/data/groundTruth/val/7.mat": matlab(groundTruth=truth),
    }


def voc_files(year, **splits):
    files = {}
    for split, stems in splits.items():
        for task in ("Main", "Segmentation"):
            files[f"ImageSets/{task}/{split}.txt"] = "\n".join(stems).encode()
        for stem in stems:
            files[f"JPEGImages/{stem}.jpg"] = PHOTO
            files[f"SegmentationClass/{stem}.png"] = encoded(SCENE.classes, "png")
            files[f"Annotations/{stem}.xml"] = f"<annotation>{BOXES}</annotation>".encode()
    return {f"VOCdevkit/VOC{year}/{path}": contents for path, contents in files.items()}


def sbd_files():
    lines = np.empty((20, 1), object)
    for index in range(20):
        lines[index, 0] = csc_array(1.0 * (SCENE.classes == index + 1))
    truth = matlab(GTcls={"Segmentation": SCENE.classes, "Boundaries": lines})
    files = {"train.txt": b"1\n2\n", "val.txt": b"5\n"}
    for stem in "125":
        files |= {f"img/{stem}.jpg": PHOTO, f"cls/{stem}.mat": truth}
    return {f"benchmark_RELEASE/dataset/{path}": contents for path, contents in files.items()}


def photos(folder, stems="125"):
    return {f"{folder}/{stem}.jpg": PHOTO for stem in stems}


def masks(folder, stems="125"):
    return {f"{folder}/{stem}.png": MASK for stem in stems}


DUTS = [f"n0144_{number}" for number in range(60)]
CONTENTS = {  # Wherever a set has all three splits, photo 1 is val, 2 is train and 5 is test.
    "BSR_bsds500.tgz": bsds_files(),
    "VOCtrainval_06-Nov-2007.tar": voc_files(2007, val="1", train="2", trainval="12"),
    "VOCtest_06-Nov-2007.tar": voc_files(2007, test="5"),
    "VOCtrainval_11-May-2012.tar": voc_files(2012, train="12", val="5"),
    "benchmark.tgz": sbd_files(),
    "images.zip": photos("images"),
    "ground_truth_mask.zip": masks("ground_truth_mask"),
    "MSRA10K_Imgs_GT.zip": photos("MSRA10K_Imgs_GT/Imgs") | masks("MSRA10K_Imgs_GT/Imgs"),
    "salObj.zip": photos("datasets/imgs/pascal") | masks("datasets/masks/pascal"),
    "DUTS-TR.zip": photos("DUTS-TR/DUTS-TR-Image", DUTS) | masks("DUTS-TR/DUTS-TR-Mask", DUTS),
}


def packed(name, files):
    file = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(file, "w") as archive:
            for path, contents in files.items():
                archive.writestr(path, contents)
    else:
        with tarfile.open(fileobj=file, mode="w:gz" if name.endswith(".tgz") else "w") as archive:
            for path, contents in files.items():
                member = tarfile.TarInfo(path)
                member.size = len(contents)
                archive.addfile(member, io.BytesIO(contents))
    return file.getvalue()


BODIES = {name: packed(name, files) for name, files in CONTENTS.items()}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """An empty data folder, and a server that stands in for every official address."""
    state = SimpleNamespace(status=200, body=None, sent=None, sized=True, asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path[1:])
            body = state.body or BODIES[self.path[1:]]
            self.send_response(state.status)
            if state.sized:
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: state.sent])

    def mirrored(url, checksum):
        """A set with no known checksum has none here either."""
        file, kind = url.rsplit("/", 1)[1], checksum and checksum.split(":")[0]
        checksum = kind and f"{kind}:{hashlib.new(kind, BODIES[file]).hexdigest()}"
        return f"http://127.0.0.1:{server.server_port}/{file}", checksum

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("HFLHFS_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, value in zip(("URL", "CHECKSUM"), mirrored(bsds.URL, bsds.CHECKSUM)):
            monkeypatch.setattr(bsds, name, value)
        for name, archives in catalogue.ARCHIVES.items():
            monkeypatch.setitem(catalogue.ARCHIVES, name, dict(mirrored(*each) for each in archives.items()))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield state
        server.shutdown()


def load(name, split="val", **options):
    return (
        datasets.bsds500(split) if name == "BSDS500" else datasets.load(name, split, subset="all", **options)
    )


def names_of(scenes):
    return [scene.name for scene in scenes]


def archives_of(name):
    return [url.rsplit("/", 1)[1] for url in catalogue.ARCHIVES.get(name, [bsds.URL])]


@pytest.mark.parametrize("name", NAMES)
def test_an_absent_set_downloads_once_and_loads(name, mirror):
    first = load(name)[0]
    assert first.name in names_of(load(name, "trainval")) and mirror.asked == archives_of(name)
    if name == "BSDS500":
        np.testing.assert_array_equal(first.segmentations, SAMPLE.segmentations)
        np.testing.assert_array_equal(first.boundaries, SAMPLE.boundaries)
    else:
        truth = "classes" if name in ("VOC2007", "VOC2012", "SBD") else "salient"
        np.testing.assert_array_equal(getattr(first, truth), getattr(SCENE, truth))
        assert np.abs(first.image - SCENE.image.astype(int)).mean() < 10


FAULTS = {
    "missing": {"status": 404},
    "cut off": {"sent": 1000},
    "cut off, with no length given": {"sent": 1000, "sized": False},
    "another file": {"body": b"<html>This site has moved.</html>"},
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", NAMES)
def test_a_failed_download_leaves_no_folder_and_the_next_try_works(name, fault, mirror, tmp_path):
    vars(mirror).update(FAULTS[fault])
    with pytest.raises(OSError, match="by hand") as failure:
        load(name)
    assert all(str(tmp_path / file) in str(failure.value) for file in archives_of(name))
    assert {path.name for path in tmp_path.iterdir()} <= set(archives_of(name))
    vars(mirror).update(status=200, body=None, sent=None)
    assert load(name)


@pytest.mark.parametrize("name", ["BSDS500", "VOC2007", "VOC2012", "SBD", "PASCAL-S"])
def test_a_sound_archive_with_the_wrong_checksum_is_refused(name, mirror, tmp_path):
    file = archives_of(name)[0]
    mirror.body = packed(file, CONTENTS[file] | {"extra.txt": b""})
    with pytest.raises(OSError, match="does not match the known hash"):
        load(name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", NAMES)
def test_archives_saved_by_hand_need_no_server(name, mirror, tmp_path):
    for file in archives_of(name):
        (tmp_path / file).write_bytes(BODIES[file])
    assert load(name) and not mirror.asked


def test_a_failed_unpacking_leaves_no_folder(mirror, tmp_path, monkeypatch):
    mirror.body = BODIES["BSR_bsds500.tgz"][:-2000]
    monkeypatch.setattr(bsds, "CHECKSUM", hashlib.sha256(mirror.body).hexdigest())
    with pytest.raises(OSError, match="by hand"):
        load("BSDS500")
    assert [path.name for path in tmp_path.iterdir()] == ["BSR_bsds500.tgz"]


@pytest.mark.parametrize("name", [name for name in datasets.SETS if name != "DUTS-TR"])
def test_each_photo_is_in_one_split(name, mirror):
    assert [names_of(load(name, split)) for split in ("val", "train", "test")] == [["1"], ["2"], ["5"]]


@pytest.mark.parametrize(
    ("name", "source"), [("VOC2007", "VOC2007 boxes test"), ("VOC2012", "VOC2012 boxes val")]
)
def test_boxes_count_from_zero_and_leave_out_difficult_objects(name, source, mirror):
    (scene,) = load(name, "test", task="boxes")
    assert scene.source == source and scene.boxes.tolist() == [[0, 2, 10, 20]]
    assert scene.box_classes.tolist() == [datasets.CLASSES.index("cat")]


def test_duts_is_shuffled_holds_out_a_few_and_has_no_test(mirror):
    with pytest.raises(ValueError, match="training set"):
        load("DUTS-TR", "test")
    assert not mirror.asked
    train, val = (names_of(load("DUTS-TR", split)) for split in ("train", "val"))
    assert sorted(train + val) == sorted(DUTS) and 0 < len(val) < 10 and train != sorted(train)
    assert names_of(load("DUTS-TR", "train", count=5)) == train[:5]


def test_an_unsplit_set_is_all_test(mirror):
    assert names_of(datasets.load("ECSSD", "test", subset="unsplit")) == ["1", "2", "5"]
    for name, split in (("ECSSD", "train"), ("VOC2007", "test")):
        with pytest.raises(ValueError, match="unsplit"):
            datasets.load(name, split, subset="unsplit")


@pytest.mark.parametrize(
    ("name", "folder", "counts"),
    [("VOC2007", "VOCdevkit/VOC2007", (422, 210)), ("ECSSD", "ECSSD", (200, 200))],
)
def test_the_published_splits_have_their_sizes_and_share_no_image(name, folder, counts):
    if not (data_folder() / folder).is_dir():
        pytest.skip(f"{name} is absent from HFLHFS_DATA")
    learn, test = ({scene.name for scene in datasets.load(name, split)} for split in ("trainval", "test"))
    assert (len(learn), len(test)) == counts and not learn & test


def test_unseen_leaves_out_the_photos_that_hfs_learned_from(bsds_root):
    if not (data_folder() / "ECSSD").is_dir():
        pytest.skip("ECSSD is absent from HFLHFS_DATA")
    test = [scene.photo for scene in datasets.load("ECSSD", "test")]
    unseen = [scene.photo for scene in datasets.load("ECSSD", "test", unseen=True)]
    learned = [path for part in ("train", "val") for path in bsds_root.glob(f"**/images/{part}/*.jpg")]
    shared = {photo for photo, _ in shared_photos(test, learned)}
    assert len(shared) == 15 and not shared & set(unseen) and len(unseen) == 184  # One more is VOC2007's.


def test_a_photo_is_found_though_shrunk_recompressed_mirrored_or_cropped(tmp_path):
    def saved(name, picture, **options):
        picture.save(path := tmp_path / f"{name}.jpg", **options)
        return path

    cat, coffee, rocket, china = (
        Image.fromarray(datasets.photo(name, side=400)) for name in ("cat", "coffee", "rocket", "china")
    )
    known = [saved("cat", cat), saved("coffee", coffee), saved("rocket", rocket.crop((50, 0, 400, 230)))]
    asked = [
        saved("small", ImageOps.mirror(cat).reduce(2), quality=30),
        saved("cropped", coffee.crop((30, 10, 360, 250))),
        saved("uncropped", rocket),
        saved("other", china),
        saved("blank", Image.new("RGB", (40, 30))),
    ]
    assert next(shared_photos(asked, known)) == (asked[0], known[0])
    assert list(shared_photos(asked, known, least=0.75)) == list(zip(asked, known))
