"""The public checks of a saved notebook, for `rlgrade check`, pytest and the workflows."""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.intake import pick
from grader.intake.files import File, is_notebook, walk
from grader.intake.notebook import Unreadable, cells
from grader.intake.written import surely_answered
from grader.kit.checker import Checked, Checker
from grader.results import ExerciseResult


def notebooks(path: Path) -> list[File]:
    """That notebook, or all that grading would find in that folder."""
    if not path.is_dir():
        return [File((path.name,), path)]
    found = sorted(filter(is_notebook, walk(path, out=path)), key=lambda file: file.parts)
    return [File(("student", *file.parts), file.path) for file in found if not file.problem]


class Report:
    def __init__(self, checker: Checker, files: Sequence[pick.File], folder: Path | None = None) -> None:
        """The helper files are those beside the notebooks or, if those are on no disk, in `folder`."""
        folder = min((file.path.parent for file in files if isinstance(file, File)), default=folder)
        self.cases, self.files = checker.cases, files
        self.checked: Checked | None = None
        self.problem = "There is no notebook (.ipynb file) here."
        try:
            if files:
                self.checked, self.problem = checker.read(files, folder=folder), ""
        except Unreadable as error:
            self.problem = str(error)

    def result(self, name: str) -> ExerciseResult:
        if not self.checked:
            return ExerciseResult(name, "failed", self.problem, 0, self.cases.exercises[name].points)
        result = self.checked.result(name)
        if result.status == "blank":
            return replace(result, message=f"{result.message} If you have written it, save the notebook.")
        return result

    def results(self) -> list[ExerciseResult]:
        return [self.result(name) for name in self.cases.exercises]

    def passed(self) -> bool:
        return all(result.status == "passed" for result in self.results())

    def age(self) -> str:
        saved = time.localtime(max(file.path.stat().st_mtime for file in self.files if isinstance(file, File)))
        return f"This reads the file as it was last saved, at {time.strftime('%Y-%m-%d %H:%M:%S', saved)}."

    def staff_tasks(self) -> list[tuple[str, bool]]:
        """Each task that has no public check: how it stands, and whether that needs the student's care."""
        if not self.checked:
            return []
        tasks, reading, outline = [], self.checked.session.reading, self.cases.outline
        answered: set[str] = set()
        for file in self.files:
            with contextlib.suppress(Unreadable):
                answered |= surely_answered(cells(file.read()), outline)
        for name, points in self.cases.for_staff.items():
            title, lacking = f"{name} ({points} points)", "no answer found in the saved notebook."
            if name in outline.questions:
                heading, label = outline.questions[name]
                title, found = heading.strip("# "), name in answered and bool(reading.written[name])
                how = "answered. Staff will mark it."
                lacking = f"no answer found in the saved notebook's cell that starts with {label}"
            elif name in outline.exercises:
                found, how = name in reading.programs, "only real grading checks it."
            else:
                found, how = True, "staff's GPU run marks it, once the exercises pass."
            tasks.append((f"{title}: {how if found else lacking}", not found))
        return tasks

    def notes(self) -> list[str]:
        """For when the exercises have been checked."""
        if not self.checked:
            return []
        session = self.checked.session
        return [note for note in (self.checked.choice, *session.notes()) if note and note != session.skipped]
