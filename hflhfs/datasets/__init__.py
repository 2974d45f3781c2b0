"""Images with human (or simulated) annotations, and a few bundled photos."""

from .bsds import bsds500, read_ground_truth
from .photos import PHOTOS, photo
from .sample import Sample
from .scenes import toy

__all__ = ["PHOTOS", "Sample", "bsds500", "photo", "read_ground_truth", "toy"]
