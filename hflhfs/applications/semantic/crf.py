"""The dense CRF (Krähenbühl and Koltun 2011), with HFL's eigenvectors as a third term."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ... import devices
from ..._core.lines import separable_filter
from ..._core.sparse import Product
from ...images import ImageLike, as_rgb
from ...models import trial_photo
from .classes import as_probabilities
from .lattice import gaussian_filter

_CONTENDER = 0.1  # A class that nowhere reaches this share of the likeliest one cannot gather support.


@dataclass(frozen=True)
class CrfSettings:
    """DeepLab's weights and bandwidths, in pixels and 8-bit levels. More of either smooths more."""

    gaussian_weight: float = 3
    gaussian_sigma: float = 3
    bilateral_weight: float = 5
    position_sigma: float = 50
    colour_sigma: float = 3
    spectral_weight: float = 5
    spectral_sigma: float = 0.2
    """As a share of each eigenvector's range."""
    iterations: int = 10

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (0 < value < np.inf if name.endswith("sigma") else 0 <= value < np.inf):
                raise ValueError(f"{name} cannot be {value}. Sigmas are positive, and the rest at least 0.")
        if self.gaussian_weight + self.bilateral_weight + self.spectral_weight > 50:
            raise ValueError("The weights must sum to at most 50, or they overrule the classes.")


def dense_crf(
    image: ImageLike,
    probabilities: np.ndarray,
    eigenvectors: np.ndarray | None = None,
    settings: CrfSettings | None = None,
    device: str = "auto",
) -> np.ndarray:
    """Sharpen (C, H, W) probabilities by mean field, so that like pixels agree. Returns the same shape.

    With (H, W, k) `eigenvectors`, pixels on one side of the boundaries agree too.
    """
    image, settings = as_rgb(image), settings or CrfSettings()
    probabilities = as_probabilities(probabilities, image.shape, classes=None)
    device = devices.resolve(device, "torch", _agrees_on_gpu)
    return _mean_field(image, probabilities, eigenvectors, settings, device)


def _mean_field(
    image: np.ndarray, probabilities: np.ndarray, eigenvectors: Any, settings: CrfSettings, device: str
) -> np.ndarray:
    terms = []
    for weight, blur in _kernels(image, eigenvectors, settings, device):
        # Each pixel's message is divided by the root of its own and the sender's total link.
        norm = blur(torch.ones(image[..., 0].size, 1, device=device)).clamp(min=1e-20).rsqrt()
        terms.append((weight * norm, blur, norm))

    prior = torch.tensor(probabilities, device=device).flatten(1)
    contends = (prior / prior.amax(0)).amax(1) >= _CONTENDER
    unary = prior[contends].T.contiguous().clamp_(min=1e-12)
    # The others still take their share of each pixel's belief, but send and receive no messages.
    others, total = prior[~contends].sum(0)[:, None], torch.ones_like(unary[:, :1])
    beliefs, messages, scaled = unary.clone(), torch.empty_like(unary), torch.empty_like(unary)
    for _ in range(settings.iterations):
        messages.zero_()
        for gain, blur, norm in terms:
            messages.addcmul_(blur(torch.mul(beliefs, norm, out=scaled)), gain)
        torch.mul(messages.clamp_(max=80).exp_(), unary, out=beliefs)
        total = beliefs.sum(1, keepdim=True) + others
        beliefs /= total
    prior /= total.T
    prior[contends] = beliefs.T
    return prior.view(probabilities.shape).cpu().numpy()


def _kernels(
    image: np.ndarray, vectors: np.ndarray | None, settings: CrfSettings, device: str
) -> Iterator[tuple[float, Product]]:
    height, width, _ = image.shape
    position = np.indices((height, width), np.float32)[::-1].reshape(2, -1).T / settings.position_sigma
    if settings.gaussian_weight:
        yield settings.gaussian_weight, _plain_blur(height, width, settings.gaussian_sigma)
    if settings.bilateral_weight:
        colour = image.reshape(-1, 3) / np.float32(settings.colour_sigma)
        yield settings.bilateral_weight, gaussian_filter(np.hstack([position, colour]), device)
    if vectors is not None:
        if vectors.shape[:-1] != (height, width) or not np.isfinite(vectors).all():
            raise ValueError(f"eigenvectors must be finite and ({height}, {width}, k), not {vectors.shape}.")
        soft = vectors.reshape(height * width, -1)
        soft = soft / (np.ptp(soft, axis=0).clip(1e-6) * settings.spectral_sigma)
        yield settings.spectral_weight, gaussian_filter(np.hstack([position, soft]), device)


def _plain_blur(height: int, width: int, sigma: float) -> Product:
    reach = min(int(2.5 * sigma + 0.5), max(height, width))
    taps = np.exp(-((np.arange(-reach, reach + 1) / sigma) ** 2) / 2).tolist()

    def blur(values: torch.Tensor) -> torch.Tensor:
        padded = functional.pad(values.view(height, width, -1), (0, 0, *[reach] * 4))
        return separable_filter(padded, taps, (1, 0)).view(values.shape)

    return blur


def _agrees_on_gpu() -> bool:
    image = trial_photo()
    beliefs = torch.tensor(image / 99).float().softmax(2).permute(2, 0, 1).numpy()
    return devices.agree(lambda on: _mean_field(image, beliefs, image / 255, CrfSettings(), on), 0.01)
