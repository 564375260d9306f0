"""What an edit inside one of the student's functions has to work with."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from grader.rewrite.guards import STEP, is_hook
from grader.rewrite.trees import made
from grader.rewrite.watching import UNWATCHED, Sort

NUMBERS: frozenset[Sort] = frozenset({"int", "float"})
ARRAYS: frozenset[Sort] = frozenset({"list", "array", "table", "tensor"})


@dataclass(frozen=True)
class Slot:
    """Where a node is held: in a field of its parent, or at an index of the list there."""

    parent: ast.AST
    field: str
    index: int | None
    node: Any


def slots(parent: ast.AST) -> Iterator[Slot]:
    """Everything inside that the student wrote and that runs, down to but not within the functions defined there."""
    for field, value in ast.iter_fields(parent):
        for index, node in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if (
                isinstance(node, ast.AST)
                and (node._fields or isinstance(node, ast.stmt))
                and field not in UNWATCHED
                and not is_hook(node)
            ):
                yield Slot(parent, field, index, node)
                if not isinstance(node, ast.FunctionDef | ast.JoinedStr):
                    yield from slots(node)


def variable(node: ast.AST) -> str | None:
    """The text of a plain name, or of an attribute of `self`."""
    match node:
        case ast.Name(name) | ast.arg(name):
            return name
        case ast.Attribute(ast.Name("self"), name):
            return f"self.{name}"
    return None


class Scope:
    """One function, or a top-level statement that is none. `around` has the function or class that holds it."""

    def __init__(
        self, node: ast.AST, around: ast.AST, seen: Mapping[ast.AST, set[Sort]], others: Mapping[str, Any]
    ) -> None:
        self.node, self.seen, self.slots = node, seen, list(slots(node))
        self.globals = others
        self.variables: defaultdict[str, set[Sort]] = defaultdict(set)
        inside = {slot.node for slot in self.slots}
        for part in ast.walk(around):
            name, sorts = variable(part), seen.get(part, set())
            is_bound = isinstance(part, ast.arg) or isinstance(getattr(part, "ctx", None), ast.Store)
            visible = part in inside or not isinstance(around, ast.ClassDef) or isinstance(part, ast.Attribute)
            if name and name != "self" and visible and (is_bound or sorts - {"function", "other"}):
                self.variables[name] |= sorts - {"none"}

        for name in ["_", *(name for name, sorts in self.variables.items() if "text" in sorts)]:
            self.variables.pop(name, None)
        if self.variables.pop(STEP, None) is not None:  # the flags are at hand even where the student threw them away
            named = sum("flag" in sorts for sorts in self.variables.values())
            self.variables |= {f"{STEP}[{index}]": {"flag"} for index in (2, 3) if named < 3}
        read = {variable(part) for part in ast.walk(around) if isinstance(getattr(part, "ctx", None), ast.Load)}
        self.unread = self.variables.keys() - read

    def sorts_of(self, node: ast.AST) -> set[Sort]:
        return self.seen.get(node, set()) - {"none"} or self.variables.get(variable(node) or "", set())

    def named(self, sorts: frozenset[Sort] | set[Sort], at: ast.AST) -> list[ast.expr]:
        """The variables that have held a value of one of these sorts."""
        return [made(name, at) for name, own in self.variables.items() if own & sorts and name != variable(at)]
