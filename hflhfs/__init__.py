"""Boundaries (HFL) and regions (HFS) for photos, and the course that explains them.

The names in `__init__.pyi` load on first use, so importing the package does not import torch or numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
