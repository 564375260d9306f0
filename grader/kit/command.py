"""`rlgrade check`. A kit has this much of the command, so that it needs no rlgrade from elsewhere."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from grader.errors import UserError
from grader.kit import CASES, KIT

HELP = "Run the public checks on a saved notebook."


def check(path: Path, course: Path | None = None) -> int:
    """Prints each result as it comes. Returns the exit status."""
    around = (path.resolve(), *path.resolve().parents)
    kit = next((at for at in around if (at / "grader/__init__.py").exists() and any(at.glob(CASES.format("*")))), KIT)
    if not (course or kit.samefile(KIT)):
        # Cases hold only for the code that they were released with, and that kit may have another version.
        own = [sys.executable, "-P", "-m", "grader.kit", "check", str(path.absolute())]
        return subprocess.run(own, env=os.environ | {"PYTHONPATH": str(kit)}).returncode

    from grader.kit import saved, views
    from grader.kit.cases import cases_for
    from grader.kit.checker import Checker

    files = saved.notebooks(path)
    checker = Checker(cases_for(b"".join(file.path.read_bytes() for file in files), course))
    with checker.sandbox:
        report = saved.Report(checker, files)
        if report.problem:
            raise UserError(views.safe(report.problem))
        views.show(report)
    if not report.passed():
        print(report.age())
    return int(not report.passed())


def main() -> None:
    parser = argparse.ArgumentParser("rlgrade")
    command = parser.add_subparsers(required=True, dest="command").add_parser("check", help=HELP, description=HELP)
    command.add_argument("notebook", type=Path, nargs="?", default=Path(), help="default: the one in this folder")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(check(parser.parse_args().notebook))
    except (UserError, OSError) as error:
        parser.exit(2, f"rlgrade: {error}\n")
