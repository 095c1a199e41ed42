"""Sending a user's code to workers that lack it."""

import marshal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import CodeType
from typing import Any

import cloudpickle

from pbverify.claims.user_files import own_modules


class Pickler(cloudpickle.Pickler):
    """Keeps the name of each function's file, which cloudpickle drops and error messages need."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


@contextmanager
def pickling_by_value() -> Iterator[None]:
    """Pickle by value the modules that the user has imported and not installed."""
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for name, module in own_modules().items():
            if name not in registered:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
