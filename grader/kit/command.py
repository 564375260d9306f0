"""`rlgrade check`. A kit has this much of the command, so that it needs no rlgrade from elsewhere."""

import argparse
import sys
from pathlib import Path

from grader.errors import UserError
from grader.kit import saved, views
from grader.kit.cases import cases_for
from grader.kit.checker import Checker

HELP = "Run the public checks on a saved notebook."


def check(path: Path, course: Path | None = None) -> bool:
    """Prints each result as it comes, and says whether all passed."""
    files = saved.notebooks(path)
    checker = Checker(cases_for(path, b"".join(file.data for file in files), course))
    with checker.sandbox:
        report = saved.Report(checker, files)
        if report.problem:
            raise UserError(views.safe(report.problem))
        passed = show(report)
    if not passed:
        print(report.age())
    return passed


def show(report: saved.Report) -> bool:
    for name in report.cases.exercises:
        print(views.text(report.result(name)), flush=True)
    print("", *views.remarks(report), f"\n{views.total(report)} {views.NOT_A_GRADE}", sep="\n")
    return all(result.status == "passed" for result in report.results())


def main() -> None:
    parser = argparse.ArgumentParser("rlgrade")
    command = parser.add_subparsers(required=True, dest="command").add_parser("check", help=HELP, description=HELP)
    command.add_argument("notebook", type=Path, nargs="?", default=Path(), help="default: the one in this folder")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(not check(parser.parse_args().notebook))
    except (UserError, OSError) as error:
        parser.exit(2, f"rlgrade: {error}\n")
