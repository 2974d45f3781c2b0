"""What a model is, and the table of their names. A new model is one class, and one row here."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import devices
from ._core.storage import notice
from ._core.working import WorkingImage
from .datasets import Sample

if TYPE_CHECKING:
    from .modern import Hierarchy


class Row(NamedTuple):
    """A class's address, so that only the model in use is imported, and its `gives`, for lists of names."""

    address: str
    gives: tuple[str, ...]


RESULTS = ("boundaries", "regions", "hierarchy")
MODELS = {
    "hfl": Row("hflhfs.hfl:Head", ("boundaries",)),
    "se": Row("hflhfs.hfl:Forest", ("boundaries",)),
    "hfs": Row("hflhfs.hfs:Merger", ("regions",)),
    "hfs-enhanced": Row("hflhfs.hfs:Merger", ("regions",)),
    "fast": Row("hflhfs.modern:Fast", RESULTS),
    "best": Row("hflhfs.modern:Best", RESULTS),
}
_class_at = cache(resolve_name)


class Model:
    """Weights and settings that give some of RESULTS, each by its own method and at the photo's size."""

    working_pixels: float = 512 * 512  # A larger photo is shrunk to this area first.
    gpu_library: str | None = None  # "torch" or "cupy"
    learns_from_regions = False

    def boundaries(self, image: WorkingImage) -> Any:
        raise NotImplementedError

    def regions(self, image: WorkingImage, scale: float) -> Any:
        raise NotImplementedError

    def hierarchy(self, image: WorkingImage) -> "Hierarchy":
        raise NotImplementedError

    def trained(self, samples: Sequence[Sample], effort: float) -> "Model":
        raise ValueError(f"A {type(self).__name__} has nothing to learn.")

    @property
    def gives(self) -> tuple[str, ...]:
        return tuple(name for name in RESULTS if getattr(type(self), name) is not getattr(Model, name))

    @property
    def guide(self) -> str | None:
        """The model whose boundaries this one reads when it is given none. None if it reads no map."""
        return None

    def application_scale(self, application: str) -> float:
        """The scale of its regions that suits "boxes" or "saliency"."""
        return 1.0

    def many_regions(self, openers: Sequence[Callable[[], WorkingImage]], scale: float, device: str) -> list:
        """`regions` for a batch. Each photo is opened only when its turn comes."""
        return [self.regions(opener(), scale) for opener in openers]

    def using(self, **parts: Any) -> "Model":
        """This model with other parts, as `boundaries` names them."""
        raise ValueError('backbone, backbone_weights and forest belong to model="hfl". Others take weights.')

    def place(self, device: str, photos: Sequence[Any] = ()) -> str:
        """Where this model runs on these photos: "cpu" or "cuda"."""
        if self.gpu_library is None:
            return devices.stay_on_cpu(device, photos)
        return devices.resolve(device, self.gpu_library, self.agrees_on_gpu, photos)

    @classmethod
    def agrees_on_gpu(cls) -> bool:
        """Whether a tiny job gives the CPU's result there."""
        raise NotImplementedError

    def open(self, image: Any, device: str, pixels: float | None = None, lines: Any = None) -> WorkingImage:
        """A photo at this model's working size, unless `pixels` gives another."""
        return WorkingImage(image, self.working_pixels if pixels is None else pixels, device, lines)


def choose(
    model: str | Model, need: str = "", weights: Any = None, table: Mapping[str, Row] = MODELS
) -> Model:
    """The model itself, or that of a name with its shipped or given `weights`. It must give `need`."""
    if isinstance(model, Model) and (not need or need in model.gives):
        if weights is not None:
            raise ValueError("A model object has its own weights. Pass it alone, or a name with weights.")
        return model
    if model not in (fitting := names(need, table)):
        given = repr(model) if isinstance(model, str | None) else f"a {type(model).__name__}"
        raise ValueError(f"model must be {' or '.join(map(repr, fitting))}, or such an object, not {given}.")
    notice(table[model].address)
    return _class_at(table[model].address).load(weights, model)


def names(need: str = "", table: Mapping[str, Row] = MODELS) -> list[str]:
    return [name for name, row in table.items() if not need or need in row.gives]


def trial_photo() -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8).repeat(13, 0).repeat(11, 1)
