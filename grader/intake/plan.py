"""Picks the top-level statements that an answer depends on, so that experiments never have to run.

Leaving out a statement that matters would give a wrong grade, and running one that does not only
costs time. So a statement is kept whenever it could bind or change something that the answer reads.
"""

import ast
import builtins
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.intake.names import DYNAMIC, FUNCTIONS, Names, is_inert
from grader.intake.records import Program
from grader.results import Excerpt


@dataclass(frozen=True)
class Parsed:
    node: ast.stmt
    source: Excerpt
    names: Names
    supplied: bool
    apart: bool = False  # as under %%timeit: in a notebook, what it defines does not last
    module: str = "__main__"

    @property
    def from_the_lesson(self) -> bool:
        """Supplied in one of the notebook's own cells, as opposed to the prelude."""
        return self.supplied and self.source.cell > 0

    @cached_property
    def inert(self) -> bool:
        return is_inert(self.node)

    @property
    def only_defines(self) -> bool:
        return self.inert or isinstance(self.node, ast.ClassDef)


class Planner:
    def __init__(self, statements: Sequence[Parsed], exercises: Sequence[str]) -> None:
        self.statements, self.exercises = statements, set(exercises)
        self.readers: defaultdict[str, list[int]] = defaultdict(list)
        for number, statement in enumerate(statements):
            for name in statement.names.reads.keys() | statement.names.alters_later:
                self.readers[name].append(number)
        self.experiments = self._experiments()
        self.writers: defaultdict[str, list[int]] = defaultdict(list)
        self.changeable: set[str] = set()
        for number, statement in enumerate(statements):
            names = statement.names
            self.changeable |= names.alters_later
            for name in names.binds | names.alters:
                if self._replaces(number, name):
                    self.writers[name].pop()
                if not self._only_reuses(number, name):
                    self.writers[name].append(number)
            if not statement.inert:
                self.changeable |= names.binds
        self.changeable -= self.exercises
        for writers in self.writers.values():
            # The supplied experiments must not take over a name that the student has used.
            if not all(statements[number].supplied for number in writers):
                writers[:] = [n for n in writers if not statements[n].from_the_lesson]

    def program(self, exercise: str, as_written: bool = False) -> Program:
        """`as_written` keeps each helper and constant as it stood when the answer was defined."""
        kept: set[int] = set()
        defined_at = max(self.writers.get(exercise) or [0]) if as_written else len(self.statements)
        uses: defaultdict[str, set[str]] = defaultdict(set, {exercise: {"__call__"}})
        # A name is "needed" for its value, and "exposed" if reading it is a way to change a needed value.
        waiting = [("needed", exercise), *(("exposed", name) for name in DYNAMIC)]
        seen: set[tuple[str, str]] = set()

        def keep(number: int) -> None:
            if number not in kept and not (number > defined_at and self._rebinds(number, defined_at)):
                kept.add(number)
                for name, attributes in self.statements[number].names.reads.items():
                    uses[name] |= attributes if self.statements[number].only_defines else set()
                    waiting.append(("needed", name))

        while waiting:
            if (item := waiting.pop()) in seen:
                continue
            seen.add(item)
            role, name = item
            if role == "needed":
                for number in self.writers.get(name, ()):
                    keep(number)
                if name in self.changeable:
                    waiting.append(("exposed", name))
                if name in ("globals", "eval"):
                    waiting += [
                        ("needed", other) for s in self.statements if not s.from_the_lesson for other in s.names.binds
                    ]
                continue
            for number in self.readers.get(name, ()):
                statement = self.statements[number]
                if statement.supplied or number in self.experiments:
                    continue
                waiting += [("exposed", bound) for bound in statement.names.binds - self.exercises]
                if name == "*" or not statement.inert or _is_decorated(statement.node):
                    keep(number)
        return Program(sorted(kept), {name: sorted(uses[name]) for name in sorted(uses)})

    def _rebinds(self, number: int, since: int) -> bool:
        names = self.statements[number].names
        bound = names.binds - self.exercises
        return "*" in names.reads or any(
            hasattr(builtins, name) or min(self.writers.get(name) or [number]) <= since for name in bound
        )

    def _experiments(self) -> set[int]:
        """The statements that call an answer, directly or through the notebook's functions."""
        found, runners, waiting = set(), set(self.exercises), list(self.exercises)
        while waiting:
            name = waiting.pop()
            for number in self.readers.get(name, ()):
                statement = self.statements[number]
                if "__call__" not in statement.names.reads.get(name, ()):
                    continue
                if not statement.only_defines:
                    found.add(number)
                elif isinstance(statement.node, FUNCTIONS):
                    waiting += statement.names.binds - runners
                    runners |= statement.names.binds
        return found

    def _replaces(self, number: int, name: str) -> bool:
        """Whether the statement defines an answer again, with nothing to have kept hold of the last one."""
        statement, earlier = self.statements[number], self.writers.get(name)
        if not earlier or name not in self.exercises or statement.supplied or _is_decorated(statement.node):
            return False
        readers = self.readers.get(name, [])
        between = readers[bisect_right(readers, earlier[-1]) : bisect_right(readers, number)]
        holders = [n for n in between if not (self.statements[n].supplied or n in self.experiments)]
        return not holders and all(isinstance(self.statements[n].node, FUNCTIONS) for n in (earlier[-1], number))

    def _only_reuses(self, number: int, name: str) -> bool:
        """Whether the statement is part of an experiment, and merely happens to assign `name`."""
        statement = self.statements[number]
        in_a_loop = isinstance(statement.node, ast.For | ast.While) and bool(self.writers.get(name))
        match statement.node:
            case ast.Assign(value=ast.Call(ast.Name(called))) if {name, called} <= self.exercises:
                return True  # as in `sarsa = sarsa(...)`
            case ast.Assign(value=ast.Lambda(args)) if name in self.exercises and self.writers.get(name):
                earlier = self.statements[self.writers[name][-1]].node
                # It cannot take the exercise's arguments, so it is a policy or a schedule for an experiment.
                return isinstance(earlier, FUNCTIONS) and not args.vararg and len(args.args) != len(earlier.args.args)
        return number in self.experiments and (statement.supplied or in_a_loop)


def _is_decorated(node: ast.stmt) -> bool:
    return bool(getattr(node, "decorator_list", None))
