"""`hflhfs lab` in a real browser: the widgets must answer a slider, a click, an upload and a drag."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time

import psutil
import pytest
from PIL import Image

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no chromium on PATH")

SLIDER_MOVED = '"state":{"value":'
LESSON = """
from hflhfs.display import choose_photo, draw_points, explore_point

def draw(image, row, column, radius):
    marked = draw_points(image, [(row, column)], radius=radius)
    return {"marked": marked, "photo": image}, f"point {row // 10} {column // 10} in {image.shape}"

explore_point(draw, (200, 200), radius=(1, 20), image=choose_photo(side=200))
"""
DRAG = """
from hflhfs import datasets
from hflhfs.display import draw_boxes, explore_box

photo = datasets.photo(side=200)
draw = lambda box: (draw_boxes(photo, box), f"box {[side // 10 for side in box]}")
explore_box(draw, (200, 200), (0, 0, 9, 9))
"""


@pytest.fixture
def lab(tmp_path, monkeypatch, cache):
    """The address of `hflhfs lab` on loopback, with a place for a path and with its token."""
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    options = ["--no-browser", "--ip=127.0.0.1", f"--port={port}", f"--IdentityProvider.token={token}"]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options += ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = subprocess.Popen([sys.executable, "-m", "hflhfs", "lab", str(tmp_path), *options])
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if command.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/{{}}?token={token}"
    finally:
        if command.poll() is None:
            servers = psutil.Process(command.pid).children()
            command.terminate()
            command.wait(60)
            assert not any(server.is_running() for server in servers), "the signal left the server running"


def test_widgets_answer_in_jupyterlab(lab, write_notebook, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    notebook = write_notebook(DRAG, LESSON)
    Image.new("RGB", (3000, 1500), "teal").save(tmp_path / "mine.bmp")  # Over Jupyter's default 10 MB.
    (tmp_path / "broken.png").write_text("words")
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(
            viewport={"width": 1300, "height": 1600}
        )
        page.set_default_timeout(90_000)
        sent = []
        page.on("websocket", lambda line: line.on("framesent", lambda frame: sent.append(str(frame))))
        page.goto(lab.format(f"lab/tree/{notebook.name}"))
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('.lm-Menu-item[data-command="runmenu:run-all"]').click()
        picture, output = page.locator("img.widget-image").nth(1), page.locator(".jp-OutputArea").last
        expect(output).to_contain_text("point 9 9 in (200, 200, 3)")

        dragged = page.locator("img.widget-image").first
        expect(dragged).to_have_js_property("naturalWidth", 200)
        corner = dragged.bounding_box()
        page.mouse.move(corner["x"] + 155, corner["y"] + 35)
        page.mouse.down()
        for x, y, answer in ((45, 125, "box [4, 3, 15, 12]"), (185, 95, "box [15, 3, 18, 9]")):
            page.mouse.move(corner["x"] + x, corner["y"] + y, steps=5)
            expect(page.locator(".jp-Notebook")).to_contain_text(answer)  # while the button is still down
        # As between two frames, the picture has its place but no pixels. It is also shown at half size.
        dragged.evaluate("img => { img.style.width = img.style.height = '100px'; img.src = ''; }")
        page.mouse.move(corner["x"] + 22, corner["y"] + 82)
        expect(page.locator(".jp-Notebook")).to_contain_text("box [4, 3, 15, 16]")
        page.mouse.up()
        assert not any(SLIDER_MOVED in frame for frame in sent), "the sliders sent old boxes back"

        before, source = picture.screenshot(), picture.get_attribute("src")
        page.locator(".widget-slider", has_text="radius").locator(".noUi-handle").press("End")
        expect(picture).not_to_have_attribute("src", source)
        assert picture.screenshot() != before and any(SLIDER_MOVED in frame for frame in sent)

        picture.click(position={"x": 155, "y": 35})
        expect(output).to_contain_text("point 3 15")

        for name, answer in (("broken.png", "broken.png is not an image"), ("mine.bmp", "(100, 200, 3)")):
            page.screenshot(path=tmp_path / "lab.png")  # To look at when this fails.
            with page.expect_file_chooser() as dialog:
                page.get_by_role("button", name="Your photo").click()
            dialog.value.set_files(tmp_path / name)
            expect(output).to_contain_text(answer)
