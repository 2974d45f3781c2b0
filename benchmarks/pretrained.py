"""The pretrained networks' weights, for a machine that may be offline."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors.torch import save_file

from hflhfs._core.networks import REVISIONS
from hflhfs.hfl.backbone import filter_shapes
from hflhfs.modern import backbones

TRANSFORMERS = {  # timm's name for each, and what its file puts before the names of its tensors
    "timm/vit_small_patch14_dinov2.lvd142m": ("vit_small_patch14_dinov2", ""),
    "facebook/sam2.1-hiera-tiny": ("sam2_hiera_tiny", "vision_encoder.backbone."),
}


def save_random_weights(name: str, path: Path) -> Path:
    """Seeded filters, scaled so that activations keep their size. They cost as much to run as real ones."""
    random = torch.Generator().manual_seed(0)
    state = {
        key: torch.randn(shape, generator=random) * ((2 / 9 / shape[1]) ** 0.5 if len(shape) > 1 else 0.01)
        for key, shape in filter_shapes(name).items()
    }
    save_file(state, path)
    return path


def weights_without_download(folder: Path) -> tuple[Path, str]:
    """The file that HFLHFS_VGG16 names, else the downloaded one, else random weights; and which it is."""
    if found := os.environ.get("HFLHFS_VGG16") or _downloaded("timm/vgg16.tv_in1k"):
        return Path(found), "ImageNet weights"
    return save_random_weights("vgg16", folder / "random.safetensors"), "seeded RANDOM weights"


@contextmanager
def transformers_without_download(folder: Path) -> Iterator[str]:
    """Meanwhile DINOv2 and Hiera have seeded random weights, unless both are downloaded. Says which."""
    if all(map(_downloaded, TRANSFORMERS)):
        yield "their downloaded weights"
        return
    import timm

    def random_file(repository: str) -> Path:
        architecture, prefix = TRANSFORMERS[repository]
        torch.manual_seed(0)
        state = timm.create_model(architecture).state_dict()
        state = {prefix + name: values for name, values in state.items() if not name.startswith("head.")}
        save_file(state, path := folder / f"{architecture}.safetensors")
        return path

    try:
        with patch.object(backbones, "download", random_file):
            yield "seeded RANDOM weights"
    finally:
        backbones._network.cache_clear()


def _downloaded(repository: str) -> str | None:
    found = try_to_load_from_cache(repository, "model.safetensors", revision=REVISIONS[repository])
    return found if isinstance(found, str) else None
