"""Small edits of one expression, each with a rank as in templates.py."""

import ast
import difflib
import itertools
from collections.abc import Iterator
from typing import Any

from grader.rewrite.effects import called
from grader.rewrite.guards import NUMPY
from grader.rewrite.scope import ARRAYS, NUMBERS, Scope, variable
from grader.rewrite.templates import ALIKE, JOINS, MAKERS, OPERATORS, REDUCTIONS, WRAPS
from grader.rewrite.trees import changed, made
from grader.rewrite.watching import Sort

Options = Iterator[tuple[float, ast.AST]]


def options(node: ast.expr, scope: Scope) -> Options:
    """What might stand in this expression's place."""
    sorts = scope.sorts_of(node)
    yield from _other_variables(node, sorts, scope)
    if "none" in scope.seen.get(node, ()) and variable(node):
        yield from ((2, each) for each in filled("X is not None; X is None", node))
    yield from _other_operators(node)
    yield from _parts(node, scope)
    if isinstance(node, ast.Constant):
        yield from _other_constants(node, scope)
    if isinstance(node, ast.Call):
        yield from _other_calls(node, scope)
    if isinstance(node, ast.BinOp):
        yield from ((2, other) for other in _other_brackets(node))
        yield from ((3, each) for each in filled("N.maximum(Y, Z); N.minimum(Y, Z)", node, Y=node.left, Z=node.right))
    if not isinstance(node, ast.Constant):
        for sort in sorted(sorts & WRAPS.keys()):
            for rank, templates in WRAPS[sort].items():
                yield from ((rank, each) for each in filled(templates, node))
        for own, others, rank, templates in JOINS:
            for other in scope.named(others, node) if own & sorts else ():
                yield from ((rank, each) for each in filled(templates, node, Y=other))


def filled(templates: str, node: ast.AST, **holes: ast.AST) -> Iterator[ast.AST]:
    return (made(template, node, X=node, N=made(NUMPY, node), **holes) for template in templates.split("; "))


def _other_variables(node: ast.expr, sorts: set[Sort], scope: Scope) -> Options:
    name = getattr(node, "id", None) or getattr(node, "attr", None)
    if name:
        key = "id" if isinstance(node, ast.Name) else "attr"
        alike = [other for group in ALIKE if name in group.split() for other in group.split() if other != name]
        yield from ((1.5, changed(node, **{key: other})) for other in dict.fromkeys(alike))
        if node not in scope.seen:  # it may be misspelt
            known = [*(other.removeprefix("self.") for other in scope.variables), *scope.globals]
            known += [other for group in ALIKE for other in group.split()]
            yield from ((0.5, changed(node, **{key: other})) for other in difflib.get_close_matches(name, known))
    rank = 1 if variable(node) else 2 if isinstance(node, ast.Constant) else 3
    if variable(node) in scope.variables or (sorts and not sorts & {"function", "other", "text"}):
        yield from ((rank, other) for other in scope.named(sorts, node))
        kin = NUMBERS if sorts & NUMBERS else ARRAYS if sorts & ARRAYS else frozenset()
        yield from ((rank + 2, other) for other in scope.named(kin - sorts, node))
    if variable(node) and sorts & NUMBERS:
        for table, index in itertools.product(scope.named({"array", "list"}, node), scope.named({"int"}, node)):
            yield 4.5, made("Y[Z]", node, Y=table, Z=index)
    if variable(node) and variable(node) not in scope.globals.keys() - scope.variables.keys():
        # A variable of quite another sort is a rarer slip. It usually crashes, which brings it forward.
        yield from ((3.5, made(other, node)) for other, own in scope.variables.items() if not own & sorts)
    if "int" in sorts:
        for other in scope.named(ARRAYS, node):
            yield from ((rank + 2, each) for each in filled("len(Y)", node, Y=other))
            yield from ((rank + 3, each) for each in filled("N.sum(Y); N.argmax(Y); len(Y) - 1", node, Y=other))


