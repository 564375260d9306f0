"""The guest's side of Rewrite, Survey and Attempt: holds an answer's syntax trees, and runs changed versions of it."""

import ast
import builtins
import contextlib
import io
import operator
import sys
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

import numpy as np

from grader.intake import syntax
from grader.intake.names import names_of
from grader.rewrite import guards
from grader.rewrite.edits import Edit, edits_of, following_arguments
from grader.rewrite.effects import roots
from grader.rewrite.side_code import side_code
from grader.rewrite.watching import Watcher
from grader.sandbox.calls import raised
from grader.sandbox.namespace import Namespace
from grader.sandbox.protocol import Attempt, Attempted, Call, Candidate, LeftOut, Outcome, Raised, Rewrite, Survey

MAX_CANDIDATES = 8000
MAX_LEFT_OUT = 20
ENDLESS = ("Overrun", "StopIteration")  # where these end a loop says nothing of why it went on


class Editor:
    def __init__(self, namespace: Namespace, request: Rewrite) -> None:
        self.namespace, self.request = namespace, request
        every = {number: syntax.reparsed(source.text, source.line) for number, source in request.sources.items()}
        own = ((number, every[number]) for number in request.own)
        self.trees = {
            number: tree for number, tree in own if tree and not isinstance(tree, ast.Import | ast.ImportFrom)
        }
        self.side = side_code(filter(None, every.values()), request.exercises)
        self.left_out: dict[tuple[int, int], LeftOut] = {}
        self.surveyed: dict[tuple[int, ...], list[tuple[int, Edit]]] = {}  # by the edits that were made first
        self.loaded: tuple[int, ...] | None = None
        self.unedited: dict[int, CodeType] = {}
        vars(builtins).update({guards.LEFT_OUT: self._note, guards.OPTIONAL: self._optional, guards.NUMPY: np})
        for number, tree in self.trees.items():
            if request.side_code == "drop":
                cell, dropped = request.sources[number].cell, guards.drop(tree, self.side.__contains__)
                self.left_out |= {(cell, node.lineno): LeftOut(cell, node.lineno, None) for node in dropped}
            elif request.side_code == "guard":
                guards.guard(tree, self.side)
        if request.side_code != "run":
            namespace.run_again({number: self._compiled(number, tree) for number, tree in self.trees.items()})

    def survey(self, request: Survey) -> list[Candidate]:
        self._prepare()
        watcher, self.loaded = Watcher(), None
        vars(builtins)[guards.SEEN] = watcher.seen
        with self._edited(request.edits):
            watching = {number: self._compiled(number, watcher.watching(tree)) for number, tree in self.trees.items()}
            outcomes = [self._metered(call, request.fuel, watching).outcome for call in request.calls]
            found = [] if request.edits else [*self._following_arguments()]
            errors = [each for each in outcomes if isinstance(each, Raised) and each.kind not in ENDLESS]
            crashed = {line for error in errors for line in error.frames}
            for number in sorted(self.trees.keys() - {*request.spared}):
                tree, cell = self.trees[number], self.request.sources[number].cell
                elsewhere = getattr(tree, "name", "") in {*self.request.exercises} - {self.request.name}
                traced = {line for at, line in crashed if at == cell}
                for edit in edits_of(tree, watcher.sorts, self.namespace.names, traced):
                    rank = edit.rank if traced.isdisjoint(edit.lines) else edit.rank / 3
                    rank += 3 if elsewhere else 0  # another exercise has checks of its own
                    found.append((Candidate(rank, edit.kind, tuple((cell, n) for n in edit.lines)), number, edit))
        found = sorted(found, key=lambda each: each[0].rank)[:MAX_CANDIDATES]
        self.surveyed[request.edits] = [(number, edit) for _, number, edit in found]
        return [candidate for candidate, _, _ in found]

    def attempt(self, request: Attempt) -> Attempted:
        self._prepare()
        codes, loaded, self.loaded = None, self.loaded, None
        if request.edits != loaded:
            with self._edited(request.edits) as numbers:
                codes = self.unedited | {number: self._compiled(number, self.trees[number]) for number in numbers}
        attempted, self.loaded = self._metered(request.call, request.fuel, codes), request.edits
        return attempted

    def _prepare(self) -> None:
        """The answer is about to be called some thousands of times, so its plots go and its loops get a limit."""
        if self.unedited:
            return
        for number, tree in self.trees.items():
            kept = {
                node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
            }
            guards.drop(tree, lambda node, kept=kept: node in self.side and _only_shows(node, kept))  # type: ignore[misc]
            guards.meter(tree)
            self.unedited[number] = self._compiled(number, tree)

    def _metered(self, call: Call, fuel: int, codes: dict[int, CodeType] | None) -> Attempted:
        """When the fuel is gone, each further tick raises StopIteration."""
        tank = iter(range(fuel))
        vars(builtins)[guards.TICK] = tank.__next__
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            if codes is not None:
                self.namespace.run_again(codes)
            outcome: Outcome = self.namespace.call(call)
        return Attempted(outcome, fuel - operator.length_hint(tank))

    @contextlib.contextmanager
    def _edited(self, edits: tuple[int, ...]) -> Iterator[set[int]]:
        """Makes the edits for a while, and gives the numbers of the statements that they change."""
        chosen = [self.surveyed[edits[:depth]][index] for depth, index in enumerate(edits)]
        with contextlib.ExitStack() as stack:
            for _, edit in chosen:
                stack.enter_context(edit.applied())
            yield {number for number, _ in chosen}

    def _following_arguments(self) -> Iterator[tuple[Candidate, int, Edit]]:
        """The edit's lines are those at which a helper reads the global."""
        read: dict[str, list[tuple[int, int]]] = {}
        for number, tree in self.trees.items():
            free = names_of(tree).reads if isinstance(tree, ast.FunctionDef | ast.ClassDef) else {}
            for node in ast.walk(tree):
                if isinstance(node, ast.Name) and node.id in free:
                    read.setdefault(node.id, []).append((self.request.sources[number].cell, node.lineno))
        for number, tree in self.trees.items():
            if isinstance(tree, ast.FunctionDef) and tree.name == self.request.name:
                names = [arg.arg for arg in tree.args.args if arg.arg in read]
                lines = tuple(sorted({place for name in names for place in read[name]}))
                if names:
                    yield Candidate(0, "global", lines), number, following_arguments(tree, names)

    def _compiled(self, number: int, tree: ast.stmt) -> CodeType:
        return syntax.compiled(tree, self.request.sources[number].cell)

    def _note(self) -> None:
        """Called where a guard has caught an exception."""
        if (error := sys.exception()) and len(self.left_out) < MAX_LEFT_OUT:
            outcome = raised(error, kept=slice(1))
            for cell, line in outcome.frames:
                self.left_out.setdefault((cell, line), LeftOut(cell, line, outcome))

    def _optional(self, opening: Callable[[], Any]) -> Any:
        try:
            return opening()
        except Exception:
            self._note()
            return contextlib.nullcontext()


def _only_shows(statement: ast.stmt, variables: set[str]) -> bool:
    """Whether it is a call such as print() or plt.plot(). Other side code may be so only because of the fault."""
    match statement:
        case ast.Expr(ast.Call(func)):
            return roots(func).isdisjoint(variables)
    return False
