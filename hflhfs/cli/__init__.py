"""The `hflhfs` command. A job reaches its work through lazy names, so that --help answers at once."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence

import hflhfs

from . import evaluate, notebooks, photos, train


def program() -> None:
    """`main`, in a process of its own. Sweeping numba's and torch's objects would take a third of a run."""
    gc.set_threshold(200_000)
    statuses: list[int] = []
    atexit.register(lambda: statuses and os._exit(*statuses))  # Registered first, it runs after the others.
    statuses.append(main())
    print(end="", flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0, or 1 after printing what went wrong."""
    parser = argparse.ArgumentParser("hflhfs", description="Boundaries and regions, and their course.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], int | None]) -> Callable[..., object]:
        subparser = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        subparser.set_defaults(run=run)
        return subparser.add_argument

    for job in (photos, evaluate, train, notebooks):
        job.register(command)
    arguments, rest = parser.parse_known_args(argv)
    if rest and arguments.run is not notebooks.lab:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    arguments.rest = rest
    try:
        return arguments.run(arguments) or 0
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError, hflhfs.devices.DeviceError) as error:
        print(f"hflhfs: {error}", file=sys.stderr)
        return 1
