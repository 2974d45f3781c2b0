"""Expensive functions whose results wait on disk, keyed by what made them."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import joblib
from tqdm import tqdm

from .._core import storage
from .._core.files import atomic_write, cache_folder
from .fingerprint import fingerprint

type Digests = dict[str | Path, str]
"""The fingerprint of each model and weights file that a stage loaded, by what `storage.notice` was told."""


class Stage:
    """`function`, computed once for each set of arguments, and again if a model that it loaded changes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self.__wrapped__ = function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = inspect.signature(self.__wrapped__).bind(*args, **kwargs).arguments
        result, loaded = self._load_or_compute(fingerprint(self, dict(arguments)), args, kwargs, {})
        storage.notice(*loaded)  # A stage that called this one depends on the same.
        return result

    def map(self, items: Iterable[Any], args: tuple, kwargs: dict[str, Any], jobs: int) -> list[Any]:
        known: Digests = {}
        shared, call = fingerprint(self, args, sorted(kwargs.items())), joblib.delayed(self._load_or_compute)
        calls = [call(fingerprint(shared, item), (item, *args), kwargs, known) for item in items]
        results = joblib.Parallel(jobs, prefer="threads", return_as="generator")(calls)
        # In a notebook it is plain text too, since a widget's state is not saved.
        where: dict = {"file": sys.stdout} if "ipykernel" in sys.modules else {"disable": None}
        entries = list(tqdm(results, getattr(self, "__name__", None), len(calls), False, delay=1, **where))
        storage.notice(*(source for _, loaded in entries for source in loaded))
        return [result for result, _ in entries]

    def _load_or_compute(self, key: str, args: tuple, kwargs: dict, known: Digests) -> tuple[Any, Digests]:
        path = cache_folder() / "stages" / f"{key}.joblib"
        if path.exists():
            result, loaded = joblib.load(path)
            if loaded == _digests(loaded, known):
                return result, loaded
        sources = storage.watchers.setdefault(token := object(), set())
        try:
            result = self.__wrapped__(*args, **kwargs)
        finally:
            del storage.watchers[token]
        with atomic_write(path) as partial:
            joblib.dump(entry := (result, _digests(sources.copy(), known)), partial)
        return entry


def _digests(sources: Iterable[str | Path], known: Digests) -> Digests:
    for source in set(sources) - known.keys():
        is_class = isinstance(source, str) and ":" in source
        known[source] = fingerprint(resolve_name(str(source)) if is_class else storage.path_of(source))
    return {source: known[source] for source in sources}
