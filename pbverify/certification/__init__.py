"""Bound the risk of a model on new rows.

Exports are resolved on first use, so that reading a file into a source does not import JAX.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
