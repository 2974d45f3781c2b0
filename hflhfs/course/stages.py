"""Expensive functions whose results wait on disk, keyed by what made them."""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import joblib

from ..files import PACKAGE, atomic_write, cache_folder
from .fingerprint import fingerprint


class Stage:
    """`function`, computed once for each set of arguments. `uses` names the shipped weights it may load."""

    def __init__(self, function: Callable[..., Any], uses: Sequence[str] = ()) -> None:
        functools.update_wrapper(self, function, updated=())
        self.__wrapped__ = function
        names = [uses] if isinstance(uses, str) else sorted(uses)
        self.weight_files = [PACKAGE / "weights" / f"{name}.npz" for name in names]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = inspect.signature(self.__wrapped__).bind(*args, **kwargs).arguments
        return self._load_or_compute(fingerprint(self, dict(arguments)), args, kwargs)

    def map(
        self, items: Iterable[Any], args: tuple[Any, ...], kwargs: dict[str, Any], jobs: int
    ) -> list[Any]:
        from tqdm.auto import tqdm

        shared = fingerprint(self, args, sorted(kwargs.items()))
        call = joblib.delayed(self._load_or_compute)
        calls = [call(fingerprint(shared, item), (item, *args), kwargs) for item in items]
        results = joblib.Parallel(jobs, prefer="threads", return_as="generator")(calls)
        return list(tqdm(results, getattr(self, "__name__", None), len(calls), leave=False, delay=1))

    def _load_or_compute(self, key: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        path = cache_folder() / "stages" / f"{key}.joblib"
        if path.exists():
            return joblib.load(path)
        result = self.__wrapped__(*args, **kwargs)
        with atomic_write(path) as partial:
            joblib.dump(result, partial)
        return result
