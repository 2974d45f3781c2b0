"""A hash of values and of all the code behind them, the same in every process.

It reads bytecode, which holds no comments and is what really runs even after a source file has changed.
"""

import dis
import hashlib
import sys
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .._core.files import PACKAGE

_SCALARS = (type(None), type(...), bool, int, float, complex, str, bytes)
_PLAIN = (*_SCALARS, tuple, list, dict, set, frozenset, range, slice, np.ndarray, np.generic, np.dtype, Path)
_METHODS = (FunctionType, classmethod, staticmethod, property, cached_property)
_NO_EFFECT = {"NOP", "NOT_TAKEN", "EXTENDED_ARG"}  # They come and go with line breaks.
_MISSING = object()


def fingerprint(*values: Any) -> str:
    """32 hex digits that change when the values, or any code or constant that they reach, change."""
    return _digest(values, {}, ())


def _digest(value: Any, definitions: dict[Any, int], ancestors: tuple[int, ...]) -> str:
    if type(value) in _SCALARS:
        return _hash(value if isinstance(value, bytes) else f"{type(value)} {value!r}".encode())
    if isinstance(value, FunctionType | type | ModuleType):
        if value in definitions:
            return f"definition {definitions[value]}"
        definitions[value] = len(definitions)
    elif id(value) in ancestors:
        return f"ancestor {ancestors.index(id(value))}"
    digests = [_digest(part, definitions, (*ancestors, id(value))) for part in _parts(value)]
    return _hash(" ".join(sorted(digests) if isinstance(value, set | frozenset) else digests).encode())


def _hash(data: Any) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _parts(value: Any) -> list[Any]:
    """The simpler values that together decide how `value` behaves."""
    if type(value) in (tuple, list, set, frozenset, dict):
        return [type(value).__name__, *(value.items() if isinstance(value, dict) else value)]
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return [str(value.dtype), value.shape, _hash(value.ravel().view(np.uint8))]
    if isinstance(value, Path):
        return [value.read_bytes() if value.is_file() else str(value).removeprefix(str(PACKAGE))]
    if isinstance(value, ModuleType):
        members = {} if _is_library(value.__name__) else vars(value)
        return [value.__name__, *(v for k, v in sorted(members.items()) if k[0] != "_" and _counts(k, v))]
    if isinstance(value, type):
        if _is_library(value.__module__):
            return [value.__module__, value.__qualname__]
        members = {k: v for k, v in vars(value).items() if not k.startswith(("__annotat", "__repr", "_abc"))}
        kept = sorted(k for k, v in members.items() if isinstance(v, _METHODS) or not k.startswith("__"))
        return [value.__name__, value.__bases__, {name: members[name] for name in kept}]
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, FunctionType) and not _is_library(value.__globals__.get("__name__", "")):
        return _function_parts(value)
    if hasattr(value, "__wrapped__"):  # A stage, a numba kernel, or another library's decorator.
        return [value.__wrapped__, getattr(value, "targetoptions", {}).get("fastmath")]
    if isinstance(value, FunctionType):
        return [value.__module__, value.__qualname__]
    if hasattr(type(value), "key_parts"):
        return value.key_parts()
    if isinstance(value, np.ufunc):
        return [value.__name__]
    if is_dataclass(value):
        return [type(value), *(getattr(value, field.name) for field in fields(value))]
    if hasattr(value, "detach") and hasattr(value, "dtype"):  # A tensor's pickle holds its address.
        tensor = value.detach().cpu()
        return [str(value.dtype), (tensor.float() if tensor.itemsize == 2 else tensor).numpy()]
    try:
        recipe = value.__reduce_ex__(4)
    except TypeError as error:
        raise ValueError(f"A cached stage cannot depend on a {type(value).__name__}. Pass data.") from error
    return [list(p) if isinstance(p, Iterator) else p for p in ([recipe] if type(recipe) is str else recipe)]


