"""One execution of one notebook: its size, its data, its cached stages and what it leaves behind."""

import dataclasses
import json
import logging
import lzma
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from .. import datasets
from .._core.checks import check_choice
from .._core.files import atomic_write, cache_folder
from .._core.threads import describe_cpu
from ..datasets import Sample, Scene
from ..display import counted
from .scoring import Scores
from .stages import Stage

SIZES = ("toy", "quick", "full")
_NO_DATA = {"data": None, "count": None}


class Run:
    """The notebook called `name`, run at `size`: "toy", "quick" or "full"."""

    # A stage that uses only these stays shared between sizes. Any other use keys it by the size.
    KEYLESS = ("map", "stage")

    def __init__(self, name: str, size: str) -> None:
        check_choice("size", size, SIZES)
        self.name, self.size = name, size
        self.folder = cache_folder() / "runs" / size / name
        self._captions: dict[str, dict[str, Any]] = {}
        self._figures: dict[str, Any] = {}
        self._counts: dict[str, Any] = {}
        log_to_stdout()

    def __repr__(self) -> str:
        return f"Run({self.name!r}, {self.size!r})"

    def pick[T](self, *, toy: T, quick: T, full: T) -> T:
        """The value for this run's size."""
        return {"toy": toy, "quick": quick, "full": full}[self.size]

    def data(self, split: str, *, quick: int = 8, toy: int = 4) -> list[Sample]:
        """`toy` toy scenes, the first `quick` BSDS500 images of `split`, or all of it."""
        count = quick if self.size == "quick" else None
        samples = datasets.toy(split, toy) if self.size == "toy" else datasets.bsds500(split, count)
        self._captions[split] = _source(samples)
        return samples

    def scenes(
        self, name: str, split: str, *, full: int | None = None, quick: int = 8, toy: int = 4, **options: Any
    ) -> list[Scene]:
        """Toy scenes with objects, or the first few of `datasets.load(name, split, **options)`."""
        if self.size == "toy":
            scenes = datasets.toy_objects(split, toy)
        else:
            scenes = datasets.load(name, split, quick if self.size == "quick" else full, **options)
        self._captions[split] = _source(scenes)
        return scenes

    def describe(self, samples: Sequence[Sample | Scene], split: str = "test") -> str:
        """A caption such as "BSDS500 test, 200 images". The samples know their own `split`."""
        return f"{_source(samples)['data']}, {counted(len(samples), 'image')}"

    @property
    def hardware(self) -> str:
        """The processor and the number of cores that this process may use, after any GPU in use."""
        on_gpu = "torch" in sys.modules and (cuda := sys.modules["torch"].cuda).is_initialized()
        return f"{cuda.get_device_name()}; {describe_cpu()}" if on_gpu else describe_cpu()

    def record(
        self, name: str, value: Any, samples: Sequence[Sample | Scene] | None = None, split: str = "test"
    ) -> None:
        """Store a figure with its hardware and its data: `samples`, else what that split last gave.

        `value` is anything JSON holds, and may contain NumPy values and dataclasses. Of a dict of
        `Scores`, each image's counts are stored too, for `recorded_scores`.
        """
        if isinstance(value, dict) and any(isinstance(each, Scores) for each in value.values()):
            text = json.dumps({row: (s.task, s.counts) for row, s in value.items()}, default=_jsonable)
            self._counts[name] = json.loads(text, parse_float=lambda digits: round(float(digits), 5))
            with atomic_write(self.folder / "results.json.xz") as partial:
                partial.write_bytes(lzma.compress(json.dumps(self._counts, separators=(",", ":")).encode()))
            value = {row: scores.figures for row, scores in value.items()}
        source = self._captions.get(split, _NO_DATA) if samples is None else _source(samples)
        value = json.loads(json.dumps(value, default=_jsonable, allow_nan=False))
        self._figures[name] = {"value": value, **source, "hardware": self.hardware}
        with atomic_write(self.folder / "results.json") as partial:
            partial.write_text(json.dumps(self._figures, indent=1) + "\n")

    def weights_path(self, name: str) -> Path:
        """Where to save weights that this run trained. Only `hflhfs publish` ships them."""
        (self.folder / "weights").mkdir(parents=True, exist_ok=True)
        return self.folder / "weights" / f"{name}.npz"

    def stage(self, function: Callable[..., Any]) -> Stage:
        """Cache a function on disk, as in `@run.stage`. It runs again when its code or its weights change."""
        return Stage(function)

    def map(self, function: Callable, items: Iterable, *args: Any, jobs: int = -1, **kwargs: Any) -> list:
        """`[function(item, *args, **kwargs) for item in items]` on `jobs` threads, cached item by item."""
        return (function if isinstance(function, Stage) else Stage(function)).map(items, args, kwargs, jobs)

    def key_parts(self) -> list[Any]:
        """What a stage that consults this run depends on."""
        return [self.size, datasets.toy if self.size == "toy" else datasets.bsds500]


def log_to_stdout() -> None:
    """Jupyter paints stderr red, and which device runs is news, not a fault."""
    if not (log := logging.getLogger("hflhfs")).handlers:
        log.addHandler(logging.StreamHandler(sys.stdout))


def _source(samples: Sequence[Sample | Scene]) -> dict[str, Any]:
    return {"data": " and ".join(dict.fromkeys(sample.source for sample in samples)), "count": len(samples)}


def _jsonable(value: Any) -> Any:
    if not (dataclasses.is_dataclass(value) or hasattr(value, "tolist")):
        raise ValueError(f"Cannot record a {type(value).__name__}. Use numbers, text, lists and dicts.")
    return value.tolist() if hasattr(value, "tolist") else vars(value)
