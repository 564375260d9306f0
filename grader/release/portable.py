"""A small function of a checks.py as the source of a module, so that a public case can take it along."""

import ast
import copy
import inspect
import linecache
import sys
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

LIBRARIES = {"numpy", "scipy", *sys.stdlib_module_names}


class NotPortable(Exception):
    pass


def module_for(function: Any, name: str) -> str:
    lines = ["import numpy", "from math import inf, nan"]
    _define(name, function, lines, set())
    return "\n".join(lines)


def _define(name: str, value: Any, lines: list[str], seen: set[str]) -> None:
    if name in seen:
        return
    seen.add(name)
    if isinstance(value, ModuleType):
        lines.append(f"import {value.__name__} as {name}")
    elif not callable(value):
        lines.append(f"{name} = {_literal(value)}")
    elif hasattr(value, "__name__") and str(getattr(value, "__module__", "")).partition(".")[0] in LIBRARIES:
        lines.append(f"from {value.__module__} import {value.__name__} as {name}")
    elif not isinstance(value, FunctionType):
        raise NotPortable
    else:
        node, found = _node(value), inspect.getclosurevars(value)
        # Not found.globals, which leaves out what only a comprehension reads.
        known = {**value.__globals__, **found.nonlocals}
        read = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        read -= {*value.__code__.co_varnames, *value.__code__.co_cellvars}
        for other in sorted(read & known.keys()):
            _define(other, known[other], lines, seen)
        node.args.defaults = [ast.parse(_literal(each), mode="eval").body for each in value.__defaults__ or ()]
        source = ast.unparse(node)
        lines += [f"{name} = {source}"] if isinstance(node, ast.Lambda) else [source, f"{name} = {node.name}"]


def _node(function: FunctionType) -> ast.FunctionDef | ast.Lambda:
    code = function.__code__
    # Any other file could be the master.
    lines = linecache.getlines(code.co_filename) if code.co_filename.endswith("checks.py") else []
    nodes = [node for node in _functions("".join(lines)) if node.lineno == code.co_firstlineno]
    if len(nodes) != 1 or function.__kwdefaults__:
        raise NotPortable
    return copy.deepcopy(nodes[0])


@cache
def _functions(source: str) -> list[ast.FunctionDef | ast.Lambda]:
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef | ast.Lambda)]


def _literal(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        return f"numpy.array({value.tolist()!r}, {value.dtype.name!r})[()]"
    if isinstance(value, list | tuple):
        return f"{type(value).__name__}([{', '.join(map(_literal, value))}])"
    if isinstance(value, dict):
        return f"dict({_literal(list(value.items()))})"
    if value is None or isinstance(value, int | float | str | range):
        return repr(value)
    raise NotPortable
