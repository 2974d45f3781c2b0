import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from skimage.morphology import thin

from hflhfs.datasets import PHOTOS, bsds, bsds500, photo, toy


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback with a one-image BSDS500, and an empty data folder."""
    sample, data = toy("val", 1)[0], tmp_path / "source" / "BSDS500" / "data"
    for kind in ("images", "groundTruth"):
        (data / kind / "val").mkdir(parents=True)
    Image.fromarray(sample.image).save(data / "images" / "val" / "7.jpg")
    truth = [{"Segmentation": s, "Boundaries": b} for s, b in zip(sample.segmentations, sample.boundaries)]
    savemat(data / "groundTruth" / "val" / "7.mat", {"groundTruth": truth})
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.add(tmp_path / "source", "BSR")
    state = SimpleNamespace(body=archive.getvalue(), sent=None, status=200, requests=0, sample=sample)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            self.send_response(state.status)
            self.send_header("Content-Length", str(len(state.body)))
            self.end_headers()
            self.wfile.write(state.body[: state.sent])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HFLHFS_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(bsds, "URL", f"http://127.0.0.1:{server.server_port}/BSR_bsds500.tgz")
        monkeypatch.setattr(bsds, "CHECKSUM", hashlib.sha256(state.body).hexdigest())
        yield state
        server.shutdown()


def test_an_absent_set_downloads_once(mirror):
    (sample,) = bsds500("val")
    assert sample.name == bsds500("trainval")[0].name == "7" and mirror.requests == 1
    np.testing.assert_array_equal(sample.segmentations, mirror.sample.segmentations)
    np.testing.assert_array_equal(sample.boundaries, mirror.sample.boundaries)


@pytest.mark.parametrize("fault", [{"status": 404}, {"sent": 1000}, {"body": b"another file"}], ids=str)
def test_a_failed_download_leaves_nothing_and_a_copy_by_hand_works(mirror, fault, tmp_path):
    archive, by_hand = mirror.body, tmp_path / "data" / "BSR_bsds500.tgz"
    vars(mirror).update(fault)
    with pytest.raises(OSError, match="by hand") as failure:
        bsds500("val")
    assert str(by_hand) in str(failure.value) and not list(by_hand.parent.iterdir())
    by_hand.write_bytes(archive)
    assert len(bsds500("val")) == 1


def test_a_failed_unpacking_leaves_no_folder(mirror, tmp_path, monkeypatch):
    mirror.body = mirror.body[:-2000]
    monkeypatch.setattr(bsds, "CHECKSUM", hashlib.sha256(mirror.body).hexdigest())
    with pytest.raises(OSError, match="by hand"):
        bsds500("val")
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["BSR_bsds500.tgz"]


def test_the_real_set_loads(bsds_root):
    samples = bsds500("val")
    assert len(samples) == 100 and [s.name for s in samples] == sorted(s.name for s in samples)
    for sample in samples:
        assert sample.boundaries.shape == sample.segmentations.shape
        assert sample.boundaries.shape[1:] == sample.image.shape[:2] and 0 < sample.boundaries.mean() < 0.1


def test_toy_scenes_repeat_and_their_annotators_disagree():
    samples = toy("train", 4)
    assert np.array_equal(samples[1].image, toy("train", 2)[1].image)
    assert not np.array_equal(samples[0].image, toy("test", 1)[0].image)
    for sample in samples:
        assert sample.image.shape == (161, 241, 3) and sample.boundaries.shape == (5, 161, 241)
        assert len({labels.max() for labels in sample.segmentations}) > 1
        assert all(lines.any() and np.array_equal(thin(lines), lines) for lines in sample.boundaries)


@pytest.mark.parametrize("name", PHOTOS)
def test_bundled_photos_are_in_colour(name):
    image = photo(name, side=100)
    assert max(image.shape) == 100 and image.dtype == np.uint8 and np.ptp(image, axis=2).max() > 50


def test_a_wrong_request_lists_the_choices():
    for call, cause in ((lambda: bsds500("all"), "trainval"), (lambda: photo("dog"), "cat")):
        with pytest.raises(ValueError, match=cause):
            call()
