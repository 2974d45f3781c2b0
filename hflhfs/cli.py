"""The `hflhfs` command. Each subcommand imports what it needs, so that --help answers at once."""

import argparse
import atexit
import gc
import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import hflhfs

Arguments = argparse.Namespace


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0, or 1 after printing what went wrong."""
    if argv is None:  # The process is ours. Sweeping numba's and torch's objects would take a fifth of a run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    if rest and arguments.run is not lab:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    arguments.rest = rest
    try:
        return arguments.run(arguments) or 0
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError, hflhfs.devices.DeviceError) as error:
        print(f"hflhfs: {error}", file=sys.stderr)
        return 1


def boundaries(arguments: Arguments) -> int:
    """find the boundaries in photos"""
    from .batch import BOUNDARY_OUTPUTS, process

    method = partial(hflhfs.boundaries, **_model_options(arguments))
    return 0 if process(arguments.inputs, arguments.output, method, BOUNDARY_OUTPUTS) else 1


def segment(arguments: Arguments) -> int:
    """divide photos into regions"""
    from .batch import REGION_OUTPUTS, process

    method = partial(hflhfs.segment, scale=arguments.scale, **_model_options(arguments))
    return 0 if process(arguments.inputs, arguments.output, method, REGION_OUTPUTS) else 1


def demo(arguments: Arguments) -> None:
    """run both methods on a bundled photo"""
    from .batch import save
    from .datasets import photo
    from .display.drawing import draw_boundaries, draw_regions

    image, folder, device = photo(), arguments.output, arguments.device
    save(folder / "photo.jpg", image)
    _announce("hfs", device)
    labels = hflhfs.segment(image, model="hfs", device=device)
    save(folder / "regions.jpg", draw_regions(image, labels))
    print(
        f"Wrote {folder / 'photo.jpg'} and its {labels.max() + 1} regions, {folder / 'regions.jpg'}",
        flush=True,
    )
    _announce("hfl", device, ". The first run downloads VGG16 (553 MB).")
    save(folder / "boundaries.png", draw_boundaries(hflhfs.boundaries(image, model="hfl", device=device)))
    print(f"Wrote {folder / 'boundaries.png'}")


def evaluate(arguments: Arguments) -> None:
    """score a folder of predictions by the BSDS500 protocol"""
    from . import report
    from .evaluation import folders

    given = arguments.predictions, arguments.truth_folder, arguments.thresholds
    if arguments.kind == "boundaries":
        result = report.report_boundaries(folders.count_boundaries(*given, arguments.truth), arguments.truth)
    elif arguments.truth != "any":
        raise ValueError("--truth consensus applies to boundaries only.")
    else:
        result = report.report_regions(folders.count_regions(*given))
    print(result.protocol, file=sys.stderr if arguments.json else sys.stdout)
    lines = (f"{name:<14}{value:.4f}" for name, value in result.scores.items())
    print(json.dumps(result.scores) if arguments.json else "\n".join(lines))
    if arguments.output:
        result.save(arguments.output)


def train(arguments: Arguments) -> None:
    """train a model on your own photos and labels"""
    output = arguments.output
    if output.suffix != ".npz" or output.exists():
        raise ValueError(f"-o must name a new .npz file, so that nothing is overwritten, not {output}.")
    output.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=output.parent).close()  # A read-only folder fails now, not after the training.
    print(f"Training {arguments.model} on the CPU", flush=True)
    hflhfs.train(arguments.photos, arguments.truth_folder, arguments.model, effort=arguments.effort).save(
        output
    )
    print(f"Wrote {output}. Use it with --model {arguments.model} --weights {output}")


def lab(arguments: Arguments) -> int:
    """open the notebooks in JupyterLab, which gets any further --option=value"""
    from .course.notebooks import open_lab

    return open_lab(arguments.folder, arguments.rest)


def reproduce(arguments: Arguments) -> None:
    """run notebooks from top to bottom, and save the executed copies"""
    from .course.notebooks import execute, find_notebooks

    for notebook in find_notebooks(arguments.notebooks):
        output = arguments.output / arguments.size / notebook.name
        execute(notebook, output, arguments.size)
        print(f"Wrote {output}", flush=True)


def publish(arguments: Arguments) -> None:
    """run notebooks in full, and update their outputs, weights and figures in the checkout"""
    from .course import notebooks, publishing
    from .files import checkout

    root = checkout()
    if root is None:
        raise ValueError("publish needs a source checkout. Clone the project and run: pip install -e .")
    for notebook in notebooks.find_notebooks(arguments.notebooks):
        for path in publishing.publish(notebook, root):
            print(f"Wrote {path}", flush=True)


def _model_options(arguments: Arguments) -> dict[str, Any]:
    _announce(arguments.model, arguments.device)
    names = ("model", "device", "weights", "backbone_weights", "working_pixels")
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def _announce(model: str, device: str, note: str = "") -> None:
    from .api import device_for
    from .jit import announce_compiling

    announce_compiling()
    where = device_for(model, device)
    if model == "hfs-enhanced":
        where += f", with its boundaries on {device_for('hfl', device)}"
    print(f"Running {model} on {where}{note}", flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "hflhfs", description="HFL boundaries and HFS regions, and their course."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    default = " (default: %(default)s)"

    def command(run: Callable[[Arguments], int | None]) -> Callable[..., object]:
        subparser = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        subparser.set_defaults(run=run)
        if run in (demo, boundaries, segment):
            subparser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
        return subparser.add_argument

    command(demo)("-o", "--output", type=Path, default="hflhfs-demo", metavar="DIR", help="folder" + default)

    for run, models in ((boundaries, ("hfl", "se")), (segment, ("hfs", "hfs-enhanced"))):
        add = command(run)
        add("inputs", nargs="+", type=Path, metavar="INPUT", help="image files, or folders of them")
        add("-o", "--output", type=Path, required=True, metavar="DIR", help="folder for the results")
        add("--model", default=models[0], help=", ".join(models) + ", fast or best" + default)
        add("--weights", type=Path, metavar="FILE", help="your own weights for the model")
        add("--working-pixels", type=float, metavar="N", help="shrink larger photos to this area first")
        if run is boundaries:
            add(
                "--backbone-weights", type=Path, metavar="FILE", help="VGG's weights, instead of the download"
            )
        else:
            add(
                "--scale",
                type=float,
                default=1.0,
                help="larger gives fewer regions; try 0.125 to 16" + default,
            )

    add = command(evaluate)
    add("kind", choices=("boundaries", "regions"))
    add("predictions", type=Path, metavar="PREDICTIONS", help="PNG maps, or .mat files with ucm2 or segs")
    add("truth_folder", type=Path, metavar="TRUTH", help="PNG maps, or .mat files with groundTruth")
    add("--json", action="store_true", help="print the scores as JSON")
    add("--thresholds", type=int, default=99, metavar="N", help="levels at which maps are cut" + default)
    add("--truth", choices=("any", "consensus"), default="any", help="whose boundaries count" + default)
    add("-o", "--output", type=Path, metavar="DIR", help="also save a plot and each image's results here")

    add = command(train)
    add("photos", type=Path, metavar="PHOTOS", help="a folder of images")
    add("truth_folder", type=Path, metavar="TRUTH", help="their boundary maps or label maps, as for evaluate")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="a new .npz file for the weights")
    add("--model", default="fast", help="fast, best, hfl, se, hfs or hfs-enhanced" + default)
    add("--effort", type=float, default=1.0, help="scales the length of the training" + default)

    command(lab)("folder", nargs="?", type=Path, metavar="DIR", help="where to keep your copies")

    for job in (reproduce, publish):
        add = command(job)
        add("notebooks", nargs="*", metavar="NOTEBOOK", help="a number, name or path (default: all)")
        if job is reproduce:
            add("--size", choices=("toy", "quick", "full"), default="quick", help="how much data" + default)
            add("-o", "--output", type=Path, default="hflhfs-runs", metavar="DIR", help="folder" + default)
    return parser
