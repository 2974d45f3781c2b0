"""What pretrained networks share: their download, their input and their precision."""

from pathlib import Path

import torch
from tqdm import tqdm  # in plain text, since a widget's state is not saved with a notebook

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's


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

    source = repository, "model.safetensors"
    cached = try_to_load_from_cache(*source)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(*source, tqdm_class=tqdm))
    except Exception as error:  # the hub's client raises its HTTP library's own kinds
        cause = f"https://huggingface.co/{repository} ({type(error).__name__})"
        raise OSError(f"Could not download model.safetensors from {cause}. {advice}") from error
