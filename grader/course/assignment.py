"""Finds a course's assignments, and loads one for grading."""

import ast
import hashlib
import re
import tomllib
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import grader
from grader.arcade.recipe import Training
from grader.course import declare
from grader.course.blame import blaming
from grader.course.exercise import Exercise
from grader.course.master import PLACEHOLDER, Cell, Master, Task, parse
from grader.errors import CourseError, NotInstalled, UserError
from grader.intake import syntax
from grader.intake.names import changed_by
from grader.intake.records import Outline
from grader.sandbox.visible import INSTALLED_SOLUTIONS

PACKAGE = Path(grader.__path__[0])
FILES = ("master.py", "drivers.py", *declare.FILES)  # those that a mark depends on
DEEP = ("torch", "ale_py")


@dataclass(frozen=True)
class Assignment:
    folder: Path
    seed: int
    master: Master
    exercises: dict[str, Exercise]
    trainings: dict[str, Training]
    outline: Outline
    others: dict[str, list[str]]  # the exercises of the course's other assignments
    sources: dict[Path, set[str]]  # the folders that it takes checks from, and for which exercises

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def tasks(self) -> list[Task]:
        """What is graded, in the notebook's order."""
        return [task for task in self.master.tasks if task.points]

    @property
    def max_score(self) -> int:
        return sum(task.points for task in self.tasks)

    @property
    def libraries(self) -> tuple[str, ...]:
        return libraries_of(self.master)

    def fingerprint(self) -> str:
        """Changes with anything that can change a mark: the assignment, the seed or the grader."""
        digest = hashlib.sha256(repr((self.seed, self.others)).encode())
        own = [path for folder in self.sources for name in FILES for path in folder.glob(name)]
        for path in own + sorted(PACKAGE.rglob("*.py")):
            digest.update(path.read_bytes())
        return digest.hexdigest()


def built_in() -> Path:
    installed = PACKAGE.parent / INSTALLED_SOLUTIONS
    return installed if installed.is_dir() else PACKAGE.parent / "solutions"


def solutions(course: Path | None) -> Path:
    """The solutions folder of the course given by --course, which may name either."""
    if course is None:
        return built_in()
    return (course if (course / "course.toml").exists() else course / "solutions").resolve()


def folders(course: Path) -> list[Path]:
    return sorted(path.parent for path in course.absolute().glob("*/master.py"))


def titles(folder: Path) -> set[str]:
    """The names that an assignment goes by: `04_control` and `control`."""
    return {folder.name.lower(), folder.name.lower().lstrip("0123456789").lstrip("_")}


def find(name: str, course: Path) -> Path:
    known = folders(course)
    matches = [folder for folder in known if name.lower().replace("-", "_").rstrip("/") in titles(folder)]
    if len(matches) != 1:
        choices = ", ".join(folder.name for folder in matches or known) or f"none in {course}"
        raise UserError(f"There is no single assignment called {name!r}. The choices are: {choices}.")
    return matches[0]


def load(folder: Path) -> Assignment:
    parsed = parse(folder / "master.py")
    if absent := [name for name in libraries_of(parsed) if not find_spec(name)]:
        raise NotInstalled(
            f"{folder.name} needs {' and '.join(absent).replace('_', '-')}. Install rlgrade's extra `deep`, "
            "as in: pip install '.[deep]'"
        )
    with blaming(folder):
        namespace = _run_lesson(parsed)
        exercises = _exercises(parsed, namespace)
        sources = {folder: set(exercises)}
        for item in declare.declarations(folder):
            if not isinstance(item, declare.Reused):
                _attach(item, exercises)
                continue
            homes = [home for course in (folder.parent, built_in()) if (home := course / item.assignment).is_dir()]
            if not homes or not set(item.exercises) <= exercises.keys():
                raise CourseError(f"{item.where}: name an assignment of the course, and exercises of this one.")
            sources.setdefault(homes[0], set()).update(item.exercises)
            for theirs in declare.declarations(homes[0]):
                _attach(replace(theirs, exercises=tuple({*theirs.exercises} & {*item.exercises})), exercises)
    for exercise in exercises.values():
        if exercise.points:
            exercise.validate()
    others = {
        other.name: [task.name for task in parse(other / "master.py").exercises]
        for other in folders(folder.parent)
        if other != folder
    }
    trainings = {task.name: _training(task, parsed, namespace) for task in parsed.tasks if task.trains and task.points}
    return Assignment(folder, _seed(folder.parent), parsed, exercises, trainings, _outline(parsed), others, sources)


