"""Controls that redraw a picture. Frames travel as encoded images, since matplotlib is too slow to drag."""

import html
import io
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipyevents
import ipywidgets
import numpy as np
from PIL import Image

from .drawing import as_picture

type Panels = np.ndarray | Mapping[str, np.ndarray]
type Draw = Callable[..., Panels | tuple[Panels, str]]


class Explorer(ipywidgets.VBox):
    """A widget that shows `draw(**values)` whenever a control moves.

    `draw` returns a picture, a dict of titled pictures, or a pair of either and a caption. A control is
    (low, high) or (low, high, step) for a slider, a list for a menu, a bool, or any widget with a value.
    """

    def __init__(self, draw: Draw, /, **controls: Any) -> None:
        self.draw, self.paused = draw, False
        self.controls = {name: _control(name, control) for name, control in controls.items()}
        self.pictures: list[ipywidgets.Image] = []
        self.caption = ipywidgets.HTML()
        self._cards: list[ipywidgets.VBox] = []
        self._panels = ipywidgets.HBox()
        # A photo stays as it is: only what has no menu of photos goes back to its first value.
        self.starts = {name: each.value for name, each in self.controls.items() if not hasattr(each, "menu")}
        self.reset = ipywidgets.Button(description="Reset", layout={"width": "auto"})
        self.reset.on_click(lambda _: self.set(**self.starts))
        self._slow = False
        row = ipywidgets.HBox(
            [*self.controls.values(), *[self.reset] * bool(self.starts)], layout={"flex_flow": "row wrap"}
        )
        super().__init__([row, self._panels, self.caption])
        self.redraw()  # Called directly, so that an error stops the notebook.
        for control in self.controls.values():
            control.observe(self.redraw, "value")

    def set(self, **values: Any) -> None:
        """Move several controls, and draw once."""
        self.paused = True
        try:
            for name, value in values.items():
                _move_without_echo(self.controls[name], value)
        finally:
            self.paused = False
        self.redraw()

    def redraw(self, _change: Any = None) -> None:
        if self.paused:
            return
        began = time.perf_counter()
        if self._slow:
            self.caption.value += " <em>Working...</em>"
        try:
            drawn = self.draw(**{name: control.value for name, control in self.controls.items()})
            panels, caption = drawn if isinstance(drawn, tuple) else (drawn, "")
            self._show(panels if isinstance(panels, Mapping) else {"": panels})
        except Exception as error:  # JupyterLab would hide it in the log console.
            self.caption.value = html.escape(f"{type(error).__name__}: {error}")
            raise
        self._slow = self._slow or time.perf_counter() - began > 0.025  # A browser adds about 50 ms.
        self.caption.value = html.escape(caption)

    def _show(self, panels: Mapping[str, np.ndarray]) -> None:
        while len(self.pictures) < len(panels):
            self.pictures.append(ipywidgets.Image(format="jpeg", layout={"max_width": "100%", "margin": "0"}))
            layout = {"min_width": "0", "margin": "2px", "align_items": "flex-start"}
            self._cards.append(ipywidgets.VBox([ipywidgets.HTML(), self.pictures[-1]], layout=layout))
        for card, (title, panel) in zip(self._cards, panels.items()):
            encoded = io.BytesIO()
            Image.fromarray(as_picture(panel)).save(encoded, "jpeg", quality=90, subsampling=0)
            card.children[0].value, card.children[1].value = html.escape(title), encoded.getvalue()
        self._panels.children = self._cards[: len(panels)]


class Player(ipywidgets.HBox, ipywidgets.ValueWidget):
    """A control for `explore`: a whole number from `low` to `high`, with a button that plays through them."""

    def __init__(
        self, description: str, low: int, high: int, value: int | None = None, step: int = 1
    ) -> None:
        self.min, self.max, self.value = low, high, low if value is None else value
        slider = ipywidgets.IntSlider(self.value, low, high, description=description)
        slider.style.description_width, slider.layout.width = "initial", "30em"
        play = ipywidgets.Play(self.value, low, high, step, interval=150)
        super().__init__([play, slider])
        ipywidgets.jslink((play, "value"), (slider, "value"))
        ipywidgets.link((slider, "value"), (self, "value"))


explore = Explorer
player = Player


def explore_point(draw: Draw, shape: tuple[int, ...], /, **controls: Any) -> Explorer:
    """As `explore`, and `draw` also gets `row` and `column` within `shape`: a click on the first panel."""
    widget = Explorer(draw, **{"row": (0, shape[0] - 1), "column": (0, shape[1] - 1), **controls})

    def move(click: dict[str, Any]) -> None:
        column, row = _pointed_pixel(click, shape)
        widget.set(row=row, column=column)

    ipyevents.Event(source=widget.pictures[0], watched_events=["click"]).on_dom_event(move)
    return widget


