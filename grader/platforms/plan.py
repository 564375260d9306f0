"""Tells the workflow which of its jobs have anything to do, since each costs minutes."""

import json

from grader.course.assignment import libraries_of
from grader.course.master import parse
from grader.platforms import project, publish, record
from grader.platforms.classroom import SETTINGS, Classroom, Homework
from grader.training.gate import is_waiting


def due(room: Classroom, by_hand: bool) -> tuple[list[Homework], list[Homework]]:
    """Those to grade, and those that are stuck: a second try, which it notes in the record, got them no further."""
    works, stuck = list[Homework](), list[Homework]()
    for work in room.homeworks:
        if work.rules.final or not any(work.submissions.glob("*")):
            continue
        if not work.is_graded():
            works.append(work)
        elif students := _unfinished(work, bool(room.gpu_runner)):
            state = json.dumps({"stamp": work.stamp(), "gpu_runner": room.gpu_runner, "students": students}) + "\n"
            note = work.record / "retried.json"
            (works if by_hand or not note.exists() or note.read_text() != state else stuck).append(work)
            note.write_text(state)
    return works, stuck


def _unfinished(work: Homework, has_gpu: bool) -> list[str]:
    return [
        one.student
        for one in record.standings(work)
        if one.result.status == "error" or (has_gpu and any(map(is_waiting, one.result.exercises)))
    ]


def outputs(room: Classroom, works: list[Homework]) -> dict[str, str]:
    paths = ["pyproject.toml", "README.md", project.WORKFLOW, "grader", "solutions", project.OWN_COURSE, SETTINGS]
    paths += [f"{folder}/{work.name}" for work in works for folder in ("submissions", "results")]
    paths += [str(work.commits.relative_to(room.root)) for work in works]
    return {
        "grade": " ".join(work.name for work in works),
        "package": ".[deep]" if any(libraries_of(parse(work.folder / "master.py")) for work in works) else ".",
        "paths": "\n".join(path for path in paths if (room.root / path).exists()),
        "gpu_runner": json.dumps(room.gpu_runner),
        "publish": "yes" if any(map(publish.unsent, room.homeworks)) else "",
    }
