"""Sending a user's code to workers that lack it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import cloudpickle

from pbverify.claims.user_files import own_modules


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
