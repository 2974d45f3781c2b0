"""Tries a reader's answer on an exercise's cases, and puts the outcome in words. `Lesson.check` runs it."""

import reprlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hflhfs.course import Case


def verdict(name: str, answer: Callable, cases: Sequence[Case]) -> str:
    for case in cases:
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
    return f"Right: {name} passes all {len(cases)} checks."


def _same(result: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, tuple):
        alike = np.iterable(result) and len(result := list(result)) == len(expected)
        return alike and all(_same(*pair, tolerance) for pair in zip(result, expected))
    try:
        values = np.asarray(result.tolist() if hasattr(result, "tolist") else result, float)
    except TypeError, ValueError:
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
