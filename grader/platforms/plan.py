"""Tells the workflow which of its jobs have anything to do, since each costs minutes."""

import json

from grader.course.assignment import load
from grader.errors import NotInstalled
from grader.platforms import project, publish, record
from grader.platforms.classroom import SETTINGS, Classroom, Homework
from grader.training.gate import is_waiting


def for_gpu(work: Homework) -> int:
    """How many students wait for one."""
    results = [standing.result for standing in record.standings(work)]
    return sum(any(map(is_waiting, result.exercises)) for result in results if result.waiting)


def due(room: Classroom) -> list[Homework]:
    return [
        work
        for work in room.homeworks
        if any(work.submissions.glob("*"))
        and not work.rules.final
        and (
            not work.is_graded()
            or any(one.result.status == "error" for one in record.standings(work))
            or (room.gpu_runner and for_gpu(work))
        )
    ]


def outputs(room: Classroom) -> dict[str, str]:
    works = due(room)
    paths = ["pyproject.toml", "README.md", project.WORKFLOW, "grader", "solutions", project.OWN_COURSE, SETTINGS]
    paths += [f"{folder}/{work.name}" for work in works for folder in ("submissions", "results")]
    paths += [str(work.commits.relative_to(room.root)) for work in works]
    return {
        "grade": " ".join(work.name for work in works),
        "package": ".[deep]" if any(map(_is_deep, works)) else ".",
        "paths": "\n".join(path for path in paths if (room.root / path).exists()),
        "gpu_runner": json.dumps(room.gpu_runner),
        "publish": "yes" if any(map(publish.unsent, room.homeworks)) else "",
    }


def _is_deep(work: Homework) -> bool:
    try:
        return bool(load(work.folder).libraries)
    except NotInstalled:
        return True
