"""The code behind a run: sending it to workers that lack it, and noticing when it has changed."""

import hashlib
import site
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType

import cloudpickle

from pbverify.claims.loader import PACKAGE


def _own_modules() -> dict[Path, ModuleType]:
    """The loaded modules that are neither installed nor ours."""
    libraries = [
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        str(PACKAGE),
    ]
    files = (
        (vars(module).get("__file__"), module)
        for module in list(sys.modules.values())
        if isinstance(module, ModuleType)
    )
    return {
        Path(file): module
        for file, module in files
        if file and file.endswith(".py") and not file.startswith(tuple(libraries))
    }


@contextmanager
def travelling(files: Iterable[str]) -> Iterator[None]:
    """Pickle these claim files, and the modules beside them, by value."""
    folders = {Path(file).parent for file in files}
    with ExitStack() as stack:
        for path, module in _own_modules().items() if folders else ():
            registered = module.__name__ in cloudpickle.list_registry_pickle_by_value()
            if (
                not folders.isdisjoint(path.parents)
                and sys.modules.get(module.__name__) is module
                and not registered
            ):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def fingerprint(files: Iterable[str], inputs: object) -> str:
    """A digest of pbverify's code, of the user's, and of `inputs` with all the values that they refer to."""
    beside = [path for file in files for path in Path(file).parent.glob("*.py")]
    paths = {*PACKAGE.rglob("*.py"), *beside, *_own_modules()}
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, paths)):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    try:
        digest.update(cloudpickle.dumps(inputs))
    except Exception:  # What cannot be compared is never reused.
        digest.update(uuid.uuid4().bytes)
    return digest.hexdigest()[:24]
