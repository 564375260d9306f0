"""The arguments that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from grader.course.assignment import Assignment
    from grader.intake.roster import Roster

Name = Annotated[str, typer.Argument(metavar="ASSIGNMENT", help="A name, with or without its number.")]
Course = Annotated[
    Path | None,
    typer.Option(envvar="RLGRADE_COURSE", help="The folder of your own course.  [default: the built-in one]"),
]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Notebooks at a time.  [default: all cores]")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of `rlgrade grade`.")]
RosterFile = Annotated[
    Path | None, typer.Option(help="A CSV of the class, or the LMS's export. It is kept for later runs.")
]
TimesFile = Annotated[Path | None, typer.Option(help="A CSV of students and when each `submitted`.")]


def load(name: str, course: Path | None) -> "Assignment":
    from grader.course import assignment

    return assignment.load(assignment.find(name, assignment.solutions(course)))


def read_tables(roster: Path | None, times: Path | None) -> tuple["Roster | None", "Roster | None"]:
    from grader.intake.roster import read

    return read(roster) if roster else None, read(times, need_times=True) if times else None
