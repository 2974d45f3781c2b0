"""VGG16's weights for a machine that may be offline."""

import os
from pathlib import Path

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors.torch import save_file

from hflhfs._core.networks import REVISIONS
from hflhfs.hfl.backbone import filter_shapes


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
    name = "timm/vgg16.tv_in1k"
    found = os.environ.get("HFLHFS_VGG16") or try_to_load_from_cache(
        name, "model.safetensors", revision=REVISIONS[name]
    )
    if isinstance(found, str):
        return Path(found), "ImageNet weights"
    return save_random_weights(
        "vgg16", folder / "random.safetensors"
    ), "seeded RANDOM weights, as VGG16 is absent"
