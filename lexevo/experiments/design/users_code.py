"""What users' classes and functions are made of, so that a change to them is noticed.

Reading code cannot show all that it depends on, so `execution.replay` also checks what it does.
"""

import ast
import functools
import hashlib
import importlib
import linecache
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from pydantic import BaseModel

from lexevo.community.serialization import digest

_INSTALLED = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
)
_Definition = ast.FunctionDef | ast.Lambda


@dataclass(frozen=True)
class Fingerprint:
    """`source` is a hash of the functions' text, without comments, layout or docstrings, and
    `values` one of the data that they refer to. `modules` are the user's own that they use, and
    `imported` those that a function imports only when it is called."""

    source: str
    values: str
    modules: frozenset[str]
    imported: frozenset[str]


def is_users(module: str | None) -> bool:
    """Whether a module is a script, a notebook or a helper, and no installed library."""
    if not module or module.split(".")[0] in ("lexevo", *sys.builtin_module_names):
        return False
    if module == "__main__" or module not in sys.modules:
        return True
    found = vars(sys.modules[module])
    place = found.get("__file__") or next(iter(found.get("__path__", ())), None)
    return bool(place) and not str(place).startswith(_INSTALLED)


def code_in(value: Any) -> list[Any]:
    """The classes, functions and objects of users' classes among some settings."""
    if value is None or type(value) in (str, int, float, bool):
        return []
    if callable(value) or is_users(type(value).__module__):
        return [value]
    if isinstance(value, BaseModel | Mapping):
        value = list(dict(value).values())
    return [c for item in value for c in code_in(item)] if isinstance(value, list | tuple) else []


def fingerprint(things: list[Any]) -> Fingerprint:
    reader = _Reader()
    reader.waiting += things
    while reader.waiting:
        # What cannot be pickled, such as an open file, is left to the replay.
        with suppress(Exception):
            reader.dump(reader.waiting.pop())
    return Fingerprint(
        digest(sorted(reader.sources)),
        reader.values.hexdigest()[:16],
        frozenset(reader.modules),
        frozenset(reader.imported),
    )


class _Reader(pickle.Pickler):
    """Pickles into a hash, and so meets all that some objects refer to."""

    def __init__(self) -> None:
        self.values = hashlib.sha256()
        self.waiting: list[Any] = []
        self.sources: set[str] = set()
        self.modules: set[str] = set()
        self.imported: set[str] = set()
        self._met: dict[int, Any] = {}
        super().__init__(SimpleNamespace(write=self.values.update), protocol=4)

    def persistent_id(self, value: Any) -> Any:
        """What stands for a value that pickle would refuse, skip, or write in varying ways."""
        if type(value) is str:
            return value.encode(errors="replace")
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, ModuleType):
            self.modules.update(filter(is_users, [value.__name__]))
            return [value.__name__]
        if isinstance(value, type | FunctionType):
            if id(value) not in self._met:
                self._met[id(value)] = value
                parts: Any = self._of_class if isinstance(value, type) else self._of_function
                self.waiting += parts(value)
            return [value.__name__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, functools.cached_property):
            return [value.func]
        if isinstance(value, classmethod) or (callable(value) and hasattr(value, "__wrapped__")):
            return [getattr(value, "__self__", None), value.__wrapped__]
        return None

    def _of_class(self, kind: type) -> Iterator[Any]:
        if is_users(kind.__module__):
            self.modules.add(kind.__module__)
            self.sources.add(f"class {kind.__name__}")
            yield kind.__bases__
            for name, member in vars(kind).items():
                if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_")):
                    yield name, member

    def _of_function(self, function: FunctionType) -> Iterator[Any]:
        module = function.__globals__.get("__name__", "__main__")
        for cell in function.__closure__ or ():  # A library's decorator may hold users' code.
            with suppress(ValueError):
                if is_users(module) or callable(cell.cell_contents):
                    yield cell.cell_contents
        if not is_users(module):
            return
        self.modules.add(module)
        yield from (function.__defaults__, function.__kwdefaults__)
        codes = list(_with_inner(function.__code__))
        # The text may be missing, or may have been edited since Python loaded it.
        for code in codes:
            constants = (c for c in code.co_consts if not isinstance(c, CodeType))
            yield code.co_code, code.co_names, [c for c in constants if c != function.__doc__]
        text = "".join(linecache.getlines(function.__code__.co_filename, function.__globals__))
        definitions = _definitions(text).get((codes[0].co_firstlineno, codes[0].co_name), [])
        self.sources.update(map(ast.unparse, definitions))
        nodes = [node for definition in definitions for node in ast.walk(definition)]
        names = {name for code in codes for name in code.co_names}
        variables = {node.id for node in nodes if isinstance(node, ast.Name)} if nodes else names
        variables = variables.difference(codes[0].co_varnames, codes[0].co_cellvars)
        used = [*_named(function.__globals__, names & variables), *self._imports(nodes, function)]
        for value in used:
            yield value
            if isinstance(value, ModuleType) and is_users(value.__name__):
                used += [v for v in _named(vars(value), names) if not any(v is u for u in used)]

    def _imports(self, nodes: list[ast.AST], function: FunctionType) -> Iterator[ModuleType]:
        for node in nodes:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                names = ["." * node.level + (node.module or "")]
            for name in names:
                with suppress(ImportError):
                    module = importlib.import_module(name, function.__globals__.get("__package__"))
                    self.imported.add(module.__name__)
                    yield from (module, sys.modules[module.__name__.split(".")[0]])


def _named(variables: Mapping[str, Any], names: set[str]) -> list[Any]:
    return [variables[name] for name in sorted(names & variables.keys()) if name[:2] != "__"]


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


@functools.lru_cache(32)
def _definitions(text: str) -> dict[tuple[int, str], list[_Definition]]:
    """A file's functions without their docstrings, by first line and name."""
    found: dict[tuple[int, str], list[_Definition]] = {}
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.FunctionDef):
                node.body = node.body[ast.get_docstring(node) is not None :]
                line = min([node.lineno, *(one.lineno for one in node.decorator_list)])
                found.setdefault((line, node.name), []).append(node)
            elif isinstance(node, ast.Lambda):
                found.setdefault((node.lineno, "<lambda>"), []).append(node)
    return found


def text_hash(path: Path) -> str:
    """The hash of a file, whichever system's line ends it has."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
