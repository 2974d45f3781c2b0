from .bsds import bsds500 as bsds500, read_ground_truth as read_ground_truth
from .catalogue import SETS as SETS, load as load
from .photos import PHOTOS as PHOTOS, photo as photo
from .sample import CLASSES as CLASSES, VOID as VOID, Sample as Sample, Scene as Scene
from .scenes import toy as toy, toy_objects as toy_objects
