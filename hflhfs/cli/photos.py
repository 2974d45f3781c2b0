"""`hflhfs demo`, `boundaries` and `segment`: results for photos."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import hflhfs

from . import batch


def register(command: Callable) -> None:
    devices = {"choices": ("auto", "cpu", "cuda"), "default": "auto"}
    add = command(demo)
    add("--device", **devices)
    add("-o", "--output", type=Path, default="hflhfs-demo", metavar="DIR", help="folder (%(default)s)")
    for run, need in ((boundaries, "boundaries"), (segment, "regions")):
        add, models = command(run), hflhfs.models.names(need)
        add("inputs", nargs="+", type=Path, metavar="INPUT", help="image files, or folders of them")
        add("-o", "--output", type=Path, required=True, metavar="DIR", help="folder for the results")
        add("--device", **devices)
        add("--model", default=models[0], help=", ".join(models) + " (%(default)s)")
        add("--weights", type=Path, metavar="FILE", help="your own weights for the model")
        add("--working-pixels", type=float, metavar="N", help="shrink larger photos to this area first")
        if run is boundaries:
            add("--backbone-weights", type=Path, metavar="FILE", help="VGG's, instead of the download")
        else:
            add("--scale", type=float, default=1.0, help="larger gives fewer regions; try 0.125 to 16 (1)")


def boundaries(arguments: Namespace) -> int:
    """find the boundaries in photos"""
    options = _options(arguments, "boundaries")
    method = partial(hflhfs.boundaries, backbone_weights=arguments.backbone_weights, **options)
    return 0 if batch.process(arguments.inputs, arguments.output, method, batch.BOUNDARY_OUTPUTS) else 1


def segment(arguments: Namespace) -> int:
    """divide photos into regions"""
    method = partial(hflhfs.segment, scale=arguments.scale, **_options(arguments, "regions"))
    return 0 if batch.process(arguments.inputs, arguments.output, method, batch.REGION_OUTPUTS) else 1


def demo(arguments: Namespace) -> None:
    """run both methods on a bundled photo"""
    image, folder, device = hflhfs.datasets.photo(), arguments.output, arguments.device
    for name in ("photo.jpg", "regions.jpg", "boundaries.png"):
        batch.check_replaceable(folder / name)
    batch.save(folder / "photo.jpg", image)
    labels = hflhfs.segment(image, _announced("hfs", device), device=device)
    batch.save(folder / "regions.jpg", hflhfs.display.draw_regions(image, labels))
    print(f"Wrote {folder / 'photo.jpg'} and its {labels.max() + 1} regions, {folder / 'regions.jpg'}")
    model = _announced("hfl", device, note=". The first run downloads VGG16 (553 MB).")
    lines = hflhfs.boundaries(image, model=model, device=device)
    batch.save(folder / "boundaries.png", hflhfs.display.draw_boundaries(lines))
    print(f"Wrote {folder / 'boundaries.png'}")


def _options(arguments: Namespace, need: str) -> dict[str, Any]:
    model = _announced(arguments.model, arguments.device, need, arguments.weights)
    return {"model": model, "device": arguments.device, "working_pixels": arguments.working_pixels}


def _announced(name: str, device: str, need: str = "", weights: Path | None = None, note: str = "") -> Any:
    from .._core.jit import announce_compiling

    announce_compiling()
    model = hflhfs.models.choose(name, need, weights)
    if model.guide:
        note = f", with its boundaries on {hflhfs.models.choose(model.guide).place(device)}"
    print(f"Running {name} on {model.place(device)}{note}", flush=True)
    return model