def _other_constants(node: ast.Constant, scope: Scope) -> Options:
    value, others = node.value, list[Any]()
    if isinstance(value, bool):
        others = [not value]
    elif isinstance(value, int | float):
        huge = 10**9 if isinstance(value, int) else float("inf")
        others = [value + 1, value - 1, 0, 1, -value, 0.0, 1.0, huge, -float("inf"), 2 * value, value / 2, value / 1e6]
    elif value is None:
        others = [0]
    elif value in ("sum", "none"):
        others = ["mean"]
    for one, other in itertools.combinations(scope.named({"flag"}, node), 2) if isinstance(value, bool) else ():
        yield 2.5, made("Y or Z", node, Y=one, Z=other)
    distinct = {repr(other): other for other in others if repr(other) != repr(value)}
    for number, other in enumerate(distinct.values()):
        yield 1.5 if number < 4 else 2.5, changed(node, value=other)


def other_operators(operator: ast.AST) -> list[Any]:
    return [other() for group in OPERATORS if type(operator) in group for other in group if other is not type(operator)]


def _other_operators(node: ast.expr) -> Options:
    match node:
        case ast.BinOp(op=operator) | ast.BoolOp(op=operator) | ast.UnaryOp(op=operator):
            for number, other in enumerate(other_operators(operator)):
                yield 1.5 if number < 3 else 3, changed(node, op=other)
        case ast.Compare(ops=[operator, *rest]):
            yield from ((1.5, changed(node, ops=[other, *rest])) for other in other_operators(operator))


def _parts(node: ast.expr, scope: Scope) -> Options:
    """One of its parts alone, or its parts in another order."""
    match node:
        case ast.BinOp(left, operator, right):
            yield from ((1, left), (1, right))
            if not isinstance(operator, ast.Add | ast.Mult):
                yield 1.5, changed(node, left=right, right=left)
        case ast.UnaryOp(operand=operand):
            yield 1, operand
        case ast.BoolOp(values=values):
            for rest in shortened(values):
                yield 1, rest[0] if len(rest) == 1 else changed(node, values=rest)
        case ast.IfExp(body=one, orelse=other):
            yield from ((1.5, one), (1.5, other), (1.5, changed(node, body=other, orelse=one)))
        case ast.Tuple(items) | ast.List(items):
            yield from ((2, changed(node, elts=order)) for order in swapped(items))
            yield from ((3, changed(node, elts=rest)) for rest in shortened(items))
            yield from ((3, item) for item in items)
        case ast.Attribute(value) if not scope.sorts_of(node) & {"function"}:
            yield 2.5, value
        case ast.Subscript(value, index):
            yield 2.5, value
            for other in scope.named({"int"}, node) if not isinstance(index, ast.Tuple | ast.Slice) else ():
                yield 4, changed(node, slice=made("Y, Z", node, Y=index, Z=other))
            if scope.sorts_of(node) & NUMBERS:
                row = changed(node, slice=index.elts[0]) if isinstance(index, ast.Tuple) and index.elts else value
                yield 2.5, next(filled("N.max(Y)", node, Y=row))


def other_slices(node: ast.Slice) -> Options:
    yield 2, changed(node, lower=node.upper, upper=node.lower)
    yield (
        2,
        changed(node, lower=None if node.lower else made("1", node), upper=None if node.upper else made("-1", node)),
    )
    if node.upper and not node.lower:
        yield 2.5, changed(node, lower=made("-X", node, X=node.upper), upper=None)
    for field, usual in (("lower", "1"), ("upper", "-1"), ("step", "-1")):
        yield 2, changed(node, **{field: None if getattr(node, field) else made(usual, node)})


def _other_brackets(node: ast.BinOp) -> Iterator[ast.AST]:
    left, right = node.left, node.right
    if isinstance(left, ast.BinOp):  # (a . b) : c
        yield changed(left, right=changed(node, left=left.right))
        yield changed(left, left=changed(node, left=left.left))
        for tighter in (ast.Mult(), ast.Div()):  # another operator in its place would take only b
            yield changed(left, right=changed(node, left=left.right, op=tighter))
    for inner in _arguments(left) if isinstance(left, ast.Call) else ():  # f(a) : b
        yield _with(left, inner, changed(node, left=inner))
    if isinstance(right, ast.BinOp):  # a : (b . c)
        yield changed(right, left=changed(node, right=right.left))
        yield changed(right, right=changed(node, right=right.right))


