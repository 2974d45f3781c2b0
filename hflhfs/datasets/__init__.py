"""Images with human (or simulated) annotations, and a few bundled photos."""

from .bsds import bsds500, read_ground_truth
from .catalogue import SETS, load
from .objects import CLASSES, VOID, Scene
from .pascal import sbd, voc
from .photos import PHOTOS, photo
from .salient import salient
from .sample import Sample
from .scenes import toy, toy_objects

__all__ = [
    "CLASSES",
    "PHOTOS",
    "SETS",
    "VOID",
    "Sample",
    "Scene",
    "bsds500",
    "load",
    "photo",
    "read_ground_truth",
    "salient",
    "sbd",
    "toy",
    "toy_objects",
    "voc",
]
