"""The versions of the libraries that a run's last digits depend on."""

import platform
from functools import cache
from importlib.metadata import version

import pbverify

LIBRARIES = ("numpy", "scipy", "jax", "numpyro", "arviz")


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in LIBRARIES}
    return {"pbverify": pbverify.__version__, "python": platform.python_version(), **libraries}
