"""Where forms are registered."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from pbverify.balls.arrays import UFUNCS, elementwise

Form = TypeVar("Form", bound=Callable[..., Any])

#: By the id of the original, since not every callable can be hashed. Modules keep the originals alive.
FORMS: dict[int, Callable[..., Any]] = {}


def replaces(*originals: Any) -> Callable[[Form], Form]:
    """Register a form that takes the arguments of the originals."""

    def register(form: Form) -> Form:
        FORMS.update({id(original): form for original in originals})
        return form

    return register


def entrywise(*originals: Any) -> Callable[[Form], Form]:
    """Register a form on scalars, for originals that broadcast."""

    def register(form: Form) -> Form:
        UFUNCS.update({original: form for original in originals if isinstance(original, np.ufunc)})
        replaces(*(each for each in originals if not isinstance(each, np.ufunc)))(elementwise(form))
        return form

    return register


def named(module: ModuleType, names: str) -> list[Any]:
    """Those of the functions that this version of the library has."""
    return [getattr(module, name) for name in names.split() if hasattr(module, name)]
