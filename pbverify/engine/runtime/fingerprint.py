"""What a run's numbers depend on, so that saved work is reused only while none of it has changed."""

import dataclasses
import hashlib
import io
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cloudpickle

from pbverify.claims.user_files import PACKAGE, own_modules
from pbverify.engine.runtime.versions import versions


class _DeterministicPickler(cloudpickle.Pickler):
    """Gives the same bytes for the same code and values in any process. They are never loaded."""

    def persistent_id(self, value: object) -> object:
        if type(value) is str:  # Whether two equal strings are one object is an accident.
            return value.encode(errors="surrogatepass")
        if isinstance(value, set | frozenset):  # Their order follows the hash seed.
            return sorted(map(_digest, value))
        return None

    def reducer_override(self, value: Any) -> Any:
        if dataclasses.is_dataclass(type(value)) and type(value).__module__.startswith("pbverify."):
            # Its other attributes are caches, which fill as it is used.
            return tuple, (type(value),), [getattr(value, field.name) for field in dataclasses.fields(value)]
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented:
            # cloudpickle gives each class a random tag.
            return tuple, (value.__qualname__, value.__bases__), *reduced[2:]
        return reduced


def _digest(value: object) -> bytes:
    _DeterministicPickler(pickled := io.BytesIO()).dump(value)
    return hashlib.sha256(pickled.getbuffer()).digest()


def fingerprint(files: Iterable[str], inputs: object) -> str:
    """A digest of pbverify's code, of the user's, and of `inputs` with all the values that they refer to."""
    beside = [path for file in files for path in Path(file).parent.glob("*.py")]
    loaded = [Path(file) for module in own_modules().values() if (file := vars(module).get("__file__"))]
    paths = sorted(filter(Path.is_file, {*PACKAGE.rglob("*.py"), *beside, *loaded}))
    try:
        return _digest(([path.read_bytes() for path in paths], versions(), inputs)).hex()[:24]
    except Exception:  # What cannot be compared is never reused.
        return uuid.uuid4().hex
