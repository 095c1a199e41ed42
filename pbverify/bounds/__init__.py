"""Bounds from numbers: upper limits on a true risk that hold with probability 1 − δ.

Unless a function says otherwise, losses lie in [0, 1] and the m rows are independent draws from one source.
Each function broadcasts, refuses arguments outside its assumptions, and rounds up. Concrete arguments give
float64 NumPy without JAX. Under `jit`, `vmap` or `grad` the precision is the caller's, and a traced
argument that would have been refused gives NaN.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
