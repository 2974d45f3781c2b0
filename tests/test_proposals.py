import cv2
import numpy as np
import pytest
import torch
from scipy import signal

import hflhfs
from hflhfs import applications, datasets, evaluation, hfl

METHODS = [("edgeboxes", "se"), ("bing-mtse", "hfs"), ("bing-mtse", "egb"), ("bing-mtse", "fast")]


def tilted(angle):
    corners = cv2.boxPoints(((150, 85), (110, 60), angle)).round().astype(int)
    mask = cv2.fillPoly(np.zeros((200, 260), np.uint8), [corners], 1)
    x, y, width, height = cv2.boundingRect(mask)
    return (
        mask,
        evaluation.thin(evaluation.label_boundaries(mask)).astype(np.float32),
        (x, y, x + width, y + height),
    )


@pytest.mark.parametrize("angle", [0, 30, -20])
def test_edgeboxes_frames_a_tilted_shape(angle):
    mask, lines, truth = tilted(angle)
    boxes, _ = hflhfs.proposals(mask * 255, boundary_map=lines)
    assert evaluation.box_iou(boxes[0], truth) > 0.9
    # The least area sets the search's grid of sizes. This one's has a box that fits closely.
    finer = hflhfs.applications.EdgeBoxSettings(least_area=400)
    boxes, _ = hflhfs.proposals(mask * 255, boundary_map=lines, settings=finer)
    assert np.abs(boxes[0] - truth).max() <= 3


def test_opencv_reads_our_orientations_as_we_mean_them():
    """Only then does it link the pieces of a straight side, and mark down the boxes that cut through it."""
    _, lines, _ = tilted(30)
    normals = hfl.edge_normals(torch.tensor(lines)).numpy()
    assert np.degrees(np.median(normals[lines > 0])) == pytest.approx(90 + 30, abs=8)  # the long sides
    ours, turned, mirrored = (
        cv2.ximgproc.createEdgeBoxes().getBoundingBoxes(lines, each % np.pi)[1].ravel()[2:6].sum()
        for each in (normals, normals + np.pi / 2, -normals)
    )
    assert ours < 0.7 * min(turned, mirrored)


def test_hidden_contrib_modules_give_the_repair(monkeypatch):
    monkeypatch.delattr(cv2, "ximgproc")
    with pytest.raises(ImportError, match="force-reinstall"):
        hflhfs.proposals(np.eye(40), model="se")


@pytest.mark.parametrize(("method", "model"), METHODS)
def test_boxes_lie_inside_best_first_and_find_the_objects(method, model):
    scene = datasets.toy_objects("test", 1)[0]
    image = scene.image.repeat(4, 0).repeat(4, 1)
    boxes, scores = hflhfs.proposals(image, method, 500, model=model, working_pixels=150_000)
    assert 20 < len(boxes) == len(scores) <= 500 and (np.diff(scores) <= 0).all() and scores[0] > scores[-1]
    assert (boxes[:, :2] >= 0).all() and (boxes[:, 2:] > boxes[:, :2]).all()
    assert (boxes[:, 2:] <= image.shape[1::-1]).all()
    assert evaluation.box_iou(4 * scene.boxes, boxes).max(1).mean() > 0.75


@pytest.mark.parametrize(("method", "model"), METHODS)
def test_a_blank_or_tiny_image_gives_no_boxes(method, model):
    for image in (np.full((90, 120, 3), 0.4), np.eye(7, 9), np.ones((1, 1))):
        boxes, scores = hflhfs.proposals(image, method, model=model)
        assert boxes.shape == (0, 4) and scores.shape == (0,)


@pytest.mark.parametrize("seed", range(5))
def test_window_scores_are_a_correlation(seed):
    random = np.random.default_rng(seed)
    gradient, template = (
        random.random(random.integers(8, 30, 2), np.float32),
        random.random((8, 8), np.float32),
    )
    expected = signal.correlate2d(gradient, template, "valid")
    np.testing.assert_allclose(applications.window_scores(gradient, template), expected, rtol=1e-5)


def test_a_rough_box_snaps_to_its_region():
    labels = np.zeros((60, 80), np.int32)
    labels[10:40, 20:50] = 1
    for rough in ((15, 5, 55, 45), (24, 14, 46, 36), (24, 14, 54, 44)):
        assert applications.snap_box(rough, labels)[0].tolist() == [20, 10, 50, 40]
    with pytest.raises(ValueError, match="within the image"):
        applications.snap_box((0, 0, 81, 5), labels)


def test_box_measures_by_hand():
    truth = np.array([[0, 0, 10, 10], [20, 20, 30, 30], [40, 40, 50, 50]])
    overlaps = [evaluation.best_overlaps(np.array([[0, 0, 10, 5], *truth[:2]]), truth, [1, 1, 2])]
    assert evaluation.mabo(overlaps)[:3] == pytest.approx([0.125, 0.25, 0.5])
    assert evaluation.summarise_boxes(overlaps, 0.7)["N@75%"] is None
    assert evaluation.summarise_boxes([overlaps[0][:2]], 0.7)["N@75%"] == 3  # halfway from 2 to 5, in logs


def test_bing_learns_to_frame_objects_that_it_has_not_seen():
    bing, scenes = applications.train_bing(datasets.toy_objects("train", 20)), datasets.toy_objects("test", 6)

    def overlap(model):
        return np.mean(
            [evaluation.box_iou(s.boxes, model.windows(s.image)[0][:30]).max(1).mean() for s in scenes]
        )

    assert overlap(bing) > overlap(applications.Bing(-bing.template, bing.calibration)) + 0.1
