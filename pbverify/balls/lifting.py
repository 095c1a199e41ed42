"""Rebuilding a function, and all that it refers to, around balls. Its bytecode stays as it is.

Constants become balls, library functions become their forms, and the user's own functions and classes are
rebuilt in turn. Anything else stays in doubles, behind a `Foreign`.
"""

import builtins
import enum
import functools
import importlib
import sys
import types
from collections.abc import Callable, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from pbverify.balls import foreign, trace
from pbverify.balls.arrays import Balls, array
from pbverify.balls.forms import FORMS
from pbverify.balls.forms.numpy_functions import vectorize
from pbverify.balls.numbers import NUMBERS, Scalar, number

#: These handle balls as they handle any object.
STRUCTURAL = {
    *("abc", "bisect", "builtins", "collections", "contextlib", "copy", "dataclasses"),
    *("functools", "heapq", "itertools", "operator", "types", "typing", "warnings"),
}
#: JAX's functions on arrays mean what NumPy's and SciPy's do.
SAME_FUNCTIONS = {
    "jax.numpy": "numpy",
    "jax.scipy.special": "scipy.special",
    "jax.scipy.linalg": "scipy.linalg",
}
_UNCHANGED = (Scalar, Balls, bool, str, bytes, Fraction, complex, slice, np.dtype, enum.Enum, foreign.Foreign)
#: Attributes that `type` makes anew for each class.
_CLASS_MACHINERY = (types.MemberDescriptorType, types.GetSetDescriptorType)
#: CPython's flag for a class that was made at run time, as all that are written in Python are.
_HEAP_TYPE = 1 << 9


class _Globals(dict[str, Any]):
    """A module's names, each lifted when it is first read."""

    def __init__(self, lifter: "Lifter", original: dict[str, Any]) -> None:
        self.lifter, self.original = lifter, original
        self.forget()

    def forget(self) -> None:
        self.clear()
        self["__builtins__"] = {**vars(builtins), "__import__": self._import}

    def __missing__(self, name: str) -> Any:
        scope = self.original if name in self.original else vars(builtins)
        lifted = self[name] = self.lifter.lift(scope[name])
        return lifted

    def _import(self, name: str, _: Any = None, __: Any = None, names: Any = (), level: int = 0) -> Any:
        return self.lifter.lift(__import__(name, self.original, None, names, level))


class _Module:
    def __init__(self, lifter: "Lifter", original: types.ModuleType) -> None:
        self._lifter, self.original = lifter, original

    def __getattr__(self, name: str) -> Any:
        return self._lifter.lift(getattr(self.original, name))


