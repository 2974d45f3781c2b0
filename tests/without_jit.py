"""Saves every kernel's results on a tiny photo, to compare runs with and without NUMBA_DISABLE_JIT."""

import sys

import numpy as np

import hflhfs
from hflhfs import datasets, evaluation, hfl, hfs

photo = datasets.photo("coffee", side=42)
lines = hflhfs.boundaries(photo, "fast")
beliefs = np.moveaxis(np.eye(2, dtype=np.float32)[(photo[..., 0] > 128) * 1] * 0.4 + 0.3, 2, 0)
labels, sample = hflhfs.segment(photo), datasets.toy("val", 1)[0]
corner = datasets.Sample(
    "", sample.image[60:92, :32], sample.segmentations[:1, 60:92, :32], sample.boundaries[:1, 60:92, :32]
)
results = {
    "hfs": labels,
    "hfs, shrunk": hflhfs.segment(photo.repeat(2, 0).repeat(2, 1), working_pixels=1200),
    "hfs-enhanced": hflhfs.segment(photo, "hfs-enhanced", boundary_map=lines),
    "features": hfs.pair_features(hfs.superpixels(photo, costly=True).graph),
    "se": hflhfs.boundaries(photo[:12, :12], "se"),
    "forest": hfl.train_forest([corner], patches=40, trees=1).thresholds[:1],
    "fast": lines,
    "tree": hflhfs.hierarchy(np.pad(np.ones((6, 6)), 20)).contours,
    "boxes": hflhfs.proposals(photo, "bing-mtse", 3)[0],
    "saliency": hflhfs.saliency(photo),
    "eigenvectors": hflhfs.eigenvectors(lines, 1),
    "crf": hflhfs.applications.dense_crf(photo, beliefs),
    "matches": evaluation.count_matches(lines, evaluation.label_boundaries(labels)[None], 3, 0.05),
    "vi": evaluation.compare_regions([labels], photo[None, ..., 0] // 64).vi,
}
np.savez(sys.argv[1], **results)
