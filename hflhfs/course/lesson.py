"""What a lesson needs beside its own code: a few annotated photos, and checks for its exercises."""

import reprlib
from collections.abc import Callable
from runpy import run_path
from typing import Any, NamedTuple

import numpy as np

from .. import datasets, display
from .._core.checks import check_choice
from .._core.files import HOME
from .run import SIZES, log_to_stdout


class Case(NamedTuple):
    """One try of an exercise. A list of them runs in order, so put the smallest first."""

    arguments: tuple
    expected: Any
    hint: str
    tolerance: float = 1e-3
    through: Callable | None = None
    """Makes `expected`'s kind of value from the result, if that is a module, say, or has no fixed order."""


class Lesson:
    """The lesson numbered `number`. At `size="toy"` it uses generated scenes in place of BSDS500."""

    def __init__(self, number: str, size: str = "quick") -> None:
        check_choice("size", size, SIZES)
        self.number, self.size = number, size
        display.use_style()
        log_to_stdout()

    def samples(self, split: str, count: int) -> list[datasets.Sample]:
        """The first `count` annotated photos of a split. A toy run gets at most three scenes."""
        return datasets.toy(split, min(count, 3)) if self.size == "toy" else datasets.bsds500(split, count)

    def check(self, answer: Callable) -> None:
        """Try an exercise's function, and print either "Right" or the first input that fails, with a hint."""
        print(self.verdict(answer.__name__, answer))

    def verdict(self, name: str, answer: Callable) -> str:
        exercises = run_path(str(HOME / "notebooks" / "checks" / f"lesson_{self.number}.py"))["CASES"]
        check_choice("The exercise's name", name, exercises)
        for case in exercises[name]:
            call = f"{name}({', '.join(map(_brief, case.arguments))})"
            try:
                with np.errstate(all="ignore"):
                    if (result := answer(*case.arguments)) is None or result is ...:
                        return f"Not yet: {name} returns nothing. Put your code in place of the three dots."
                    result = case.through(result) if case.through else result
            except Exception as error:  # Whatever went wrong, the reader needs the input that caused it.
                return f"Not yet: {call} raised {type(error).__name__}: {error}\n{case.hint}"
            if not _same(result, case.expected, case.tolerance):
                return f"Not yet: {call} gave {_brief(result)}.\n{case.hint}"
        return f"Right: {name} passes all {len(exercises[name])} checks."


def _same(result: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, tuple):
        alike = np.iterable(result) and len(result := list(result)) == len(expected)
        return alike and all(_same(*pair, tolerance) for pair in zip(result, expected))
    try:
        values = np.asarray(result.tolist() if hasattr(result, "tolist") else result, float)
    except (TypeError, ValueError):
        return isinstance(result, type(expected)) and result == expected
    return values.shape == np.shape(expected) and np.allclose(values, expected, rtol=0, atol=tolerance)


def _brief(value: Any) -> str:
    if getattr(value, "dtype", None) is not None and np.prod(value.shape) > 64:
        return f"an array of shape {tuple(value.shape)}"
    if hasattr(value, "tolist"):
        values = np.array(value.tolist())
        return repr((values.round(4) if values.dtype.kind == "f" else values).tolist())
    if isinstance(value, list | tuple) and len(value) <= 16:
        return "[{}]".format(", ".join(map(_brief, value)))
    return getattr(value, "__name__", None) or reprlib.repr(value)