class Lifter:
    """Lifts values for runs at one precision. Code is kept from run to run, and data is not."""

    def __init__(self, home: Callable[..., Any]) -> None:
        """The package of `home` counts as the user's own, even if it is installed."""
        self._packages = {"pbverify", _package(home)}
        #: By the id of the original, which is kept too so that the id stays its own.
        self._code: dict[int, tuple[Any, Any]] = {}
        self._data: dict[int, tuple[Any, Any]] = {}
        self._originals: dict[int, Any] = {}
        self._globals: dict[int, _Globals] = {}
        self._caches: list[Any] = []

    def restart(self) -> None:
        """Forget what earlier runs computed, since a run must trace all that it depends on."""
        for _, lifted in self._data.values():
            self._originals.pop(id(lifted), None)
        self._data.clear()
        for names in self._globals.values():
            names.forget()
        for cached in self._caches:
            cached.cache_clear()

    def lift(self, x: Any) -> Any:
        if x is None or x is Ellipsis or x is NotImplemented or isinstance(x, _UNCHANGED):
            return x
        if isinstance(x, NUMBERS):
            return number(x)
        trace.now.charge(1)
        if known := self._code.get(id(x)) or self._data.get(id(x)):
            return known[1]
        if isinstance(x, np.ndarray):
            return array(x).copy() if x.dtype.kind in "biuf" else x
        if type(x) in (tuple, list, set, frozenset):
            return type(x)(map(self.lift, x))
        if type(x) in (dict, types.MappingProxyType):
            return {key: self.lift(value) for key, value in x.items()}
        if isinstance(x, types.ModuleType):
            same = SAME_FUNCTIONS.get(x.__name__)
            return self.lift(importlib.import_module(same)) if same else self._keep(x, _Module(self, x))
        if isinstance(x, types.UnionType):
            return functools.reduce(lambda first, second: first | second, map(self.lift, x.__args__))
        if isinstance(x, types.CodeType):
            return self._keep(x, x.replace(co_consts=self.lift(x.co_consts)))
        if id(x) in FORMS or callable(x):
            lifted = self._callable(x)
            if lifted is not None:
                return lifted
        if "stated_error" in vars(type(x)):
            return foreign.Foreign(self, x, type(x).stated_error)
        if self._is_own_class(type(x)):
            return self._instance(x)
        return x if _package(type(x)) in STRUCTURAL else foreign.Foreign(self, x)

    def _keep(self, original: Any, lifted: Any, *, data: bool = False) -> Any:
        (self._data if data else self._code)[id(original)] = (original, lifted)
        self._originals[id(lifted)] = original
        return lifted

    def _callable(self, x: Any) -> Any:
        """None for an object that merely can be called."""
        marks = vars(x) if isinstance(x, type | types.FunctionType | functools._lru_cache_wrapper) else {}
        if "definition" in marks:
            return self.lift(getattr(marks["definition"], "__func__", marks["definition"]))
        if "stated_error" in marks:
            return self._method_of(foreign.Foreign(self, x, marks["stated_error"]))
        if isinstance(form := FORMS.get(id(x)), type):
            return self._keep(x, form)
        if form or isinstance(x, np.ufunc):
            return self._keep(x, foreign.Foreign(self, x, form=form))
        if isinstance(x, type):
            if _package(x) in STRUCTURAL or issubclass(x, BaseException | enum.Enum | np.ndarray):
                return x
            return self._class(x) if self._is_own_class(x) else foreign.Foreign(self, x)
        if isinstance(x, types.FunctionType):
            if isinstance(x.__globals__, _Globals):
                return x
            if self._is_own(x.__globals__.get("__name__"), x.__code__.co_filename):
                return self._function(x)
        if isinstance(x, types.MethodType) and self._is_own_class(type(x.__self__)):
            if isinstance(owner := self.lift(x.__self__), foreign.Foreign):
                return getattr(owner, x.__name__)
            return types.MethodType(self.lift(x.__func__), owner)
        if isinstance(x, functools.partial):
            return functools.partial(self.lift(x.func), *self.lift(x.args), **self.lift(x.keywords))
        if isinstance(x, functools._lru_cache_wrapper):
            self._caches.append(self._keep(x, functools.cache(self.lift(x.__wrapped__))))
            return self._caches[-1]
        if isinstance(x, np.vectorize) and not x.excluded and not x.signature:
            return vectorize(self.lift(x.pyfunc))
        if type(x).__name__ == "PjitFunction":
            return self.lift(x.__wrapped__)
        if isinstance(x, types.FunctionType | types.BuiltinFunctionType | types.MethodType):
            return x if _package(x) in STRUCTURAL else foreign.Foreign(self, x)
        return None

    @staticmethod
    def _method_of(function: Callable[..., Any]) -> Callable[..., Any]:
        """The same, as a function that a class would bind."""
        return lambda *arguments, **options: function(*arguments, **options)

    def _is_own(self, module: str | None, file: str | None) -> bool:
        package = (module or "").partition(".")[0]
        if package in self._packages:
            return True
        is_installed = {"site-packages", "dist-packages"} & {*Path(file or "").parts}
        return not (is_installed or package in sys.stdlib_module_names)

    def _is_own_class(self, kind: type) -> bool:
        if id(kind) in self._code:
            return True
        is_python = kind.__flags__ & _HEAP_TYPE and "__pydantic_fields__" not in dir(kind)
        module = sys.modules.get(kind.__module__)
        return bool(is_python) and self._is_own(kind.__module__, getattr(module, "__file__", None))

    def _function(self, function: types.FunctionType) -> types.FunctionType:
        names = self._globals.get(id(function.__globals__))
        if names is None:
            names = self._globals[id(function.__globals__)] = _Globals(self, function.__globals__)
        cells = tuple(types.CellType() for _ in function.__closure__ or ())
        lifted = types.FunctionType(self.lift(function.__code__), names, function.__name__, None, cells)
        # What a closure holds is data, unless it is only the class that `super()` needs.
        self._keep(function, lifted, data=function.__code__.co_freevars not in ((), ("__class__",)))
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            if original != types.CellType():
                cell.cell_contents = self.lift(original.cell_contents)
        lifted.__defaults__ = self.lift(function.__defaults__)
        lifted.__kwdefaults__ = self.lift(function.__kwdefaults__)
        return lifted

    def _class(self, kind: type) -> type:
        bases = tuple(self.lift(base) if self._is_own_class(base) else base for base in kind.__bases__)
        members = {name: each for name, each in vars(kind).items() if not isinstance(each, _CLASS_MACHINERY)}
        for name in ("_abc_impl", "__abstractmethods__", "__slots__", "__orig_bases__"):
            members.pop(name, None)
        unnamed = {name: each for name, each in members.items() if not hasattr(each, "__set_name__")}
        clone = self._keep(kind, type(kind)(kind.__name__, bases, unnamed))
        for name, member in members.items():
            if (lifted := self._member(name, member)) is not member or name not in unnamed:
                setattr(clone, name, lifted)
        return clone

    def _member(self, name: str, member: Any) -> Any:
        if isinstance(member, property):
            return property(*self.lift((member.fget, member.fset)))
        if isinstance(member, staticmethod | classmethod):
            return member if name == "__new__" else type(member)(self.lift(member.__func__))
        if _is_cached(member):
            cached = functools.cached_property(self.lift(member.func))
            cached.attrname = name
            return cached
        if isinstance(member, types.FunctionType):
            # `dataclass` and `NamedTuple` write their methods with `exec`, and those only store and compare.
            is_generated = name.startswith("_") and Path(member.__code__.co_filename).suffix != ".py"
            if (is_generated and name != "__call__") or "collections" in member.__module__:
                return member
            return self.lift(member)
        is_data = isinstance(member, (*NUMBERS, np.ndarray, tuple, list, functools._lru_cache_wrapper))
        return self.lift(member) if is_data and not name.startswith("_field") else member

    def _instance(self, x: Any) -> Any:
        kind = self.lift(type(x))
        if isinstance(x, tuple):
            is_constant = all(entry is None or isinstance(entry, (str, *NUMBERS)) for entry in x)
            return self._keep(x, kind(*map(self.lift, x)), data=not is_constant)
        if not isinstance(kind, type) or not hasattr(x, "__dict__"):
            return foreign.Foreign(self, x)
        clone = self._keep(x, object.__new__(kind), data=True)
        vars(clone).update({name: self.lift(value) for name, value in _state(x).items()})
        if hasattr(kind, "undo_rounding"):
            clone.undo_rounding()
        return clone

    def lower(self, x: Any) -> Any:
        """The value in doubles, for a function that has no ball form."""
        if id(x) in self._originals:
            return self._originals[id(x)]
        if isinstance(x, foreign.Foreign):
            return x.original
        if isinstance(x, Scalar | Balls):
            return foreign.rounded(x)
        if type(x) in (tuple, list, set, frozenset):
            return type(x)(map(self.lower, x))
        if type(x) is dict:
            return {key: self.lower(value) for key, value in x.items()}
        if isinstance(x, functools.partial):
            return functools.partial(self.lower(x.func), *self.lower(x.args), **self.lower(x.keywords))
        if isinstance(x, types.MethodType):
            return types.MethodType(self.lower(x.__func__), self.lower(x.__self__))
        if isinstance(x, types.FunctionType) and isinstance(x.__globals__, _Globals):
            cells = tuple(types.CellType(self.lower(cell.cell_contents)) for cell in x.__closure__ or ())
            code, defaults = self.lower(x.__code__), self.lower(x.__defaults__)
            function = types.FunctionType(code, x.__globals__.original, None, defaults, cells)
            function.__kwdefaults__ = self.lower(x.__kwdefaults__)
            return function
        kind = self._originals.get(id(type(x)))
        if kind is None:
            return x
        if isinstance(x, tuple):
            return kind(*map(self.lower, x))
        instance = object.__new__(kind)
        vars(instance).update(self.lower(_state(x)))
        return instance


def _package(x: Any) -> str:
    return (getattr(x, "__module__", None) or "").partition(".")[0].lstrip("_")


def _is_cached(member: Any) -> bool:
    return hasattr(member, "func") and hasattr(member, "__get__") and not callable(member)


def _state(x: Any) -> Mapping[str, Any]:
    """An object's attributes, less those that it computed and cached."""
    kinds = type(x).__mro__
    return {
        name: value
        for name, value in vars(x).items()
        if not any(_is_cached(vars(k).get(name)) for k in kinds)
    }
