"""What a lesson needs beside its own code: annotated photos, a diagram, and checks for its exercises."""

from collections.abc import Callable
from runpy import run_path
from typing import Any, NamedTuple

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

    def diagram(self, *arrows: Any, **options: Any) -> None:
        """Draw a list of (from, to, label) arrows from left to right, with the `marked` boxes filled."""
        _beside_lessons("support/diagrams.py")["diagram"](*arrows, **options)

    def check(self, answer: Callable) -> None:
        """Try an exercise's function, and print either "Right" or the first input that fails, with a hint."""
        print(self.verdict(answer.__name__, answer))

    def verdict(self, name: str, answer: Callable) -> str:
        exercises = _beside_lessons(f"checks/lesson_{self.number}.py")["CASES"]
        check_choice("The exercise's name", name, exercises)
        return _beside_lessons("support/judge.py")["verdict"](name, answer, exercises[name])


def _beside_lessons(name: str) -> dict[str, Any]:
    return run_path(str(HOME / "notebooks" / name))
