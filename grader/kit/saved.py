"""The public checks of a saved notebook, for `rlgrade check`, pytest and the workflows."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.intake.notebook import Unreadable
from grader.kit.checker import Checked, Checker
from grader.results import ExerciseResult

SKIPPED = ("site-packages", "node_modules", "__MACOSX")


@dataclass(frozen=True)
class Text:
    name: str
    data: bytes
    saved: float = 0

    @classmethod
    def at(cls, path: Path, name: str) -> "Text":
        return cls(name, path.read_bytes(), path.stat().st_mtime)

    def read(self) -> bytes:
        return self.data


def notebooks(path: Path) -> list[Text]:
    """That notebook, or all that grading would find if that folder were handed in."""
    if not path.is_dir():
        return [Text.at(path, path.name)]
    found = []
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not name.startswith(".") and name not in SKIPPED]
        found += [Path(folder, name) for name in names if name.lower().endswith(".ipynb") and name[0] != "."]
    wanted = [file for file in sorted(found) if not (file.is_symlink() or file.stem.endswith("-checkpoint"))]
    return [Text.at(file, file.relative_to(path).as_posix()) for file in wanted]


class Report:
    def __init__(self, checker: Checker, files: Sequence[Text]) -> None:
        self.cases, self.files = checker.cases, files
        self.checked: Checked | None = None
        self.problem = "There is no notebook (.ipynb file) here."
        try:
            if files:
                self.checked, self.problem = checker.read(files), ""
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
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(max(file.saved for file in self.files)))
        return f"This reads the file as it was last saved, at {when}."

    def staff_tasks(self) -> list[tuple[str, bool]]:
        """Each task that has no public check: how it stands, and whether that needs the student's care."""
        if not self.checked:
            return []
        tasks, reading = [], self.checked.session.reading
        for name, points in self.cases.for_staff.items():
            if name in self.cases.outline.questions:
                title, found = self.cases.outline.questions[name][0].strip("# "), bool(reading.written[name])
                how = "answered. Staff will mark it."
            else:
                title, found = f"{name} ({points} points)", name in reading.programs
                how = "only real grading checks it."
                if name not in self.cases.outline.exercises:
                    found, how = True, "staff's GPU run marks it, once the exercises pass."
            tasks.append((f"{title}: {how if found else 'no answer found in the saved notebook.'}", not found))
        return tasks

    def notes(self) -> list[str]:
        """For when the exercises have been checked."""
        if not self.checked:
            return []
        session = self.checked.session
        return [note for note in (self.checked.choice, *session.notes()) if note and note != session.skipped]
