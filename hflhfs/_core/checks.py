"""Refusing a wrong argument, in words that name the fix."""

from collections.abc import Collection
from typing import Any

import numpy as np


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}.")


def check_range(name: str, value: float, low: float, high: float, advice: str = "") -> None:
    if not low <= value <= high:
        raise ValueError(f"{name} must lie between {low:,} and {high:,}, not {value}. {advice}".strip())


def check_count(name: str, value: Any) -> None:
    if not (isinstance(value, int | np.integer) and value >= 1):
        raise ValueError(f"{name} must be a whole number, at least 1, not {value}.")


def check_size(found: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if found != wanted:
        raise ValueError(f"Its size is {found}, and the annotators' {wanted}. Both must have one size.")


def check_scale(scale: float) -> None:
    check_range("scale", scale, 0.01, 100, "Try 1; larger gives fewer regions.")
