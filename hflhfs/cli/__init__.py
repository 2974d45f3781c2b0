"""The `hflhfs` command. A job reaches its work through lazy names, so that --help answers at once."""

import argparse
import gc
import sys
from collections.abc import Callable, Sequence

import hflhfs

from . import evaluate, notebooks, photos, train


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0, or 1 after printing what went wrong."""
    if argv is None:  # The process is ours, and sweeping numba's and torch's objects is slow.
        gc.set_threshold(200_000)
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
