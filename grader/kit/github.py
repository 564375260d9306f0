"""The public checks on each push: in the kit's own workflow, and as Classroom 50's autograder.

Student code runs in a guest that has none of the job's variables, and whose output goes nowhere.
"""

import json
import os
import secrets
import sys
import time
from pathlib import Path

from grader.kit import saved, views
from grader.kit.cases import cases_of
from grader.kit.checker import Checker


def workflow(assignment: str) -> bool:
    report = _checked(assignment)
    earned, possible = views.points(report)
    print(f"::notice title=Autograding complete::Points {earned}/{possible}")
    print(f"::notice title=Autograding report::{json.dumps({'totalPoints': earned, 'maxPoints': possible})}")
    return report.passed()


def classroom50(assignment: str) -> None:
    report, job = _checked(assignment), os.environ
    earned, possible = views.points(report)
    tests = [
        {"test-name": r.name, "passed": r.status == "passed", "score": r.score, "max-score": r.max_score}
        for r in report.results()
    ]
    result = {
        "schema": "classroom50/result/v1",
        "classroom": job["CLASSROOM"],
        "assignment": job["ASSIGNMENT"],
        "submission": job["SUBMISSION_TAG"],
        "commit": job["COMMIT_URL"],
        "release": job["RELEASE_URL"],
        "review": job.get("REVIEW_URL") or job["COMMIT_URL"],
        # The schema asks for these three, and the runner then puts in its own.
        "owner": job.get("OWNER") or job["USERNAME"],
        "assignment_type": job.get("ASSIGNMENT_TYPE") or "individual",
        "datetime": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "score": earned,
        "max-score": possible,
        "tests": tests,
    }
    Path("result.json").write_text(json.dumps(result, indent=1), encoding="utf-8")
    Path("release-body.md").write_text(views.markdown(report), encoding="utf-8")


def _checked(assignment: str) -> saved.Report:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    checker, token = Checker(cases_of(assignment)), secrets.token_hex(16)
    print(f"::stop-commands::{token}")
    try:
        with checker.sandbox:
            report = saved.Report(checker, saved.notebooks(Path.cwd()))
            if report.problem:
                print(views.safe(report.problem))
            else:
                views.show(report)
    finally:
        print(f"::{token}::")
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(views.markdown(report))
    return report


if __name__ == "__main__":
    sys.exit(not workflow(sys.argv[1]))