def _function_parts(function: FunctionType) -> list[Any]:
    scope = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):  # Not assigned yet.
            scope[name] = cell.cell_contents
    code = _code_parts(function.__code__, function.__globals__, scope)
    return [function.__defaults__, function.__kwdefaults__, *code]


def _code_parts(code: CodeType, namespace: dict[str, Any], scope: dict[str, Any]) -> Iterator[Any]:
    """The instructions with no trace of layout, then everything that they name."""
    bytecode: Any = dis.Bytecode(code)
    steps = [step for step in bytecode if step.opname not in _NO_EFFECT]
    offsets = [step.offset for step in steps]
    listing: list[Any] = [code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]]
    for step in steps:
        if step.opcode in dis.hasjump:
            listing.append((step.opname, bisect_left(offsets, step.argval)))
        elif isinstance(step.argval, frozenset):  # Its order differs from process to process.
            listing.append(sorted(map(repr, step.argval)))
        elif not isinstance(step.argval, CodeType):
            listing.append((step.opname, step.argval))
    listing += [[bisect_left(offsets, at) for at in entry[:3]] for entry in bytecode.exception_entries]
    yield repr(listing)
    yield from _references(steps, namespace, scope)
    for step in steps:
        if isinstance(step.argval, CodeType):
            inherited = {name: scope[name] for name in step.argval.co_freevars if name in scope}
            yield from _code_parts(step.argval, namespace, inherited)


def _references(
    steps: list[dis.Instruction], namespace: dict[str, Any], scope: dict[str, Any]
) -> Iterator[Any]:
    """The value at the end of each `name.attribute.attribute`. Adds what the code imports to `scope`."""
    value = module = _MISSING
    importing = False
    for index, step in enumerate(steps):
        operation, name = step.opname, step.argval
        if operation == "LOAD_ATTR" and _is_ours(value):
            value = _member(vars(value), name) if name in vars(value) else getattr(value, name, _MISSING)
            continue
        if operation == "LOAD_ATTR" and name in getattr(type(value), "KEYLESS", ()):
            value = _MISSING
        if importing and operation.startswith("STORE_"):
            scope[name] = value
        elif value is not _MISSING and not importing:
            yield value
        value, importing = _MISSING, operation in ("IMPORT_NAME", "IMPORT_FROM")
        if operation == "IMPORT_NAME":
            level, names = steps[index - 2].argval, steps[index - 1].argval
            module = _MISSING
            if level or name.partition(".")[0] == "hflhfs":
                with suppress(ImportError):  # A GPU module, on a machine where it never runs.
                    value = module = __import__(name, namespace, None, names, level)
        elif operation == "IMPORT_FROM":
            value = getattr(module, name, _MISSING)
            if steps[index + 1].opname == "SWAP":  # A step down, in `import a.b.c as d`.
                module = value
        elif operation in ("LOAD_GLOBAL", "LOAD_NAME"):
            value = _member(namespace, name)
        elif operation == "LOAD_DEREF" or "LOAD_FAST" in operation:
            value = scope.get(name[-1] if isinstance(name, tuple) else name, _MISSING)


def _member(namespace: dict[str, Any], name: str) -> Any:
    value = namespace.get(name, _MISSING)
    in_package = namespace.get("__name__", "").partition(".")[0] == "hflhfs"
    return value if not in_package or isinstance(value, ModuleType) or _counts(name, value) else _MISSING


def _counts(name: str, value: Any) -> bool:
    """Whether a module's global is code or a constant, as opposed to state such as a lock or a cache."""
    constant = name.isupper() and name != "CORES"  # No result depends on the number of cores.
    return callable(value) or (constant and (isinstance(value, _PLAIN) or is_dataclass(value)))


def _is_ours(value: Any) -> bool:
    return isinstance(value, ModuleType) and not _is_library(value.__name__)


def _is_library(module: str) -> bool:
    top = module.partition(".")[0]
    installed = "-packages" in str(getattr(sys.modules.get(top), "__file__", ""))
    return top not in ("hflhfs", "__main__") and (installed or top in sys.stdlib_module_names)
