"""Pictures, charts and widgets. Each loads on first use, so drawing needs neither matplotlib nor Jupyter."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
