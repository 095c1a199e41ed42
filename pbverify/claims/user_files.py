"""Running a user's file, with the modules beside it, as they are on disk now."""

import ast
import hashlib
import importlib
import os
import site
import sys
import sysconfig
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from pbverify.claims.claim import Claim
from pbverify.errors import InputError

PACKAGE = Path(__file__).parents[1]
FAILURES = "__failed_definitions__"
_LIBRARIES = tuple(
    f"{folder}{os.sep}"
    for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), PACKAGE)
)


def _is_own(location: str | None) -> bool:
    return bool(location) and not f"{location}{os.sep}".startswith(_LIBRARIES)


def own_modules() -> dict[str, ModuleType]:
    """The loaded modules that are the user's: neither installed, nor compiled, nor ours."""

    def location(module: ModuleType) -> str | None:
        if file := vars(module).get("__file__"):
            return file if file.endswith(".py") else None
        return next(iter(vars(module).get("__path__", ())), None)

    return {
        name: module
        for name, module in sys.modules.copy().items()
        if isinstance(module, ModuleType)
        and vars(module).get("__name__") == name
        and _is_own(location(module))
    }


class _Uncached(SourceFileLoader):
    """Cached bytecode would mask an edit that kept the file's size and was made within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _UncachedFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and isinstance(spec.loader, SourceFileLoader) and _is_own(spec.origin):
            spec.loader = _Uncached(name, spec.loader.path)
            return spec
        return None


def _unload_neighbours(folder: Path) -> dict[str, ModuleType]:
    """Take out of `sys.modules` whatever has the name of a module in this folder."""
    tops = {name: folder / name.partition(".")[0] for name in own_modules() if name != "__main__"}
    beside = [name for name, top in tops.items() if top.is_dir() or top.with_suffix(".py").is_file()]
    return {name: sys.modules.pop(name) for name in beside}


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """The folder's modules are read afresh, and forgotten afterwards: the next folder may use their names."""
    importlib.invalidate_caches()
    with ExitStack() as stack:
        stack.callback(sys.modules.update, _unload_neighbours(folder))
        sys.path.insert(0, str(folder))
        stack.callback(sys.path.remove, str(folder))
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _UncachedFinder)
        stack.callback(sys.meta_path.remove, _UncachedFinder)
        stack.callback(_unload_neighbours, folder)
        yield


def _guarded(node: ast.stmt) -> ast.stmt:
    """A decorated function's definition, such that an error in it is recorded and the file goes on."""
    if not isinstance(node, ast.FunctionDef):
        return node
    if not any(isinstance(decorator, ast.Call) for decorator in node.decorator_list):
        return node
    guard = ast.parse(f"try: pass\nexcept Exception as _error: {FAILURES}[{node.name!r}] = _error").body[0]
    for part in ast.walk(guard):
        ast.copy_location(part, node)
    guard.body = [node]  # type: ignore[attr-defined]
    return guard


def import_file(path: Path) -> ModuleType:
    """Run a file as a new module. It stays out of `sys.modules`, so cloudpickle sends its code by value.

    The module's `FAILURES` holds the error of each definition that failed.
    """
    tree = ast.parse(path.read_bytes(), str(path))
    module = ModuleType(f"pbverify_claims_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    vars(module)[FAILURES] = {}
    guarded = ast.Module(list(map(_guarded, tree.body)), [])
    sys.modules[module.__name__] = module  # A dataclass looks its module up while it is being defined.
    try:
        with _importing_from(path.parent):
            exec(compile(guarded, str(path), "exec", dont_inherit=True), vars(module))
    finally:
        del sys.modules[module.__name__]
    decorated = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.decorator_list]
    for name, count in Counter(node.name for node in decorated).items():
        if count > 1 and isinstance(getattr(module, name, None), Claim):
            lines = " and ".join(str(node.lineno) for node in decorated if node.name == name)
            raise InputError(f"{name} is defined on lines {lines} of {path.name}. Rename one, or it is lost.")
    return module
