"""Finds the side code in a student's functions: the statements that no result depends on.

It works back from each `return`, and from each change to an argument, as a program slicer does. A mistake here
cannot earn an answer points, since what is left of it must still pass the checks.
"""

import ast
import builtins
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from grader.rewrite.effects import OUTSIDE, Effects, Function, called, effects_of, roots
from grader.rewrite.trees import blocks_of

NEUTRAL = (ast.Global, ast.Nonlocal, ast.Pass, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
LOOPS = (ast.For, ast.While)


@dataclass(eq=False)
class _Scope:
    """One function."""

    parameters: list[str]
    outer: "_Scope | None"
    statements: list["_Statement"] = field(default_factory=list)
    local: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)  # its parameters that a call changes, and OUTSIDE

    def home_of(self, name: str) -> "_Scope | None":
        """The function whose variable this is. None stands for a global or an attribute."""
        return self if name in self.local else self.outer and self.outer.home_of(name)


@dataclass(eq=False)
class _Statement:
    node: ast.stmt
    effects: Effects
    scope: _Scope
    around: tuple["_Statement", ...]  # the compound statements that hold it, outermost first
    order: int

    @property
    def loops(self) -> list["_Statement"]:
        return [each for each in (*self.around, self) if isinstance(each.node, LOOPS)]


def side_code(program: Iterable[ast.stmt], exercises: Iterable[str]) -> set[ast.stmt]:
    slicer = _Slicer(list(program), exercises)
    while slicer.widen():
        pass
    return {each.node for each in slicer.statements if each not in slicer.needed and not isinstance(each.node, NEUTRAL)}


class _Slicer:
    def __init__(self, program: list[ast.stmt], exercises: Iterable[str]) -> None:
        nodes = [node for tree in program for node in ast.walk(tree)]
        imported = {node.asname or node.name.partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
        self.modules = imported | vars(builtins).keys()
        # An exercise may be missing, or lent, so a call of one is taken to change all that it is given.
        self.functions: dict[str, list[_Scope]] = {name: [] for name in exercises}
        self.functions |= {node.name: [] for node in nodes if isinstance(node, Function) and node.name != "__init__"}
        self.statements: list[_Statement] = []
        self.needed: set[_Statement] = set()
        self.readers: dict[tuple[_Scope | None, str], list[_Statement]] = {}  # among the needed statements
        self.shared: dict[tuple[_Scope | None, str], set[tuple[_Scope | None, str]]] = {}
        for tree in program:
            self._collect(tree, None, ())
        for each in self.statements:
            for name in each.effects.binds:
                parts = self.shared.setdefault((each.scope.home_of(name), name), set())
                parts |= {(each.scope.home_of(other), other) for other in each.effects.shares}

    def _collect(self, node: ast.stmt, scope: _Scope | None, around: tuple[_Statement, ...]) -> None:
        if scope:
            statement = _Statement(
                node, effects_of(node, self.modules, self.functions), scope, around, len(self.statements)
            )
            self.statements.append(statement)
            scope.statements.append(statement)
            around += (statement,)
        if isinstance(node, Function):
            scope, around = _Scope([arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)], scope), ()
            self.functions.get(node.name, []).append(scope)
        for holder, name in blocks_of(node):
            for inner in getattr(holder, name):
                self._collect(inner, scope, around)
        if scope and isinstance(node, Function):
            nodes = [each.node for each in scope.statements]
            declared = {name for each in nodes if isinstance(each, ast.Global | ast.Nonlocal) for name in each.names}
            bound = {name for each in scope.statements for name in each.effects.binds if name[0] != "."}
            scope.local = (bound | {*scope.parameters}) - declared

    def widen(self) -> bool:
        """Adds the statements that those needed so far depend on. Returns whether anything is new."""
        before = self._size()
        for statement in reversed(self.statements):
            if self._matters(statement):
                for each in (*statement.around, statement):
                    self._need(each)
        return self._size() > before

    def _size(self) -> int:
        return len(self.needed) + sum(len(scope.changed) for scopes in self.functions.values() for scope in scopes)

    def _need(self, statement: _Statement) -> None:
        if statement not in self.needed:
            self.needed.add(statement)
            for name in statement.effects.reads:
                self.readers.setdefault((statement.scope.home_of(name), name), []).append(statement)

    def _matters(self, statement: _Statement) -> bool:
        node, scope = statement.node, statement.scope
        if isinstance(node, ast.Break | ast.Continue):
            return not statement.loops or statement.loops[-1] in self.needed
        for_ever = isinstance(node, ast.While) and isinstance(node.test, ast.Constant)
        if for_ever and not any(isinstance(inner, ast.Break) for inner in ast.walk(node)):
            return True  # no result follows it
        changed = self._with_shared({(scope.home_of(name), name) for name in self._changes(statement)})
        arguments = {name for home, name in changed if home and name in home.parameters}
        bound = {(scope.home_of(name), name) for name in statement.effects.binds}
        read = {key for key in changed if key in self.readers} | {key for key in bound if self._is_read(key, statement)}
        beyond = (None, OUTSIDE) in changed
        scope.changed |= arguments
        if any(home is not scope for home, _ in read) or (beyond and not isinstance(node, ast.Return | ast.Raise)):
            scope.changed.add(OUTSIDE)
        return bool(beyond or arguments or read)

    def _is_read(self, key: tuple[_Scope | None, str], binder: _Statement) -> bool:
        """Whether a needed statement could see what `binder` binds: it comes later, or in a later turn of a loop."""
        return any(
            key[0] is not binder.scope
            or reader.scope is not binder.scope
            or reader.order > binder.order
            or not {*reader.loops}.isdisjoint(binder.loops)
            for reader in self.readers.get(key, ())
        )

    def _changes(self, statement: _Statement) -> Iterator[str]:
        yield from statement.effects.changes
        for call in statement.effects.calls:
            receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
            if not (scopes := self.functions[called(call)]):
                yield from (name for argument in call.args for name in roots(argument))
            if receiver:  # it may as well be a library's method of that name
                yield from effects_of(statement.node, self.modules, {}).changes
            for scope in scopes:
                given = dict(zip(scope.parameters, receiver * (scope.parameters[:1] == ["self"]) + call.args))
                given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
                yield from scope.changed & {OUTSIDE}
                yield from (name for changed in scope.changed & given.keys() for name in roots(given[changed]))

    def _with_shared(self, names: set[tuple[_Scope | None, str]]) -> set[tuple[_Scope | None, str]]:
        """After `row = Q[s]`, a change to `row` is a change to `Q`."""
        waiting = list(names)
        while waiting:
            more = self.shared.get(waiting.pop(), set()) - names
            names |= more
            waiting += more
        return names