def _seed(course: Path) -> int:
    path = course / "course.toml"
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise CourseError(f"{path}:1: a course needs this file, with a line such as `seed = 2718`.") from None
    except tomllib.TOMLDecodeError as error:
        raise CourseError(f"{path}: {error}") from None
    if list(settings) != ["seed"] or type(settings["seed"]) is not int:
        raise CourseError(f"{path}:1: the one setting is a whole number, as in `seed = 2718`.")
    return int(settings["seed"])


def _lesson(parsed: Master) -> list[Cell]:
    """The code that answers may rely on: every cell that has no tag."""
    return [cell for cell in parsed.cells if cell.kind == "code" and not cell.tags]


def libraries_of(parsed: Master) -> tuple[str, ...]:
    """Those of the extra `deep` that the lesson imports."""
    code = "\n".join(cell.source for cell in _lesson(parsed))
    return tuple(name for name in DEEP if re.search(rf"(?m)^(import|from) {name}\b", code))


def _run_lesson(parsed: Master) -> dict[str, Any]:
    namespace: dict[str, Any] = {"__name__": "master"}
    # Matplotlib takes longer to import than all the rest of a start, and usually only the experiments use it.
    unused = "" if any("plt." in cell.source for cell in _lesson(parsed)) else "import matplotlib.pyplot as plt"
    for cell in _lesson(parsed):
        source = "\n".join("" if line == unused else line for line in cell.source.split("\n"))
        exec(compile("\n" * (cell.line - 1) + source, parsed.path, "exec"), namespace)
    return namespace


def _exercises(parsed: Master, namespace: dict[str, Any]) -> dict[str, Exercise]:
    sources = {cell.line - 1: cell.source for cell in _lesson(parsed)}
    exercises = {}
    for task in parsed.exercises:
        where = f"{parsed.path}:{task.line}"
        if task.line not in sources:
            raise CourseError(f"{where}: an exercise's cell cannot have tags.")
        exercises[task.name] = Exercise(
            task.name, task.points, parsed.path.parent, where, sources[task.line], namespace
        )
    return exercises


def _training(task: Task, parsed: Master, namespace: dict[str, Any]) -> Training:
    training, graded = namespace.get(task.name), {other.name for other in parsed.exercises if other.points}
    if not (isinstance(training, Training) and graded >= {*training.parts.values()} and training.floor < training.full):
        raise CourseError(
            f"{parsed.path}:{task.line}: the cell must set {task.name} to a Training whose parts are graded exercises, "
            "and whose floor is below its full."
        )
    return training


def _attach(item: declare.Declared, exercises: dict[str, Exercise]) -> None:
    for name in item.exercises:
        if name not in exercises:
            raise CourseError(f"{item.where}: the master has no exercise named {name}.")
        exercise = exercises[name]
        if isinstance(item, declare.Check):
            exercise.checks.append(item)
        elif isinstance(item, declare.Variant):
            (exercise.mistakes if item.costs else exercise.forms).append(item)
        elif isinstance(item, declare.Lent):
            exercise.lent = item.only_if


def _outline(parsed: Master) -> Outline:
    released = [cell for cell in parsed.cells if "staff" not in cell.tags]
    exercises = [task.name for task in parsed.exercises]
    statements, prelude = set(), []
    for cell in released:
        for node in ast.parse(cell.released).body if cell.kind == "code" else ():
            text = syntax.text_of(node, cell.released.split("\n"))[1]
            statements.add(syntax.key(text))
            if not cell.tags and getattr(node, "name", "") not in exercises:
                prelude.append(text)
    texts = [cell.released.strip().split("\n") for cell in released if cell.kind == "markdown"]
    return Outline(
        exercises=exercises,
        prelude="\n".join(prelude),
        statements=statements,
        lines={line.strip() for text in texts for line in text if any(map(str.isalpha, line))} | {PLACEHOLDER},
        openings={text[0] for text in texts} - {""},
        questions={task.name: list(task.anchors) for task in parsed.tasks if task.anchors},
        trials={c.released: changed_by(c.released) for c in released if c.kind == "code" and c.tags},
    )
