"""Small edits of whole statements: one is changed, dropped, moved or added. Ranks are as in templates.py."""

import ast
import itertools
from collections.abc import Iterator

from grader.rewrite.expressions import Options, other_operators
from grader.rewrite.guards import is_hook
from grader.rewrite.scope import ARRAYS, NUMBERS, Scope, variable
from grader.rewrite.trees import as_target, as_value, changed, made

Block = tuple[ast.AST, str]  # the node and the field that hold a list of statements
Gap = tuple[Block, int]  # a place for a statement: before that index


def options(node: ast.stmt, scope: Scope) -> Options:
    """What might stand in this statement's place."""
    yield 1 if isinstance(node, ast.AugAssign | ast.Expr | ast.If) else 1.5, made("pass", node)
    match node:
        case ast.AugAssign(target, operator, value):
            yield 1, made("X = Y", node, X=target, Y=value)
            yield from ((1.5, changed(node, op=other)) for other in other_operators(operator)[:3])
            anew = ast.copy_location(ast.BinOp(as_value(target), operator, value), node)
            yield 2, made("X = Y", node, X=target, Y=anew)
            yield 3, changed(node, value=made("Y - X", node, X=as_value(target), Y=value))
            if isinstance(value, ast.BinOp):  # a step towards a target, from the old value
                yield (
                    3,
                    changed(node, value=changed(value, right=made("Y - X", node, X=as_value(target), Y=value.right))),
                )
        case ast.Assign([ast.Name() | ast.Subscript() | ast.Attribute() as target], value):
            yield 1, made("X += Y", node, X=target, Y=value)
            yield from ((3, made(each, node, X=target, Y=value)) for each in ("X -= Y", "X *= Y"))
            yield 3, made("X = max(Z, Y)", node, X=target, Y=value, Z=as_value(target))
        case ast.Break() | ast.Return():
            yield from ((2, made(other, node)) for other in ("break", "continue"))
        case ast.Continue():
            yield 2, made("break", node)
        case ast.Expr(value):  # a result that is thrown away
            yield 2, made("return X", node, X=value)
            if scope.sorts_of(value) & {"function"}:
                yield 0.5, made("X();", node, X=value)
            for other in scope.named(NUMBERS | ARRAYS, node):
                yield 4, made("X = Y", node, X=other, Y=value)
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr):
        for flag in scope.named({"flag"}, node):
            yield from ((4, made(each, node, X=node, Y=flag)) for each in ("if not Y: X", "if Y: X"))


def other_targets(node: ast.expr, scope: Scope) -> Options:
    return ((2.5, as_target(other)) for other in scope.named(scope.sorts_of(node), node))


def gaps(scope: Scope) -> list[Gap]:
    """Every place for a statement in the function, in the order of its text."""
    found: list[Gap] = []

    def visit(holder: ast.AST, field: str) -> None:
        block = getattr(holder, field)
        for index, statement in enumerate(block):
            if not is_hook(statement):
                found.append(((holder, field), index))
            if isinstance(statement, ast.For | ast.While | ast.If | ast.With):
                for inner in ("body", "orelse"):
                    if getattr(statement, inner, None):
                        visit(statement, inner)
        found.append(((holder, field), len(block)))

    if isinstance(scope.node, ast.FunctionDef):
        visit(scope.node, "body")
    return found


def moves(places: list[Gap]) -> Iterator[tuple[float, Gap, Gap]]:
    """The rank, the gap before a statement, and a gap that it might belong in. Near ones come first."""
    for (start, here), (end, there) in itertools.permutations(enumerate(places), 2):
        (block, index), distance = here, abs(start - end)
        if index < len(getattr(*block)) and there != (block, index + 1):
            statement = getattr(*block)[index]
            if there[0][0] not in ast.walk(statement) and distance <= 20:
                at_an_end = there[1] in (0, 1, len(getattr(*there[0])))
                yield 2 if distance <= 3 else 2.5 if at_an_end or distance <= 6 else 4, here, there


def additions(gap: Gap, scope: Scope) -> Options:
    """The statements that might be missing here."""
    (holder, _), index = gap
    block = getattr(*gap[0])
    last, at = index == len(block), block[min(index, len(block) - 1)]
    rank = 3 if last else 5.5
    if last and holder is scope.node and not isinstance(at, ast.Return):
        yield from ((1, made("return X", at, X=made(name, at))) for name in scope.variables)
    bound = {variable(slot.node) for slot in scope.slots if isinstance(getattr(slot.node, "ctx", None), ast.Store)}
    simple = index and isinstance(block[index - 1], ast.Expr | ast.Assign | ast.AugAssign)
    just_used = set(map(variable, ast.walk(block[index - 1]))) if simple else set()
    for name, sorts in scope.variables.items():
        target = made(name, at)
        if sorts & {"other", "tensor"}:
            methods = ("backward",) if "tensor" in sorts else ("zero_grad", "step", "clear")
            yield from ((3.5, made(f"X.{method}();", at, X=target)) for method in methods)
        if name in bound or "." in name:
            for other in scope.named(sorts, target):  # `s = s2` often belongs just after a statement that has both
                yield 2 if {name, variable(other)} <= just_used else rank, made("X = Y", at, X=target, Y=other)
            fresh = ["X += 1", "X = 0"] * bool(sorts & NUMBERS) + ["X = []", "X.reverse();"] * ("list" in sorts)
            yield from ((rank - 0.5, made(each, at, X=target)) for each in fresh + ["X = False"] * ("flag" in sorts))
        if "flag" in sorts and holder is not scope.node:
            yield rank, made("if X: break", at, X=target)
            for one, other in itertools.combinations(scope.named({"flag"}, target), 2) if last else ():
                yield rank, made("X = Y or Z", at, X=target, Y=one, Z=other)
        if "flag" in sorts and name in bound and index and name in _bound_by(block[index - 1]):
            yield from ((2.5, made("X = X or Y", at, X=target, Y=other)) for other in scope.named({"flag"}, target))


def _bound_by(statement: ast.stmt) -> set[str | None]:
    return {variable(node) for target in getattr(statement, "targets", ()) for node in ast.walk(target)}