def _other_calls(node: ast.Call, scope: Scope) -> Options:
    name, receiver = called(node), [node.func.value] if isinstance(node.func, ast.Attribute) else []
    inner = [part for part in (*node.args, *receiver) if not scope.sorts_of(part) & {"other", "text"}]
    yield from ((1.5, part) for part in inner)
    yield from ((2, changed(node, args=order)) for order in swapped(node.args))
    yield from ((2, changed(node, args=rest)) for rest in shortened(node.args))
    yield from ((1.5, changed(node, keywords=rest)) for rest in shortened(node.keywords))
    for part in inner[:1]:
        for index in scope.named({"int"}, node) if name in REDUCTIONS else ():
            yield 2.5, made("X[Y]", node, X=part, Y=index)
        for deeper in _arguments(part):  # f(g(x)) for g(f(x))
            yield 3, _with(part, deeper, _with(node, part, deeper))
    extra = ["axis=0", "axis=1", "axis=-1", "keepdims=True"] * (name in REDUCTIONS)
    extra += ["dtype=float", "dtype=int"] * (name in MAKERS)
    extra += ["endpoint=False"] * (name == "linspace")
    for text in extra:
        keyword = made(f"f({text})", node).keywords[0]
        yield 2, changed(node, keywords=[*(each for each in node.keywords if each.arg != keyword.arg), keyword])
    if name in ("max", "maximum", "min", "minimum") and len(node.args) == 2:
        yield 2, made("Y + Z", node, Y=node.args[0], Z=node.args[1])
    for function in sorted(name for name in scope.unread if "function" in scope.variables[name]):
        for first in scope.named({"int"}, node):  # an argument such as `policy` that is never called
            yield 5, made(f"{function}(Y)", node, Y=first)
            rows = [
                *scope.named({"array"}, node),
                *(made("Z[Y]", node, Y=first, Z=z) for z in scope.named({"table"}, node)),
            ]
            yield from ((5, made(f"{function}(Y, Z)", node, Y=first, Z=row)) for row in rows)
    for layer in {ast.dump(each): each for each in node.args if isinstance(each, ast.Call) and not each.args}.values():
        for place in range(len(node.args) + 1):  # as for a missing nn.ReLU()
            yield 2.5, changed(node, args=[*node.args[:place], layer, *node.args[place:]])
    if name == "range":
        yield 2, changed(node, args=[*node.args, made("-1", node)])
    if name == "reset":
        yield 2, made("X[0]", node, X=node)
    if scope.sorts_of(node) & {"array", "table"}:  # a table that starts at the wrong value
        for other in scope.named({"float"}, node):
            yield 2.5, next(filled("N.full(X.shape, Y)", node, Y=other))
        yield from ((3, each) for each in filled("N.zeros(X.shape); X - N.inf", node))
    for other in scope.named(NUMBERS | ARRAYS | {"flag"}, node) if name in scope.globals else ():
        yield 4.5, changed(node, args=[*node.args, other])


def _arguments(node: ast.AST) -> list[ast.expr]:
    """The values that a call or an operator is applied to."""
    match node:
        case ast.Call(args=[first, *_]) | ast.Call(ast.Attribute(first)):
            return [first]
        case ast.BinOp(left, _, right):
            return [left, right]
    return []


def _with(node: Any, old: ast.AST, new: ast.AST) -> ast.AST:
    """A copy of a call or an operation, with one of its `_arguments` replaced."""
    if isinstance(node, ast.BinOp):
        return changed(node, **{"left" if node.left is old else "right": new})  # type: ignore[no-any-return]
    func = changed(node.func, value=new) if getattr(node.func, "value", None) is old else node.func
    return changed(node, func=func, args=[new if each is old else each for each in node.args])  # type: ignore[no-any-return]


def swapped(items: list[Any]) -> Iterator[list[Any]]:
    for one, other in itertools.combinations(range(min(len(items), 7)), 2):
        order = list(items)
        order[one], order[other] = order[other], order[one]
        yield order


def shortened(items: list[Any]) -> Iterator[list[Any]]:
    return (items[:index] + items[index + 1 :] for index in range(min(len(items), 12)))
