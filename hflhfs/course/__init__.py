"""What the notebooks and the commands that run them share."""

from .run import SIZES, Run

__all__ = ["SIZES", "Run"]
