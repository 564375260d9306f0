"""The commands for writing a course."""

from typing import Annotated

import typer

from grader.cli.options import Course, Jobs
from grader.errors import NotInstalled, UserError
from grader.processes import cores

app = typer.Typer()


@app.command()
def verify(
    name: Annotated[str | None, typer.Argument(metavar="[ASSIGNMENT]", help="[default: every one]")] = None,
    course: Course = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many course seeds to try, from the course's own up.")] = 1,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="First write assignments/ afresh from the masters.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Prove the course against itself: right answers pass, and each known mistake is named."""
    from grader.course import assignment
    from grader.verify import report

    root = assignment.solutions(course)
    folders = [assignment.find(name, root)] if name else assignment.folders(root)
    if not folders:
        raise UserError(f"There are no assignments in {root}. Start one with `rlgrade new`.")
    sound = True
    for folder in folders:
        try:
            sound &= report.verify(folder, seeds, refresh, jobs or cores())
        except NotInstalled as error:
            if name:
                raise
            print(f"Not verified: {error}")
    if not sound:
        raise typer.Exit(1)


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new folder's name, such as 09_options.")],
    course: Course = None,
    copy: Annotated[
        str | None, typer.Option("--from", metavar="ASSIGNMENT", help="Start from a copy of a built-in assignment.")
    ] = None,
) -> None:
    """Start an assignment, and the course around it if there is none."""
    from grader.course import assignment, scaffold

    folder = scaffold.new(name, assignment.solutions(course), copy)
    option = f" --course {course}" if course else ""
    print(f"Made {folder}\nEdit master.py there, then run: rlgrade verify {name} --refresh{option}")
