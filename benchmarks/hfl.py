"""The whole `boundaries` call against one plain float32 pass of VGG16 at the paper's 1100x1100."""

from functools import partial

import torch
import torchvision

import hflhfs

from .timing import photos, report, side_by_side


def main() -> None:
    ours = {
        f"boundaries, {model}": partial(hflhfs.boundaries, model=model, device="cpu")
        for model in ("hfl", "se", "best", "fast")
    }
    # The 13 convolutions alone. Their speed does not depend on the weights, so none are loaded.
    plain = torch.inference_mode()(torchvision.models.vgg16().features[:30].eval().forward)
    upsampled = torch.rand(1, 3, 1100, 1100)
    calls = {"VGG16, 1100x1100": lambda _: plain(upsampled), **ours}
    report("3 photos, 481x321", side_by_side(calls, photos(481, 321, count=3), 1))


if __name__ == "__main__":
    main()
