"""Small edits of one expression. Each has a rank: 1 for the commonest kinds of slip, up to 6 for the rarest.

Nothing here knows any exercise. In a template, X is the expression and Y is a variable of the student's.
"""

import ast
import difflib
import itertools
from collections.abc import Iterator
from typing import Any

from grader.rewrite.effects import called
from grader.rewrite.guards import NUMPY
from grader.rewrite.scope import ARRAYS, NUMBERS, Scope, variable
from grader.rewrite.trees import changed, made
from grader.rewrite.watching import Sort

Options = Iterator[tuple[float, ast.AST]]

ARITHMETIC = [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Pow, ast.MatMult, ast.Mod]
OPERATORS: list[list[Any]] = [
    ARITHMETIC,
    [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq],
    [ast.In, ast.NotIn],
    [ast.Is, ast.IsNot],
    [ast.And, ast.Or],
    [ast.BitAnd, ast.BitOr],
    [ast.Not, ast.Invert, ast.USub],
]
ALIKE = [  # names that get mixed up
    "max min argmax argmin mean sum",
    "count_nonzero sum",
    "amax amin mean",
    "maximum minimum",
    "std var",
    "log log10 log2 log1p exp sqrt",
    "zeros ones empty",
    "zeros_like ones_like empty_like",
    "floor ceil round rint",
    "rand randn random normal uniform standard_normal",
    "randint integers",
    "any all",
    "int float bool",
    "int64 float32 float64 uint8 int8 int32 long float bool double",
    "array asarray",
    "append appendleft extend",
    "pop popleft",
    "cumsum cumprod",
    "sort argsort",
    "values indices",
    "cat stack",
    "ReLU Tanh Sigmoid Identity",
    "relu tanh sigmoid",
    "mse_loss huber_loss l1_loss",
    "clip_grad_norm_ clip_grad_value_",
    "observation_space action_space",
    "FloatTensor LongTensor BoolTensor",
    "no_grad enable_grad",
]
REDUCTIONS = {"max", "min", "argmax", "argmin", "mean", "sum", "std", "var", "norm", "cumsum", "any", "all", "cat"}
MAKERS = {"zeros", "ones", "full", "empty", "array", "asarray", "zeros_like", "empty_like", "full_like"}

# For a value of each sort, by rank. "; " parts the templates, and N is NumPy.
WRAPS: dict[Sort, dict[float, str]] = {
    "flag": {2: "not X", 3: "True; False"},
    "int": {
        2: "X + 1; X - 1",
        3: "not X",
        4: "-X; 1 - X; max(X, 1); 2 * X; X ** 2; 0; 1; X + 2; X - 2; float(X); range(X)",
    },
    "float": {
        3: "-X; abs(X); 1 - X; int(X); 0",
        4: "X ** 2; N.sqrt(X); 2 * X; X / 2; 1 / X; X + 1; X - 1; N.log(X); 1",
    },
    "list": {3: "X[::-1]; X[1:]; X[:-1]; list(X); N.array(X, dtype=float)", 4: "X[0]; X[-1]; len(X); sum(X); max(X)"},
    "array": {
        2.5: "X.copy(); X - X.max(); abs(X); X[::-1]; X.astype(float); X.astype(int)",
        3.5: "-X; X / X.sum(); X[:, None]; X[1:]; X[:-1]; X + 1; X - 1; X.max(); X.sum(); X.mean(); X.argmax()",
        4.5: "X ** 2; N.sqrt(X); 2 * X; X / 2; 1 - X; X[0]; N.maximum(X, 1); X.clip(0, 1); N.floor(X); N.exp(X)",
    },
    "table": {
        2.5: "X.copy(); X.T; abs(X); X.astype(float); X.astype(int)",
        3.5: "X.max(-1); X.sum(-1); X.sum(0); X.mean(0); X.argmax(-1); X.ravel(); X[..., None]; X.max(); -X",
        4.5: "X ** 2; X + 1; N.maximum(X, 1); X / X.sum(-1, keepdims=True); N.floor(X); X.clip(0, 1)",
    },
    "tensor": {
        2.5: "X.detach(); X.clone(); X.squeeze(-1); X.unsqueeze(-1); X.float()",
        3.5: "~X; 1 - X; -X; X.long(); X.bool(); X.mean(); X.relu(); X.flatten(); X.unsqueeze(0); X + 1; X - 1",
        4.5: "X ** 2; X.abs(); X.flip(1); X.max(1)[0]; 0 * X",
    },
    "other": {4: "list(X)[::-1]; X[0]"},
}
# The same with one of the student's variables: the sorts of X, the sorts of Y, the rank and the templates.
VALUES = NUMBERS | ARRAYS - {"list"}
JOINS: list[tuple[frozenset[Sort], frozenset[Sort], float, str]] = [
    (frozenset({"flag"}), frozenset({"flag"}), 2.5, "X or Y; X and not Y; X and Y; X or not Y"),
    (VALUES - {"int"}, frozenset({"flag"}), 3, "X * (not Y)"),
    (VALUES - {"int"}, frozenset({"float"}), 3.5, "Y * X"),
    (VALUES - {"int"}, frozenset({"float"}), 4.5, "X / Y; X + Y; X - Y; N.maximum(X, Y); N.minimum(X, Y)"),
    (VALUES - {"int"}, frozenset({"int"}), 5, "X / Y; X * Y; X ** Y"),
    (frozenset({"int"}), frozenset({"int"}), 5, "X + Y; X - Y; X % Y; X * Y; min(X, Y)"),
    (frozenset({"array", "table", "list"}), frozenset({"int"}), 4, "X[Y]"),
    (frozenset({"array", "table", "float"}), frozenset({"array"}), 5, "X - Y; X * Y; X + Y; X / Y"),
    (frozenset({"tensor"}), frozenset({"tensor"}), 4.5, "X * ~Y; X * Y; X + Y; X - Y; X | Y"),
]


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
