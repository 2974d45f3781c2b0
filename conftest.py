"""What the examples in the package's docstrings may use."""

import pytest
from PIL import Image

import hflhfs


@pytest.fixture(scope="session")
def _examples(doctest_namespace, tmp_path_factory):
    photos, labels = tmp_path_factory.mktemp("photos"), tmp_path_factory.mktemp("labels")
    for sample in hflhfs.datasets.toy("train", 2):
        Image.fromarray(sample.image).save(photos / f"{sample.name}.png")
        Image.fromarray(sample.segmentations[0]).save(labels / f"{sample.name}.png")
    doctest_namespace.update(hflhfs=hflhfs, my_photos=photos, my_labels=labels)


@pytest.fixture(autouse=True)
def _for_docstrings_only(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("_examples")
