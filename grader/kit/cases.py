"""The public checks of an assignment, as the one file that `release` writes and a kit reads."""

import lzma
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.course.declare import Check, Finding, Function, Variant
from grader.course.exercise import Exercise
from grader.errors import UserError
from grader.intake.records import Outline
from grader.judge.answer import Answer
from grader.judge.frequency import Count
from grader.judge.recorded import Recorded
from grader.judge.values import Comparison
from grader.kit import CASES, KIT
from grader.kit.taped import Run
from grader.sandbox import wire

AFRESH = "Take the folder `grader` afresh from the assignment's files."
Case = Comparison | Count | Run


class PublicCheck(Struct):
    name: str
    title: str
    advice: str
    weight: int
    backs: str | None
    follows: tuple[str, ...]
    own_title: bool


class PublicVariant(Struct):
    name: str
    costs: tuple[str, ...]
    hint: str
    size: str


class Contents(Struct):
    parameters: list[str]
    cases: dict[str, list[Case]]  # by check
    variants: list[PublicVariant]
    records: dict[tuple[str, ...], bytes]  # by the names of the variants that make the version


class PublicExercise(Struct):
    points: int
    checks: list[PublicCheck]
    packed: bytes  # its Contents, which are unpacked only when it is checked

    def contents(self) -> Contents:
        contents: Contents = wire.decode(lzma.decompress(self.packed), Contents)
        return contents

    def thawed(self, name: str) -> Exercise:
        contents, names = self.contents(), (name,)
        variants = [Variant(names, name, each.name, {}, each.costs, each.hint, each.size) for each in contents.variants]
        forms = [variant for variant in variants if not variant.costs]
        versions: dict[tuple[str, ...], Function] = {
            key: Recorded(contents.parameters, data, right={*key} <= {form.name for form in forms})
            for key, data in contents.records.items()
        }
        checks = [
            Check(
                names,
                name,
                c.name,
                c.title,
                c.advice,
                partial(_findings, contents.cases[c.name]),
                c.weight,
                c.backs,
                c.follows,
                c.own_title,
            )
            for c in self.checks
        ]
        mistakes = [variant for variant in variants if variant.costs]
        namespace = {name: versions[()], "versions": versions}
        return _Thawed(name, self.points, KIT, name, "", namespace, checks, forms, mistakes)


class Cases(Struct):
    assignment: str
    outline: Outline
    others: dict[str, list[str]]
    libraries: list[str]
    exercises: dict[str, PublicExercise]
    for_staff: dict[str, int]  # the tasks that no public check can mark, and their points


def cases_of(assignment: str) -> Cases:
    path = KIT / CASES.format(assignment)
    return _loaded(path) if path.exists() else _from_the_course(None, assignment, b"")


def cases_for(notebook: bytes, course: Path | None) -> Cases:
    """Those of the assignment that the notebook is most like."""
    if not course and (found := [*map(_loaded, sorted(KIT.glob(CASES.format("*"))))]):
        return max(found, key=lambda cases: _likeness(notebook, cases.assignment, cases.outline.exercises))
    return _from_the_course(course, "", notebook)


def _loaded(path: Path) -> Cases:
    try:
        cases: Cases = wire.decode(path.read_bytes(), Cases)
    except msgspec.DecodeError:
        raise UserError(f"{path} is damaged, or from another version. {AFRESH}") from None
    return cases


def _from_the_course(course: Path | None, name: str, notebook: bytes) -> Cases:
    """Staff have the solutions, and can do without a kit."""
    if not (KIT / "grader" / "release").is_dir():
        raise UserError(f"This folder `grader` lacks the public checks of {name or 'the assignment'}. {AFRESH}")

    from grader.course import assignment, master
    from grader.release.freeze import freeze

    root = assignment.solutions(course)
    if not name:
        tasks = {folder.name: master.parse(folder / "master.py").tasks for folder in assignment.folders(root)}
        likeness = {each: _likeness(notebook, each, [task.name for task in tasks[each]]) for each in tasks}
        # If it is like none, the reader will say what is wrong with it.
        name = max(likeness, key=likeness.__getitem__, default="")
    return freeze(assignment.load(assignment.find(name, root)))


def _likeness(notebook: bytes, assignment: str, exercises: list[str]) -> tuple[int, bool]:
    defined = set(re.findall(r"(?:def|class) (\w+)", text := notebook.decode(errors="replace")))
    return len(defined.intersection(exercises)), assignment in text


@dataclass
class _Thawed(Exercise):
    def version(self, variants: Sequence[Variant]) -> Function | None:
        found: Function | None = self.namespace["versions"].get(tuple(variant.name for variant in variants))
        return found


def _findings(cases: list[Case], answer: Answer) -> Iterator[Finding]:
    return map(answer.put, cases)
