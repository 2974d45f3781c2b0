"""Redraw the README's picture: `python docs/picture.py`."""

from pathlib import Path

import numpy as np
from PIL import Image

import hflhfs
from hflhfs import datasets, display

photo = datasets.photo("astronaut", side=384)
lines = hflhfs.boundaries(photo)
cuts = hflhfs.segment(photo), hflhfs.segment(photo, "hfs-enhanced", boundary_map=lines)
panels = [photo, display.draw_boundaries(lines), *(display.draw_regions(photo, cut) for cut in cuts)]
strip = np.hstack([np.pad(panel, ((0, 0), (3, 3), (0, 0)), constant_values=255) for panel in panels])
Image.fromarray(strip).save(Path(__file__).with_suffix(".jpg"), quality=90, subsampling=0)
