import io
from datetime import datetime

import ipywidgets
import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

from hflhfs import display
from hflhfs.display import figures
from hflhfs.evaluation import summarise_boundaries

matplotlib.use("agg")
SCORES = summarise_boundaries([np.array([[8, 10, 8, 16], [5, 10, 5, 5], [0, 10, 0, 0]])])


def grey(level, **_):
    return np.full((8, 12, 3), level, np.uint8)


def shown(widget, index=0):
    return np.array(Image.open(io.BytesIO(widget.pictures[index].value)))


def test_regions_get_their_mean_colour_and_an_outline():
    rng = np.random.default_rng(0)
    for _ in range(10):
        image, labels = rng.integers(0, 256, (7, 9, 3), np.uint8), 3 * rng.integers(0, 4, (7, 9))
        picture = display.draw_regions(image, labels, outline=None)
        for label in np.unique(labels):
            assert abs(picture[labels == label] - image[labels == label].mean(0)).max() <= 0.5
    image = grey(10)
    picture = display.draw_regions(image, np.tile(np.arange(12) // 6, (8, 1)), fill=False)
    assert (picture[..., 0] == [10] * 5 + [255] + [10] * 6).all() and (image == 10).all()


def test_boundaries_are_dark_lines_and_points_stop_at_the_frame():
    assert display.draw_boundaries(np.array([[0, 0.2, 1]]))[0, :, 0].tolist() == [255, 204, 0]
    picture = display.draw_points(grey(0), [(0, 11)], "white")
    assert np.argwhere(picture[..., 0]).tolist() == [[0, 10], [0, 11], [1, 11]]
    mask = np.eye(8, 12, dtype=bool)
    assert (display.draw_points(grey(0), mask, radius=0).any(2) == mask).all()


def test_show_stores_one_small_jpeg(monkeypatch):
    outputs = []
    monkeypatch.setattr(figures, "display", outputs.append)
    display.show({"$photo_$": grey(9), "map": np.eye(8, 12), "mask": np.eye(8, 12) > 0}, columns=2)
    assert [Image.open(io.BytesIO(output.data)).format for output in outputs] == ["JPEG"]
    assert len(outputs[0].data) < 60_000


def test_the_plot_labels_each_curve_and_point_with_its_score():
    axes = plt.subplots()[1]
    display.precision_recall_plot({"ours": SCORES}, published=["HFL"], human=True, axes=axes)
    labels = [text.get_text().split(" (")[0] for text in axes.get_legend().get_texts()]
    assert labels == [f"{SCORES.ods:.3f} ours", "0.767 HFL", "0.803 Human"]


def test_a_table_mixes_scores_with_partial_rows():
    page = display.table({"ours": SCORES, "<paper>": {"ods": 0.5, "count": 200}}, "a & b").data
    assert all(text in page for text in (">0.500<", ">200<", "&lt;paper&gt;", "a &amp; b"))
    assert "nan" not in page.lower() and "recalls" not in page


def test_a_control_redraws_panels_and_a_plain_text_caption():
    widget = display.explore(lambda level: ({"a": grey(level), "b": grey(0)}, f"<{level}>"), level=(0, 200))
    assert (shown(widget) == 100).all()
    widget.controls["level"].value = 200
    assert (shown(widget) == 200).all() and (shown(widget, 1) == 0).all()
    assert widget.caption.value == "&lt;200&gt;"


def test_a_callback_that_raises_fails_when_built_or_checked():
    with pytest.raises(ZeroDivisionError):
        display.explore(lambda n: grey(1 // n), n=(-1, 1))
    widget = display.explore(lambda n: grey(1 // n), n=(0, 10))
    with pytest.raises(ZeroDivisionError):
        display.check(widget)
    assert "ZeroDivisionError" in widget.caption.value


def test_check_visits_the_extremes_and_restores_the_controls():
    seen = []
    scale = ipywidgets.FloatLogSlider(1, base=2, min=-3, max=4)
    widget = display.explore(
        lambda **values: seen.append(tuple(values.values())) or grey(0),
        n=(0, 4),
        kind=["a", "b"],
        on=True,
        scale=scale,
    )
    assert set(display.check(widget)) == {"n", "kind", "on", "scale"}
    assert {(0, "a", True, 1), (2, "b", True, 1), (0, "a", False, 0.125), (4, "b", True, 16)} <= set(seen)
    assert seen[-1] == seen[0]


def test_the_chooser_prepares_each_photo_once_and_survives_bad_files(tmp_path):
    shapes = []
    chooser = display.choose_photo(lambda image: shapes.append(image.shape) or image, side=40)
    widget = display.explore(lambda image, n: image, image=chooser, n=(0, 5))
    widget.set(n=1)
    Image.fromarray(grey(50)).save(tmp_path / "mine.png")
    chooser.path.value = f'"{tmp_path / "mine.png"}" '
    assert shapes == [(40, 40, 3), (8, 12, 3)] and (shown(widget) == 50).all()

    chooser.path.value = str(tmp_path / "a&b.png")
    assert "a&amp;b.png" in chooser.message.value
    upload = {"name": "<b>.png", "type": "", "size": 4, "content": b"text", "last_modified": datetime.now()}
    chooser.upload.value = (upload,)
    assert "&lt;b&gt;.png is not an image" in chooser.message.value and (shown(widget) == 50).all()
    assert chooser.upload.value == () and chooser.menu.value is None
    display.check(widget)
    assert chooser.message.value == "" and shown(widget).shape[1] == 40


def test_the_same_photo_can_be_chosen_again_and_a_wrong_path_is_put_in_words(tmp_path):
    chooser = display.choose_photo(side=40)
    Image.fromarray(grey(50)).save(path := tmp_path / "mine.png")
    upload = {
        "name": "a.png",
        "type": "",
        "size": 1,
        "content": path.read_bytes(),
        "last_modified": datetime.now(),
    }
    for control, value in [(chooser.upload, (upload,)), (chooser.path, str(path))] * 2:
        chooser.menu.value = "cat"
        assert chooser.value.shape[1] == 40
        control.value = value
        assert chooser.value.shape == (8, 12, 3) and chooser.menu.value is None and not chooser.upload.value
    chooser.path.value = "absent.jpg"
    assert "Cannot open absent.jpg" in chooser.message.value and "Errno" not in chooser.message.value


def test_a_widget_resets_and_a_player_drives_it():
    widget = display.explore(grey, level=display.player("Level", 0, 200, 30))
    widget.controls["level"].children[1].value = 200
    assert (shown(widget) == 200).all()
    widget.reset.click()
    assert (shown(widget) == 30).all() and widget.controls["level"].children[1].value == 30


def test_each_class_has_its_own_colour_and_the_key_lies_below_the_picture():
    classes = np.arange(21).repeat(10)[None].repeat(30, 0)
    picture = display.draw_classes(np.zeros((30, 210, 3), np.uint8), classes)
    assert (
        len(np.unique(picture[0], axis=0)) == 21 and (picture[:30] == picture[0]).all() and len(picture) > 60
    )
    assert [display.counted(n, "region") for n in (1, 1200)] == ["1 region", "1,200 regions"]
