"""Makes the sample class, and compares the marks that it gets with those that it deserves."""

import runpy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.course.assignment import Assignment, built_in, load
from grader.results import Result


@dataclass(frozen=True)
class Sample:
    path: str  # within the class's folder
    content: bytes
    deserves: int | str  # points, or the status of what cannot be given any

    @property
    def student(self) -> str:
        return self.path.partition("/")[0].removesuffix(".ipynb")


def make_class(folder: Path) -> tuple[Assignment, list[Sample]]:
    recipe = min(built_in().glob("*/samples.py"))
    assignment = load(recipe.parent)
    samples: list[Sample] = list(runpy.run_path(str(recipe))["samples"](assignment))
    for sample in samples:
        (folder / sample.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / sample.path).write_bytes(sample.content)
    return assignment, samples


def surprises(samples: Sequence[Sample], results: Sequence[Result]) -> list[str]:
    got = {result.student: result.status if result.score is None else result.score for result in results}
    return [
        f"{sample.student} deserves {sample.deserves} and got {got.get(sample.student)}"
        for sample in samples
        if got.get(sample.student) != sample.deserves
    ]
