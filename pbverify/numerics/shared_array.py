"""Arrays that are computed on first use and then shared."""

from collections.abc import Callable
from typing import Any

import numpy as np


class shared_array:
    """Like `functools.cached_property`, but read-only, so that no claim can alter what another will see.

    It also takes no lock: on Python 3.11 `cached_property` lets one thread in at a time, across instances.
    """

    def __init__(self, func: Callable[[Any], np.ndarray]) -> None:
        self.func = func
        self.__doc__ = func.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> np.ndarray:
        if instance is None:
            return self  # type: ignore[return-value]
        array = instance.__dict__[self.func.__name__] = self.func(instance)
        array.flags.writeable = False
        return array
