"""Reads a student's notebooks in the sandbox, and picks the one to grade. It never guesses between two."""

import re
from collections.abc import Mapping, Sequence
from typing import Protocol

from grader.intake.notebook import Unreadable
from grader.intake.records import Outline, Reading
from grader.sandbox.host import Sandbox, Stopped
from grader.sandbox.protocol import Raised, Read

Course = Mapping[str, Sequence[str]]  # the other assignments, and their exercises
Helpers = Mapping[str, bytes]  # the .py files that came with the notebook, by path
NO_HELPERS: Helpers = {}


class File(Protocol):
    @property
    def name(self) -> str: ...

    def read(self) -> bytes: ...


def pick(
    files: Sequence[File],
    outline: Outline,
    course: Course,
    sandbox: Sandbox,
    helpers: Helpers = NO_HELPERS,
    label: str = "",
) -> tuple[Reading, str]:
    """The notebook to grade, and a note on any others. Raises Unreadable."""
    if len(files) == 1:
        return read(files[0].read(), outline, course, sandbox, _nearest_first(helpers, files[0]), label), ""
    worked: dict[object, tuple[File, Reading]] = {}
    blank, problems = [], []
    for file in files:
        try:
            reading = read(file.read(), outline, course, sandbox, _nearest_first(helpers, file), label)
        except Unreadable as error:
            problems.append(f"{file.name}: {error}")
            continue
        if any(work := _work(reading, outline)):
            worked.setdefault(work, (file, reading))
        else:
            blank.append((file, reading))
    if len(worked) > 1:
        names = ", ".join(file.name for file, _ in worked.values())
        raise Unreadable(f"There are several notebooks with different answers: {names}. Keep the one to be graded.")
    if not worked and problems:
        raise Unreadable("\n".join(["None of the notebooks has answers that can be read.", *problems]))
    file, reading = next(iter(worked.values()), None) or blank[0]
    note = f"Of {len(files)} notebooks, {file.name} was graded. No other has different answers to this assignment."
    return reading, "\n".join([note, *problems])


def read(
    data: bytes, outline: Outline, course: Course, sandbox: Sandbox, helpers: Helpers = NO_HELPERS, label: str = ""
) -> Reading:
    with sandbox.guest() as guest:
        try:
            reading: Reading | Raised = guest.ask(
                Read(data, outline, dict(helpers), label), Reading | Raised, limit=64 << 20
            )
        except Stopped as stop:
            raise Unreadable(f"Reading the notebook {stop}.") from None
        guest.read = reading
    if isinstance(reading, Raised):
        if reading.kind == "MemoryError":
            raise Unreadable(f"Reading the notebook {sandbox.limits.told('memory')}.")
        if reading.kind == "Unreadable":
            raise Unreadable(reading.text)
        raise RuntimeError(f"the reader failed with {reading.kind}: {reading.text}")
    _check_assignment(reading, outline, course)
    return reading


def _nearest_first(helpers: Helpers, notebook: File) -> Helpers:
    """Of two files with one name, an import finds the one that is beside the notebook."""
    folder = notebook.name[: notebook.name.rfind("/") + 1]
    return {path: helpers[path] for path in sorted(helpers, key=lambda p: (not p.startswith(folder), p.count("/"), p))}


def _check_assignment(reading: Reading, outline: Outline, course: Course) -> None:
    """Assignments can share an exercise, so it takes one that only this assignment has to settle it."""
    ours = reading.names.intersection(outline.exercises)
    for name, exercises in course.items():
        if ours < reading.names.intersection(exercises):
            raise Unreadable(f"This is the notebook of another assignment, {name}.")
    if not ours and not any(opening.strip("# ") == reading.title for opening in outline.openings):
        title = f" Its title is {reading.title!r}." if reading.title else ""
        raise Unreadable(
            "This looks like the notebook of another assignment: it defines none of "
            f"{', '.join(outline.exercises)}.{title}"
        )


def _is_broken(reading: Reading, name: str) -> bool:
    return name in reading.lost and reading.lost[name].cause != "trivial"


def _work(reading: Reading, outline: Outline) -> tuple[tuple[str, ...], ...]:
    needed = sorted({number for program in reading.programs.values() for number in program.statements})
    texts = [reading.statements[number].source.text for number in needed if not reading.statements[number].supplied]
    defines = any(re.search(r"\b(def|class|lambda)\b", text) for text in texts)
    code = tuple(re.sub(r"(?m)\s*(#.*)?$", "", text) for text in texts if defines)
    lost = tuple(reading.lost[name].source.text for name in outline.exercises if _is_broken(reading, name))
    return code, lost, tuple(filter(None, reading.written.values()))
