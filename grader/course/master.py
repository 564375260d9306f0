"""Parses a master: a notebook in jupytext's percent format, with the answers marked in it."""

import ast
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.errors import CourseError

HEADER = re.compile(r"^# %%(?: (.*))?\n", re.MULTILINE)
OPTION = re.compile(r'(\w+)=("[^"]*"|\[[^\]]*\]|\S+)')
MARKER = re.compile(r"^([ \t]*)(?:# )?(BEGIN|END) SOLUTION[ \t]*$", re.MULTILINE)
OPTIONS = {"points": int, "question": str, "training": str, "tags": list}
TAGS = ("experiment", "self-check", "staff", "withdrawn")
PLACEHOLDER = "*Write your answer here.*"


@dataclass(frozen=True)
class Cell:
    kind: str  # "code" or "markdown"
    line: int  # of its first line in the master
    source: str  # with the answers
    released: str  # as students get it
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Task:
    """An exercise, which is named after its function, a written question, or a training run."""

    name: str
    points: int
    line: int
    anchors: tuple[str, str] | None = None  # a question's heading, and the label of its answer
    trains: bool = False


@dataclass(frozen=True)
class Master:
    path: Path
    cells: tuple[Cell, ...]
    tasks: tuple[Task, ...]

    @property
    def exercises(self) -> list[Task]:
        return [task for task in self.tasks if not (task.anchors or task.trains)]


def split_cells(text: str) -> list[tuple[str, int, str]]:
    """The header, first line number and text of each cell of a percent file."""
    headers = list(HEADER.finditer(text))
    ends = [header.start() for header in headers[1:]] + [len(text)]
    return [
        (header[1] or "", text.count("\n", 0, header.end()) + 1, text[header.end() : end].rstrip())
        for header, end in zip(headers, ends)
    ]


def parse(path: Path) -> Master:
    cells: list[Cell] = []
    tasks: list[Task] = []
    for header, line, source in split_cells(path.read_text(encoding="utf-8-sig")):
        where = f"{path}:{line - 1}"
        options = _options(header, where)
        points, tags = options.get("points"), tuple(options.get("tags", ()))
        markdown = "[markdown]" in header or "[md]" in header
        if markdown:
            source = re.sub(r"(?m)^# ?", "", source)
        released, answers = _without_answers(source, markdown, path, line)
        if "training" in options:
            if markdown or answers or tags or points is None:
                raise CourseError(f"{where}: a training task is a code cell with points=N, and no tags or answers.")
            tasks.append(Task(options["training"], points, line - 1, trains=True))
            released = f"# Training: {options['training']} ({_points(points)})\n{released}"
        elif bool(answers) != (points is not None):
            raise CourseError(f"{where}: a cell has points=N if, and only if, it has a BEGIN SOLUTION.")
        if markdown and answers:
            if "question" not in options:
                raise CourseError(f'{where}: a written question needs a name, as in question="why".')
            number = 1 + sum(bool(task.anchors) for task in tasks)
            heading, label = f"### Question {number} ({_points(points)})", f"**Answer {number}.**"
            prompt = f"{heading}\n\n{released.strip()}"
            cells.append(Cell("markdown", line, prompt, prompt))
            cells.append(Cell("markdown", line, f"{label} {answers[0].strip()}", f"{label} {PLACEHOLDER}"))
            tasks.append(Task(options["question"], options["points"], line - 1, (heading, label)))
            continue
        if not markdown:
            functions = _answered_functions(source, path, line)
            if answers and len(functions) != 1:
                raise CourseError(f"{where}: an exercise's answers must all be inside one function or class.")
            if answers:
                tasks.append(Task(functions[0], options["points"], line - 1))
                released = f"# Exercise: {functions[0]} ({_points(points)})\n{released}"
            # Blanked, not removed, so that line numbers hold.
            source = MARKER.sub("", source)
        cells.append(Cell("markdown" if markdown else "code", line, source, released, tags))
    for number, task in enumerate(tasks):
        if any(task.name == other.name for other in tasks[:number]):
            raise CourseError(f"{path}:{task.line}: there is already an exercise or question named {task.name}.")
    if not any(task.points and not task.anchors for task in tasks):
        raise CourseError(f"{path}:1: the master has no exercise with points. Start one with `# %% points=10`.")
    return Master(path, tuple(cells), tuple(tasks))


def _points(points: int | None) -> str:
    return f"{points} point{'s' * (points != 1)}" if points else "not graded"


def _options(header: str, where: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if junk := re.search(r"\[.*|\S*=.*", OPTION.sub("", header).replace("[markdown]", "").replace("[md]", "")):
        raise CourseError(f"{where}: cannot read {junk[0]!r}. Write [markdown], and options with no space around =.")
    for name, text in OPTION.findall(header):
        try:
            options[name] = json.loads(text)
        except ValueError:
            options[name] = None
        if type(options[name]) is not OPTIONS.get(name) or text.startswith("-"):
            raise CourseError(
                f'{where}: cannot use {name}={text}. The options are points=10 (a whole number), question="name", '
                'training="name" and tags=["experiment"].'
            )
    if unknown := [tag for tag in options.get("tags", ()) if tag not in TAGS]:
        raise CourseError(f"{where}: there is no tag {unknown[0]!r}. The tags are {', '.join(TAGS)}.")
    return options


def _without_answers(source: str, markdown: bool, path: Path, line: int) -> tuple[str, list[str]]:
    markers = list(MARKER.finditer(source))
    # A misspelt marker would otherwise hand the answer to the class.
    for number, near in enumerate(re.finditer(r"(?i)\b(begin|end)[ _-]*solution", source)):
        expected = ("BEGIN", "END")[number % 2]
        marker = markers[number] if number < len(markers) else None
        unclosed = expected == "BEGIN" and number == len(markers) - 1
        if not marker or marker.start(2) != near.start() or marker[2] != expected or unclosed:
            at = line + source.count("\n", 0, near.start())
            raise CourseError(
                f"{path}:{at}: `# BEGIN SOLUTION` and `# END SOLUTION` go in pairs, each on its own line."
            )
    released, answers, position = "", [], 0
    for begin, end in zip(markers[::2], markers[1::2]):
        stub = "" if markdown else f"{begin[1]}# YOUR CODE HERE\n{begin[1]}raise NotImplementedError"
        released += source[position : begin.start()] + stub
        answers.append(source[begin.end() : end.start()])
        position = end.end()
    return released + source[position:], answers


def _answered_functions(source: str, path: Path, line: int) -> list[str]:
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise CourseError(f"{path}:{line + (error.lineno or 1) - 1}: {error.msg}.") from None
    definitions = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    owners = set()
    for marker in MARKER.finditer(source):
        if marker[2] == "BEGIN":
            at = source.count("\n", 0, marker.start()) + 1
            owners.add(next((d.name for d in definitions if d.lineno < at <= (d.end_lineno or 0)), ""))
    return [] if "" in owners else sorted(owners)
