"""`rlgrade check`. A kit has this much of the command, so that it needs no rlgrade from elsewhere."""

import re
import sys
from pathlib import Path

from grader.errors import UserError
from grader.kit import KIT, launcher

# Where a notebook's file names its assignment: in the metadata, and in the set-up cell.
ASSIGNMENT = re.compile(rb'(?:"rlgrade":\s*\{\s*"assignment":\s*|grader\.kit\.start\(\\)"([\w-]+)')
SEVERAL = "This folder holds more than one assignment: {}. Check each with `rlgrade check NOTEBOOK`."


def check(path: Path, course: Path | None = None) -> int:
    """Prints each result as it comes. Returns the exit status."""
    kits = [] if course else launcher.kits(path)
    if len(kits) > 1:
        raise UserError(SEVERAL.format(", ".join(kit.name for kit in kits)))
    if kits and not kits[0].samefile(KIT):
        return launcher.hand_over(kits[0], path)

    from grader.kit import saved, views
    from grader.kit.cases import cases_for
    from grader.kit.checker import Checker

    files = saved.notebooks(path)
    contents = [file.path.read_bytes() for file in files]
    assignments = {named[1].decode() for named in map(ASSIGNMENT.search, contents) if named}
    if len(assignments) > 1:
        raise UserError(SEVERAL.format(", ".join(sorted(assignments))))
    checker = Checker(cases_for(b"".join(contents), course))
    with checker.sandbox:
        report = saved.Report(checker, files)
        if report.problem:
            raise UserError(views.safe(report.problem))
        views.show(report)
    if not report.passed():
        print(report.age())
    return int(not report.passed())


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(check(launcher.path_argument()))
    except (UserError, OSError) as error:
        print(f"rlgrade: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("rlgrade: The check was interrupted.", file=sys.stderr)
        sys.exit(launcher.INTERRUPTED)
