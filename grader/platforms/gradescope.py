"""Gradescope's autograder: the zip, and what runs in its container."""

import json
import sys
import zipfile
from pathlib import Path
from typing import Any

from grader.course.assignment import Assignment, built_in, find, load, solutions
from grader.errors import UserError
from grader.feedback.files import write
from grader.gradebook.standing import is_unjudged
from grader.intake.discover import of_one_student
from grader.judge.submission import grade
from grader.platforms import project
from grader.platforms.text import headline
from grader.results import ExerciseResult, Result
from grader.sandbox.host import Sandbox
from grader.training.gate import is_waiting

USER = "nobody"
SETTINGS = "gradescope.json"
# The same for all: how many points wait would tell whether the parts passed, before the marks are shown.
BY_STAFF = (
    "Staff mark any written answers, any training on a GPU, and any code that the grader could not judge. "
    "Those points are not in the autograder's score."
)
FAILED = (
    "The grader failed or was stopped, so this 0 is not a mark. It may have run out of time or memory. "
    "Submit again, and tell the staff if that does not help."
)


def build(assignment: Assignment, course: Path | None, out: Path, visibility: str) -> None:
    if out.suffix.lower() != ".zip":
        raise UserError(f"--out is the zip to write, such as {out / 'autograder.zip'}.")
    failed = Result("", assignment.name, "error", FAILED, assignment.max_score)
    files = project.files(course, "autograder") | {
        SETTINGS: json.dumps({"assignment": assignment.name, "visibility": visibility}).encode(),
        "failed.json": json.dumps(report(failed, visibility)).encode(),
        "package.txt": b".[deep]" if assignment.libraries else b".",
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the mode counts
            entry.external_attr = (0o100755 if name in ("setup.sh", "run_autograder") else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def report(result: Result, visibility: str) -> dict[str, Any]:
    """Gradescope needs a total whatever happened. What has no mark is given no score of its own, and says so."""
    if result.score is None:
        first = {"name": headline(result), "status": "failed", "output": result.message}
    else:
        blank = ", ".join(exercise.name for exercise in result.exercises if exercise.status == "blank")
        notes = [f"No answer was found for: {blank}." if blank else "Every part has an answer.", result.message]
        first = {"name": "Your notebook was read", "status": "failed" if blank else "passed"}
        first["output"] = "\n\n".join(filter(None, notes))
    unjudged = [exercise.name for exercise in result.exercises if is_unjudged(exercise)]
    return {
        "score": result.score or 0,
        "output": headline(result) if result.score is None else BY_STAFF,
        **dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text"),
        "stdout_visibility": "hidden",
        "extra_data": {"status": result.status, **({"unjudged": unjudged} if unjudged else {})},
        "tests": [first, *(_test(exercise) | {"visibility": visibility} for exercise in result.exercises)],
    }


def _test(exercise: ExerciseResult) -> dict[str, Any]:
    if exercise.score is None:
        why = "trained by staff on a GPU" if is_waiting(exercise) else "marked by staff"
        output = exercise.message if is_unjudged(exercise) else exercise.written
        return {"name": f"{exercise.name}: {exercise.max_score} points, to be {why}", "output": output}
    return {"name": exercise.name, "score": exercise.score, "max_score": exercise.max_score, "output": exercise.message}


def run(top: Path) -> None:
    """`top` is /autograder. run_autograder has closed it to others, and written the report of a failure."""
    source, folder, out = top / "source", top / "submission", top / "results"
    settings = json.loads((source / SETTINGS).read_bytes())
    assignment = load(find(settings["assignment"], solutions(project.course_in(source))))
    submission = of_one_student("submission", folder)
    with Sandbox([top, built_in()], libraries=assignment.libraries, user=USER) as sandbox:
        result = grade(assignment, submission, sandbox)
    write(out / "results.json", json.dumps(report(result, settings["visibility"])))


if __name__ == "__main__":
    run(Path(sys.argv[1]))  # only staff see a traceback, which could quote the reference
