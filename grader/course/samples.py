"""Sample answers, and notebooks made from them. The demo, `verify` and the tests grade these."""

import copy
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from grader.course.assignment import Assignment
from grader.course.master import parse, split_cells
from grader.errors import CourseError
from grader.release.notebook import exported, notebook


@dataclass(frozen=True)
class SampleAnswer:
    valid: bool
    exercise: str
    label: str  # its style, or its mistake
    source: str
    where: str


def sample_answers(path: Path) -> list[SampleAnswer]:
    """Reads cells that are headed `# %% valid FUNCTION: style` or `# %% wrong FUNCTION: mistake`."""
    answers = []
    for header, line, source in split_cells(path.read_text(encoding="utf-8-sig")) if path.exists() else ():
        if not (parts := re.fullmatch(r"(valid|wrong) (\w+): *(.+)", header.strip())):
            raise CourseError(
                f"{path}:{line - 1}: write `# %% valid FUNCTION: style` or `# %% wrong FUNCTION: mistake`."
            )
        answers.append(SampleAnswer(parts[1] == "valid", parts[2], parts[3], source, f"{path}:{line - 1}"))
    return answers


def answers_of(assignment: Assignment) -> list[SampleAnswer]:
    answers = []
    for folder, names in assignment.sources.items():
        # A reused answer that calls another exercise of its own assignment would not work here.
        foreign = {task.name for task in parse(folder / "master.py").tasks} - {
            task.name for task in assignment.master.tasks
        }
        for answer in sample_answers(folder / "answers.py"):
            if answer.exercise not in names and folder == assignment.folder:
                raise CourseError(f"{answer.where}: the master has no exercise named {answer.exercise}.")
            if answer.exercise in names and foreign.isdisjoint(re.findall(r"\w+", answer.source)):
                answers.append(answer)
    return answers


@dataclass(frozen=True)
class Notebook:
    """The released notebook, as a student might leave it. Each method returns a changed copy."""

    assignment: Assignment
    node: dict[str, Any]

    @classmethod
    def of(cls, assignment: Assignment, solved: bool = True) -> Self:
        node = json.loads(exported(notebook(assignment.master, solved)))
        for cell in node["cells"]:
            cell["source"] = "".join(cell["source"])
        return cls(assignment, node)

    def __bytes__(self) -> bytes:
        return json.dumps(self.node, indent=1, ensure_ascii=False).encode()

    def copy(self) -> Self:
        return type(self)(self.assignment, copy.deepcopy(self.node))

    def cell(self, text: str) -> dict[str, Any]:
        """The last cell that holds `text`. Changing it changes this notebook."""
        found: dict[str, Any] = [cell for cell in self.node["cells"] if text in cell["source"]][-1]
        return found

    def plus(self, source: str, kind: str = "code", at: int | None = None) -> Self:
        changed = self.copy()
        extra: dict[str, Any] = {"outputs": [], "execution_count": None} if kind == "code" else {}
        cells = changed.node["cells"]
        cell: dict[str, Any] = {
            "cell_type": kind,
            "id": f"added-{len(cells)}",
            "metadata": {},
            "source": source,
            **extra,
        }
        cells.insert(len(cells) if at is None else at, cell)
        return changed

    def answering(self, exercise: str, source: str, kind: str = "code") -> Self:
        """With `source` in the exercise's own cell."""
        changed = self.copy()
        cells = (cell for cell in changed.node["cells"] if cell["cell_type"] == "code")
        cell = next(cell for cell in cells if re.search(rf"(?m)^(def|class) {exercise}\b", cell["source"]))
        cell.update(source=source, cell_type=kind)
        return changed

    def without_experiments(self) -> Self:
        """Or self-checks."""
        changed = self.copy()
        changed.node["cells"] = [cell for cell in changed.node["cells"] if not cell["metadata"].get("tags")]
        return changed

    def mistaken(self, exercise: str, *mistakes: str) -> Self:
        known = {mistake.name: mistake for mistake in self.assignment.exercises[exercise].mistakes}
        return self.answering(exercise, self.assignment.exercises[exercise].edited([known[m] for m in mistakes]) or "")
