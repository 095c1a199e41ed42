"""Elliptical laws: posteriors, moments, risks and divergences.

Modules are imported on first use, as ``theory.posteriors``, by callers that must otherwise run without JAX.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
