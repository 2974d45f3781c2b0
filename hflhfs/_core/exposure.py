"""A dark or hazy photo is stretched to the range that the models learned on. Others are left as they are."""

from typing import Any

import numpy as np

FULL_SPAN = 240  # of 255 levels, as is usual in BSDS500
DIM_SPANS = (128, 144)  # The stretch fades out between these. Hardly a photo of BSDS500 is under the second.
MOST_GAIN = 16  # Past this, the steps between 8-bit levels would pass for edges.


def well_exposed(photo: Any) -> Any:
    """An (H, W, 3) uint8 photo on either device, stretched if it needs that, and otherwise itself."""
    glance = np.sort(_sample(photo, 20), axis=None, kind="stable")
    if int(glance[-1 - len(glance) // 150]) - int(glance[len(glance) // 150]) >= DIM_SPANS[1]:
        return photo
    gain, offset = stretch(_sample(photo, 128), MOST_GAIN)
    if gain == 1:
        return photo
    table = np.rint(np.arange(256) * gain + offset).clip(0, 255).astype(np.uint8)
    if isinstance(photo, np.ndarray):
        import cv2

        return cv2.LUT(photo, table)
    if hasattr(photo, "new_tensor"):
        return photo.new_tensor(table)[photo.int()]
    import cupy

    return cupy.asarray(table)[photo]


def stretch(sample: np.ndarray, most_gain: float) -> tuple[float, float]:
    """The gain and offset for a photo, from an (h, w, C) `sample` of it on a scale of 0 to 255."""
    values = sample.astype(np.float32)
    low, high = np.percentile(values, [0.1, 99.9]).tolist()
    if high - low >= DIM_SPANS[1] or _is_blank(values, level=MOST_GAIN / most_gain):
        return 1, 0
    if len(np.unique(values)) <= 6:  # A drawing's few tones are meant, though it may still be too dark.
        low = 0
    span = max(high - low, 1e-3)
    gain = float(np.interp(span, DIM_SPANS, (min(FULL_SPAN / span, most_gain), 1)))
    # The room that is left is shared between black and white as it was before.
    return gain, low * (255 - span * gain) / max(255 - span, 1) - low * gain


def _is_blank(values: np.ndarray, level: float) -> bool:
    """Whether it holds only noise and even shading, which a stretch would turn into false boundaries."""
    noise = np.median(np.abs(np.diff(values, axis=int(values.shape[1] > 1), prepend=0)))
    for _ in range(2):  # The means of up to 16 cells each way.
        values = np.array([part.mean(0) for part in np.array_split(values, min(len(values), 16))]).swapaxes(
            0, 1
        )
    bends = max(np.abs(np.diff(values, 2, axis)).max(initial=0) for axis in (0, 1))
    return bool(bends <= 3 * noise + 2.5 * level)


def _sample(photo: Any, side: int) -> np.ndarray:
    some = photo[:: max(photo.shape[0] // side, 1), :: max(photo.shape[1] // side, 1)]
    return (
        some if isinstance(some, np.ndarray) else some.get() if hasattr(some, "get") else some.cpu().numpy()
    )
