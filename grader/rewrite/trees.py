"""Ways to walk a syntax tree, and to make new pieces for it."""

import ast
from collections.abc import Iterator
from functools import cache
from typing import Any


def blocks_of(statement: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    """The node and the field that hold each list of statements directly inside this one."""
    for name in ("body", "orelse", "finalbody"):
        if isinstance(block := getattr(statement, name, None), list) and block:
            yield statement, name
    for clause in (*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        yield clause, "body"


def made(template: str, at: ast.AST, **holes: Any) -> Any:
    """An expression or statement on the line of `at`: the template, with a node in place of each name in `holes`.

    A hole that stands alone as a statement takes a statement.
    """

    def filled(part: Any) -> Any:
        if isinstance(part, list):
            return [*map(filled, part)]
        if not isinstance(part, ast.AST) or not part._fields:
            return part
        if isinstance(part, ast.Name) and part.id in holes:
            return as_target(holes[part.id]) if isinstance(part.ctx, ast.Store) else holes[part.id]
        if isinstance(part, ast.Expr) and isinstance(holes.get(getattr(part.value, "id", "")), ast.stmt):
            return holes[getattr(part.value, "id", "")]
        return ast.copy_location(type(part)(**{name: filled(value) for name, value in ast.iter_fields(part)}), at)

    return filled(_parsed(template))


def changed(node: Any, **fields: Any) -> Any:
    """A copy of the node with other values in these fields. It shares the rest."""
    return ast.copy_location(type(node)(**dict(ast.iter_fields(node)) | fields), node)


def as_target(node: ast.expr) -> Any:
    return changed(node, ctx=ast.Store())


def as_value(node: ast.expr) -> Any:
    return changed(node, ctx=ast.Load())


@cache
def _parsed(template: str) -> ast.AST:
    """A template that ends with a semicolon is a statement, even if it could be an expression."""
    statement = ast.parse(template).body[0]
    return statement.value if isinstance(statement, ast.Expr) and not template.endswith(";") else statement
