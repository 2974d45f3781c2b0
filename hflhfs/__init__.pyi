from . import api as api, applications as applications, course as course, datasets as datasets
from . import devices as devices, display as display, evaluation as evaluation, hfl as hfl, hfs as hfs
from . import images as images, models as models, modern as modern, training as training
from .api import boundaries as boundaries, hierarchy as hierarchy, segment as segment
from .api import segment_batch as segment_batch
from .applications import eigenvectors as eigenvectors, proposals as proposals, saliency as saliency
from .applications import semantic_boundaries as semantic_boundaries
from .applications import semantic_segmentation as semantic_segmentation
from .images import read_image as read_image
from .training import train as train
