"""What the notebooks and the commands that run them share."""

from .records import recorded
from .run import SIZES, Run

__all__ = ["SIZES", "Run", "recorded"]
