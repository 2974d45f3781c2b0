import numpy as np
import pytest
from skimage.morphology import thin

from hflhfs.datasets import PHOTOS, bsds500, photo, toy


def test_the_real_set_loads(bsds_root):
    samples = bsds500("val")
    assert len(samples) == 100 and [s.name for s in samples] == sorted(s.name for s in samples)
    for sample in samples:
        assert sample.boundaries.shape == sample.segmentations.shape
        assert sample.boundaries.shape[1:] == sample.image.shape[:2] and 0 < sample.boundaries.mean() < 0.1


def test_toy_scenes_repeat_and_their_annotators_disagree():
    samples = toy("train", 4)
    assert np.array_equal(samples[1].image, toy("train", 2)[1].image)
    assert not np.array_equal(samples[0].image, toy("test", 1)[0].image)
    for sample in samples:
        assert sample.image.shape == (161, 241, 3) and sample.boundaries.shape == (5, 161, 241)
        assert len({labels.max() for labels in sample.segmentations}) > 1
        assert all(lines.any() and np.array_equal(thin(lines), lines) for lines in sample.boundaries)


@pytest.mark.parametrize("name", PHOTOS)
def test_bundled_photos_are_in_colour(name):
    image = photo(name, side=100)
    assert max(image.shape) == 100 and image.dtype == np.uint8 and np.ptp(image, axis=2).max() > 50


def test_a_wrong_request_lists_the_choices():
    for call, cause in ((lambda: bsds500("all"), "trainval"), (lambda: photo("dog"), "cat")):
        with pytest.raises(ValueError, match=cause):
            call()
