"""`hflhfs train`: a model from your own labels."""

import tempfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import hflhfs


def register(command: Callable) -> None:
    add = command(train)
    add("photos", type=Path, metavar="PHOTOS", help="a folder of images")
    add("truth", type=Path, metavar="TRUTH", help="their boundary maps or label maps, as for evaluate")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="a new .npz file for the weights")
    add("--model", default="fast", help=", ".join(hflhfs.models.names()) + " (%(default)s)")
    add("--effort", type=float, default=1.0, help="scales the length of the training (1)")


def train(arguments: Namespace) -> None:
    """train a model on your own photos and labels"""
    output, model = arguments.output, arguments.model
    if output.suffix != ".npz" or output.exists():
        raise ValueError(f"-o must name a new .npz file, so that nothing is overwritten, not {output}.")
    output.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=output.parent).close()  # A read-only folder fails now, not after the training.
    print(f"Training {model} on the CPU", flush=True)
    hflhfs.train(arguments.photos, arguments.truth, model, effort=arguments.effort).save(output)
    print(f"Wrote {output}. Use it with --model {model} --weights {output}")
