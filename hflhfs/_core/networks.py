"""What pretrained networks share: their download, their input and their precision."""

from pathlib import Path

import torch
from tqdm import tqdm  # in plain text, since a widget's state is not saved with a notebook

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
# Our heads were trained on these very weights.
REVISIONS = {
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "timm/vit_small_patch14_dinov2.lvd142m": "4610ca143709d58a633b6397a74412c2c3842454",
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
}


def standardise(planes: torch.Tensor) -> torch.Tensor:
    """(N, 3, H, W) in [0, 1], shifted and scaled by ImageNet's mean and deviation."""
    mean, deviation = planes.new_tensor([MEAN, DEVIATION])[..., None, None]
    return (planes - mean) / deviation


def fastest_dtype(device: str) -> torch.dtype:
    """Half precision wherever the hardware has it."""
    if device != "cpu":
        return torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def download(repository: str, advice: str = "Connect once: after that it works offline.") -> Path:
    """A repository's `model.safetensors`. A cached copy is used with no call to the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    source: dict = {
        "repo_id": repository,
        "filename": "model.safetensors",
        "revision": REVISIONS.get(repository),
    }
    cached = try_to_load_from_cache(**source)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(**source, tqdm_class=tqdm))
    except Exception as error:  # the hub's client raises its HTTP library's own kinds
        cause = f"https://huggingface.co/{repository} ({type(error).__name__})"
        raise OSError(f"Could not download model.safetensors from {cause}. {advice}") from error
