"""Lists the small edits that could be made to a student's statement, the likeliest first."""

import ast
import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from grader.results import EditKind
from grader.rewrite import expressions, statements
from grader.rewrite.effects import called
from grader.rewrite.scope import NUMBERS, Scope, Slot, variable
from grader.rewrite.statements import Gap
from grader.rewrite.trees import changed, made
from grader.rewrite.watching import Sort, has_a_value

MAX_NODES = 2500  # in one function; a longer one is not searched
Change = tuple[ast.AST, str, int | None, Any]  # a node, one of its fields, an index there or None, and the new value


@dataclass(frozen=True)
class Edit:
    rank: float
    lines: tuple[int, ...]
    changes: tuple[Change, ...]
    kind: EditKind = "change"

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        """The tree is changed in place and put back, since a copy would take longer than the call that it is for."""
        before = [(node, field, getattr(node, field)) for node, field, _, _ in self.changes]
        for node, field, index, value in self.changes:
            held = getattr(node, field)
            setattr(node, field, value if index is None else [*held[:index], value, *held[index + 1 :]])
        try:
            yield
        finally:
            for node, field, held in before:
                setattr(node, field, held)


def edits_of(
    tree: ast.stmt, seen: Mapping[ast.AST, set[Sort]], others: Mapping[str, Any], crashed: set[int]
) -> Iterator[Edit]:
    """`seen` is from a Watcher, `others` has the notebook's globals, and `crashed` the lines of a traceback."""
    functions: list[ast.AST] = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for node in functions or [tree]:
        scope = Scope(node, tree, seen, others)
        reached = {
            slot.node.lineno for slot in scope.slots if slot.node in seen or getattr(slot.node, "lineno", 0) in crashed
        }
        if reached and len(scope.slots) <= MAX_NODES:
            yield from _replacements(scope, reached)
            yield from _exchanges(scope, reached)
            yield from _rearrangements(scope)
            yield from _restorations(scope)


def following_arguments(answer: ast.FunctionDef, names: list[str]) -> Edit:
    """For a helper that reads a global `gamma`, say: the answer sets that global to its own argument."""
    setting = made(f"globals().update({', '.join(f'{name}={name}' for name in names)});", answer)
    return Edit(0, (), ((answer, "body", None, [setting, *answer.body]),), "global")


def _replacements(scope: Scope, reached: set[int]) -> Iterator[Edit]:
    """One node gives way to another. A slip that is made in several places is also mended in them all."""
    repeated: defaultdict[tuple[str, str], list[tuple[float, Slot, ast.AST]]] = defaultdict(list)
    for slot in scope.slots:
        for rank, new in _options(slot, scope):
            if isinstance(slot.parent, ast.Return) and variable(new):
                rank = min(rank, 2)
            if scope.unread and any(variable(part) in scope.unread for part in ast.walk(new)):
                rank *= 0.6  # a value that is never used was probably meant to be
            if slot.node.lineno in reached or isinstance(slot.node, ast.stmt):
                yield Edit(rank, (slot.node.lineno,), (_put(slot, new),))
            if (rank <= 2 or isinstance(slot.node, ast.Constant)) and (key := _likeness(slot.node, new)):
                repeated[key].append((rank, slot, new))
    for places in repeated.values():
        lines = sorted({slot.node.lineno for _, slot, _ in places})
        groups = [[place for place in places if place[1].node.lineno == line] for line in lines]
        for group in [*groups, places] if len(lines) > 1 else groups:
            if len(group) > 1 and not reached.isdisjoint(lines):
                at = tuple(sorted({slot.node.lineno for _, slot, _ in group}))
                yield Edit(group[0][0] + 1.25, at, tuple(_put(slot, new) for _, slot, new in group))


def _options(slot: Slot, scope: Scope) -> expressions.Options:
    node = slot.node
    # Text may be a path, and a kit runs each edit on the student's own machine, with no sandbox.
    if not isinstance(node, ast.Constant) and "text" in scope.sorts_of(node):
        return
    if isinstance(node, ast.stmt) and not isinstance(node, ast.Pass | ast.FunctionDef):
        yield from statements.options(node, scope)
    elif isinstance(node, ast.Slice):
        yield from expressions.other_slices(node)
    elif has_a_value(node):
        if not (isinstance(slot.parent, ast.Expr) and isinstance(node, ast.Constant)):
            yield from expressions.options(node, scope)
            yield from _borrowed_expressions(node, scope)
    elif variable(node) and isinstance(node, ast.expr):
        yield from statements.other_targets(node, scope)
    elif isinstance(node, ast.Tuple):
        yield from ((2, changed(node, elts=order)) for order in expressions.swapped(node.elts))


