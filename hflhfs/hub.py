"""Pretrained networks' files, downloaded once from Hugging Face."""

from pathlib import Path


def download(repository: str, advice: str = "Connect once: after that it works offline.") -> Path:
    """A repository's `model.safetensors`. A cached copy is used with no call to the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    source = repository, "model.safetensors"
    cached = try_to_load_from_cache(*source)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(*source))
    except Exception as error:  # the hub's client raises its HTTP library's own kinds
        raise OSError(
            f"Could not download model.safetensors from https://huggingface.co/{repository} "
            f"({type(error).__name__}). {advice}"
        ) from error
