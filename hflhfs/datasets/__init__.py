"""Images with human (or simulated) annotations, and a few bundled photos."""

from hflhfs.datasets.bsds import bsds500, read_ground_truth
from hflhfs.datasets.photos import PHOTOS, photo
from hflhfs.datasets.sample import Sample
from hflhfs.datasets.scenes import toy

__all__ = ["PHOTOS", "Sample", "bsds500", "photo", "read_ground_truth", "toy"]
