"""Watches a run of the student's code, to learn which expressions it reaches and what sort of value each has.

Most edits make no sense for most sorts, such as `not` on a table, so this spares the search the greater part of them.
"""

import ast
import copy
import os
from collections import defaultdict
from typing import Any, Literal

import numpy as np

from grader.rewrite.guards import SEEN, is_hook
from grader.rewrite.trees import blocks_of, made

Sort = Literal["flag", "int", "float", "list", "array", "table", "tensor", "function", "none", "text", "other"]
SORTS: dict[type, Sort] = {bool: "flag", int: "int", float: "float", list: "list", tuple: "list", range: "list"}
UNWATCHED = ("annotation", "returns", "decorator_list", "pattern", "format_spec", "type_params")


class Watcher:
    def __init__(self) -> None:
        self.nodes: list[ast.AST] = []
        self.sorts: defaultdict[ast.AST, set[Sort]] = defaultdict(set)  # of expressions, targets and parameters

    def seen(self, number: int, value: Any) -> Any:
        self.sorts[self.nodes[number]].add(SORTS.get(type(value)) or _sort_of(value))
        return value

    def watching(self, node: Any) -> Any:
        """A copy of the tree that reports each value to `seen`."""
        if isinstance(node, list):
            return [*map(self.watching, node)]
        if not isinstance(node, ast.AST) or isinstance(node, ast.JoinedStr) or is_hook(node):
            return node
        twin = copy.copy(node)
        for name, value in ast.iter_fields(node):
            setattr(twin, name, value if name in UNWATCHED else self.watching(value))
        for (holder, name), (twin_holder, _) in zip(blocks_of(node), blocks_of(twin)):
            block = self._probes_of_bound(node) if holder is node and name == "body" else []
            for statement, watched in zip(getattr(holder, name), getattr(twin_holder, name)):
                block += [watched, *(self._probes_of_bound(statement) if isinstance(statement, ast.Assign) else ())]
            if not isinstance(node, ast.ClassDef):
                setattr(twin_holder, name, block)
        return self._probe(node, twin) if has_a_value(node) else twin

    def _probe(self, node: ast.AST, value: ast.AST) -> Any:
        self.nodes.append(node)
        return made(f"{SEEN}(N, X)", node, N=ast.copy_location(ast.Constant(len(self.nodes) - 1), node), X=value)

    def _probes_of_bound(self, statement: ast.AST) -> list[ast.stmt]:
        """For the names that a function's header, a loop or an assignment has just bound. They may never be read."""
        bound: list[tuple[ast.AST, str]] = []
        match statement:
            case ast.FunctionDef(args=args):
                bound = [(arg, arg.arg) for arg in (*args.args, *args.kwonlyargs)]
            case ast.For(target=target) | ast.Assign(targets=[*_, target]):
                names = (node for node in ast.walk(target) if isinstance(node, ast.Name))
                bound = [(node, node.id) for node in names if isinstance(node.ctx, ast.Store)]
        return [made("X;", node, X=self._probe(node, made(name, node))) for node, name in bound]


def has_a_value(node: ast.AST) -> bool:
    """Whether the node is an expression that could be a function's argument."""
    if isinstance(node, ast.Tuple) and any(isinstance(part, ast.Slice) for part in node.elts):
        return False
    loaded = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return isinstance(node, ast.expr) and loaded and not isinstance(node, ast.Slice | ast.Starred)


def _sort_of(value: Any) -> Sort:
    if isinstance(value, np.generic | np.ndarray):
        if value.ndim:
            return "array" if value.ndim == 1 else "table"
        return "flag" if value.dtype.kind == "b" else "int" if value.dtype.kind in "iu" else "float"
    if isinstance(value, str | bytes | os.PathLike):
        return "text"
    if hasattr(type(value), "detach"):
        return "tensor"
    return "none" if value is None else "function" if callable(value) else "other"
