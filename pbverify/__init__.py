"""Find out whether a PAC-Bayes statement is true.

Exports are resolved on first use, so that ``pbverify --help`` and the pytest plugin start without JAX.
The stub beside this file lists them.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
