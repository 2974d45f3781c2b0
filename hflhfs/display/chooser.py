"""A control whose value is a photo: a bundled one, an upload, or a path."""

import html
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np

from ..datasets import PHOTOS, photo
from ..images import read_image, resize_longer_side


class PhotoChooser(ipywidgets.VBox, ipywidgets.ValueWidget):
    """A control for `explore`. Its value is the (H, W, 3) uint8 photo, shrunk to at most `side` pixels.

    With `prepare`, its value is `prepare(photo)`: put there the slow work that the sliders share.
    """

    def __init__(self, prepare: Callable | None = None, name: str = "astronaut", side: int = 481) -> None:
        self.prepare, self.side = prepare, side
        self.menu = ipywidgets.Dropdown(options=PHOTOS, value=name, layout={"width": "9em"})
        self.upload = ipywidgets.FileUpload(description="Your photo")
        self.path = ipywidgets.Text(placeholder="or its path, then Enter", continuous_update=False)
        self.message = ipywidgets.HTML()
        row = ipywidgets.HBox([self.menu, self.upload, self.path], layout={"flex_flow": "row wrap"})
        super().__init__([row, self.message], layout={"width": "100%"})
        self._use(photo(name))
        for control in row.children:
            control.observe(self._choose, "value")

    def _choose(self, change: Any) -> None:
        if not change.new:
            return
        try:
            if change.owner is self.menu:
                image = photo(change.new)
            elif change.owner is self.upload:
                image = read_image(change.new[0]["name"], io.BytesIO(change.new[0]["content"]))
            else:  # File managers copy a path with quotes around it.
                image = read_image(Path(change.new.strip().strip("\"'")).expanduser())
        except (OSError, ValueError, RuntimeError) as error:
            cause = getattr(error, "strerror", None)
            self.message.value = html.escape(f"Cannot open {change.new}: {cause}." if cause else str(error))
        else:
            # Each control forgets its choice, so that making the same one again is a change.
            self.menu.value, self.path.value = change.new if change.owner is self.menu else None, ""
            self._use(image)
        finally:
            self.upload.value = ()  # Otherwise the file, EXIF and all, could be saved with the notebook.

    def _use(self, image: np.ndarray) -> None:
        if max(image.shape[:2]) > self.side:
            image = resize_longer_side(image, self.side)
        self.message.value = "Working..."
        try:
            value = self.prepare(image) if self.prepare else image
        except Exception as error:  # JupyterLab would hide it in the log console.
            self.message.value = html.escape(f"{type(error).__name__}: {error}")
            raise
        self.message.value = ""
        self.value = value


choose_photo = PhotoChooser