def _borrowed_expressions(node: ast.expr, scope: Scope) -> expressions.Options:
    """Something that the student wrote elsewhere in the function, such as `Q[s, a]` or `env.action_space.n`."""
    if not (sorts := scope.sorts_of(node) & (NUMBERS | {"flag", "array"})):
        return
    others = (
        slot.node
        for slot in scope.slots
        if isinstance(slot.node, ast.Subscript | ast.Attribute | ast.BoolOp | ast.BinOp)
    )
    fitting = {
        ast.dump(other): other
        for other in others
        if scope.seen.get(other, set()) & sorts and node not in ast.walk(other)
    }
    fitting.pop(ast.dump(node), None)
    rank = 2 if isinstance(node, ast.Constant) and node.value not in (0, 1) else 4.5  # a size that was written in
    yield from ((rank if isinstance(other, ast.Subscript | ast.Attribute) else 5, other) for other in fitting.values())


def _likeness(old: ast.AST, new: ast.AST) -> tuple[str, str] | None:
    """The same for two replacements that mend the same slip."""
    match old, new:
        case (ast.Name() | ast.Constant(), _):
            return ast.dump(old), ast.dump(new)
        case ast.Attribute(value, name), ast.Attribute(same, other) if value is same:
            return name, other
        case ast.Call(ast.Attribute(receiver, name)), _ if new is receiver:
            return name, ""
        case ast.Call(), ast.BinOp():
            return called(old), "+"
    return None


def _exchanges(scope: Scope, reached: set[int]) -> Iterator[Edit]:
    """Two variables of one sort change places, in a line or, if they are arguments, all through."""
    lines: defaultdict[int, list[Slot]] = defaultdict(list)
    for slot in scope.slots:
        if has_a_value(slot.node) and variable(slot.node) in scope.variables and slot.node.lineno in reached:
            lines[slot.node.lineno].append(slot)
    uses: defaultdict[str, list[Slot]] = defaultdict(list)
    for slot in scope.slots:
        if isinstance(slot.node, ast.Name) and has_a_value(slot.node):
            uses[slot.node.id].append(slot)
    arguments = [slot.node.arg for slot in scope.slots if isinstance(slot.node, ast.arg) and slot.node.arg in uses]
    for ones, others in itertools.combinations(map(uses.__getitem__, arguments), 2):
        if scope.sorts_of(ones[0].node) & scope.sorts_of(others[0].node) and len(ones + others) <= 4:
            changes = [*(_put(one, others[0].node) for one in ones), *(_put(other, ones[0].node) for other in others)]
            yield Edit(3, tuple(sorted({slot.node.lineno for slot in ones + others})), tuple(changes))
    for line, slots in lines.items():
        for one, other in itertools.combinations(slots[:12], 2):
            if variable(one.node) != variable(other.node) and scope.sorts_of(one.node) & scope.sorts_of(other.node):
                yield Edit(3, (line,), (_put(one, other.node), _put(other, one.node)))


def _restorations(scope: Scope) -> Iterator[Edit]:
    """An argument that a loop overwrites is given back at the start of each turn."""
    if not isinstance(function := scope.node, ast.FunctionDef):
        return
    parameters = {arg.arg for arg in function.args.args}
    for loop in (slot.node for slot in scope.slots if isinstance(slot.node, ast.For | ast.While)):
        for node in ast.walk(loop):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in parameters:
                keep, restore = made(f"__given__ = {node.id}", node), made(f"{node.id} = __given__", node)
                yield Edit(
                    3,
                    (node.lineno,),
                    (_inserted(((function, "body"), 1), keep), _inserted(((loop, "body"), 1), restore)),
                )


def _rearrangements(scope: Scope) -> Iterator[Edit]:
    places = statements.gaps(scope)
    for rank, (block, index), there in statements.moves(places):
        statement = getattr(*block)[index]
        after = _inserted(there, statement)
        if there[0] == block:
            after[3][index + (there[1] <= index)] = made("pass", statement)
            yield Edit(rank, (statement.lineno,), (after,))
        else:
            yield Edit(rank, (statement.lineno,), (after, (*block, index, made("pass", statement))))
        if rank < 4 and isinstance(statement, ast.Assign | ast.Expr | ast.AugAssign):
            yield Edit(rank + 2.5, (_line_beside(there),), (_inserted(there, statement),), "insert")
    for gap in places:
        for rank, statement in statements.additions(gap, scope):
            yield Edit(rank, (_line_beside(gap),), (_inserted(gap, statement),), "insert")


def _put(slot: Slot, new: ast.AST) -> Change:
    return slot.parent, slot.field, slot.index, new


def _inserted(gap: Gap, statement: ast.AST) -> Change:
    block, index = getattr(*gap[0]), gap[1]
    return *gap[0], None, [*block[:index], statement, *block[index:]]


def _line_beside(gap: Gap) -> int:
    block, index = getattr(*gap[0]), gap[1]
    return int(block[max(index - 1, 0)].lineno)