def explore_box(draw: Draw, shape: tuple[int, ...], box: Sequence[int], /, **controls: Any) -> Explorer:
    """As `explore`, and `draw` also gets `box`: x0, y0, x1, y1 within `shape`, dragged on the first panel."""
    height, width = shape[:2]

    def draw_box(across: tuple[int, int], down: tuple[int, int], **values: Any) -> Any:
        return draw(box=(across[0], down[0], across[1] + 1, down[1] + 1), **values)

    across = ipywidgets.IntRangeSlider(value=(box[0], box[2] - 1), max=width - 1, description="Columns")
    down = ipywidgets.IntRangeSlider(value=(box[1], box[3] - 1), max=height - 1, description="Rows")
    widget, start = Explorer(draw_box, **{"across": across, "down": down, **controls}), None

    def drag(event: dict[str, Any]) -> None:
        nonlocal start
        if event["type"] == "dragstart":  # Watched only to stop the browser dragging the picture itself.
            return
        here = _pointed_pixel(event, shape)
        if event["type"] == "mousedown":
            start = here
        elif start is not None and (event["buttons"] or event["type"] == "mouseup"):
            spans = np.sort([start, here], 0).T.tolist()
            widget.set(across=spans[0], down=spans[1])
        if not event["buttons"]:
            start = None

    for events, wait in ((["mousedown", "mouseup", "dragstart"], 0), (["mousemove"], 40)):
        options = {"watched_events": events, "wait": wait, "prevent_default_action": True}
        ipyevents.Event(source=widget.pictures[0], **options).on_dom_event(drag)
    return widget


def check(widget: Explorer) -> dict[str, float]:
    """Drive each control to its extremes, then all at once, so that a position that raises fails here.

    Returns each control's slowest answer in seconds, drawing included, and leaves the controls as they were.
    """
    seconds, lows, highs = {}, {}, {}
    for name, control in widget.controls.items():
        dial = getattr(control, "menu", control)
        start, positions, times = dial.value, _extremes(dial), []
        for position in (*positions, start):
            began = time.perf_counter()
            dial.value = position
            times.append(time.perf_counter() - began)
        seconds[name] = max(times)
        if dial is control and positions:
            lows[name], highs[name] = positions[0], positions[-1]
    for values in (lows, highs, {name: widget.controls[name].value for name in lows}):
        widget.set(**values)
    return seconds


def _move_without_echo(control: ipywidgets.Widget, value: Any) -> None:
    """A live slider sends back each value that it is given, too late: that would undo a newer one."""
    live = getattr(control, "continuous_update", False)
    if live:
        control.continuous_update = False
    try:
        control.value = value
    finally:
        if live:
            control.continuous_update = True


def _pointed_pixel(event: Mapping[str, Any], shape: tuple[int, ...]) -> list[int]:
    """The column and row within `shape` under the mouse, whatever the picture's size on the screen."""
    # Not dataX and dataY: they are 0 while the browser loads a frame, which it does throughout a drag.
    on_screen = event["boundingRectWidth"], event["boundingRectHeight"]
    size = np.array(shape[1::-1])
    place = np.multiply((event["relativeX"], event["relativeY"]), size) // on_screen
    return place.clip(0, size - 1).astype(int).tolist()


def _control(name: str, given: Any) -> ipywidgets.Widget:
    control = ipywidgets.interactive.widget_from_abbrev(given)
    if not isinstance(control, ipywidgets.ValueWidget):
        raise ValueError(f"Cannot make a control of {name}={given!r}. Pass (low, high), a list or a widget.")
    if hasattr(control, "style"):
        control.description = control.description or name.replace("_", " ")
        control.style.description_width = "initial"
        if hasattr(control, "readout") and not control.layout.width:  # Words need more room than a name.
            control.layout.width = f"{18 + len(control.description) / 2}em"
    return control


def _extremes(control: ipywidgets.Widget) -> list[Any]:
    if hasattr(control, "options"):
        options = control.options.items() if isinstance(control.options, Mapping) else control.options
        values = [option[1] if isinstance(option, tuple) else option for option in options]
        return values if len(values) <= 16 else [values[0], values[-1]]
    if isinstance(control, ipywidgets.FloatLogSlider):
        return [control.base**control.min, control.base**control.max]
    if isinstance(control, ipywidgets.IntRangeSlider | ipywidgets.FloatRangeSlider):
        return [(control.min, control.min), (control.min, control.max), (control.max, control.max)]
    if hasattr(control, "min"):
        return [control.min, control.max]
    return [False, True] if isinstance(control.value, bool) else []
