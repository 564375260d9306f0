"""The commands that set up grading on GitHub and on Gradescope, and those that the staff workflow runs."""

import os
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.options import Course, Name, load
from grader.processes import cores

if TYPE_CHECKING:
    from grader.platforms.classroom import Classroom

app = typer.Typer()
staff = typer.Typer(help="Keep the grades of record in a private repo on GitHub.", no_args_is_help=True)
app.add_typer(staff, name="staff")


class Visibility(StrEnum):
    after_published = "after_published"
    after_due_date = "after_due_date"
    visible = "visible"


@app.command()
def gradescope(
    name: Name,
    out: Annotated[Path, typer.Option(help="The zip to write.")] = Path("autograder.zip"),
    visibility: Annotated[
        Visibility, typer.Option(help="When students see their marks and hints.")
    ] = Visibility.after_published,
    course: Course = None,
) -> None:
    """Make the autograder zip for Gradescope."""
    from grader.platforms.gradescope import build

    loaded = load(name, course)
    build(loaded, course, out, visibility.value)
    rest = sum(task.points for task in loaded.tasks if task.anchors or task.trains)
    print(f"Wrote {out}. It holds the solutions, so give it to no student.")
    print(f"In Gradescope, set the autograder's points to {loaded.max_score - rest}, and enter {rest} by hand.")


@staff.command()
def setup(
    folder: Annotated[Path, typer.Argument(help="The folder that becomes the staff repo.")],
    force: Annotated[bool, typer.Option("--force", help="Replace its copy of rlgrade and of the course.")] = False,
    course: Course = None,
) -> None:
    """Write the staff repo: its workflow, its settings, and a copy of rlgrade with the solutions."""
    from grader.platforms.classroom import SETTINGS, set_up

    set_up(folder, course, force)
    print(
        f"Wrote {folder}. Next:\n"
        f"  1. List the assignments and their deadlines in {folder / SETTINGS}.\n"
        "  2. Push the folder to a new PRIVATE repo on GitHub.\n"
        "  3. Give that repo two Actions secrets. Each is a token for the students' repos:\n"
        "     RLGRADE_READ_TOKEN (Contents: read) and RLGRADE_WRITE_TOKEN (Contents: read and write).\n"
        "  4. Set its Actions variable RLGRADE_ORG to the students' organisation. That turns the workflow on."
    )


@staff.command()
def sync() -> None:
    """Merge the gradebooks in results/ with the staff repo's, both ways. Run it before and after marking."""
    from grader.platforms import record

    record.sync(Path.cwd(), "Record grades")
    for work in _room().homeworks:
        record.refresh(work)
    print("results/ and the staff repo now hold the same grades.")


@staff.command()
def collect() -> None:
    """Take the notebooks whose deadline has passed, and record their commits. The workflow runs this."""
    from grader.platforms.collect import collect
    from grader.platforms.github import GitHub

    _tell(collect(_room(), GitHub("RLGRADE_READ_TOKEN")), "Collect submissions")


@staff.command(hidden=True)
def plan() -> None:
    """Tell the workflow which jobs to run."""
    from grader.platforms import record
    from grader.platforms.plan import due, outputs

    record.sync(Path.cwd(), "Collect submissions")  # even if collecting failed
    works, stuck = due(room := _room(), by_hand=os.environ.get("GITHUB_EVENT_NAME") == "workflow_dispatch")
    for work in stuck:
        print(f"::warning::{work.name} is unfinished after a second try. Mend the cause, and start a run by hand.")
    if works:
        record.sync(Path.cwd(), "Note a second try")  # before it is paid for
    _output(outputs(room, works))


@staff.command(hidden=True)
def grade(names: Annotated[list[str], typer.Argument()]) -> None:
    """Grade what was collected, and tell the workflow what waits for a GPU."""
    from grader.cli.grading import _grade
    from grader.course import assignment
    from grader.errors import UserError
    from grader.platforms import lateness
    from grader.platforms.record import STAMP
    from grader.training.gate import is_waiting

    room, failed, waiting = _room(), False, []
    for work in (work for work in room.homeworks if work.name in names):
        print(f"\n{work.name}", flush=True)
        try:
            lateness.enter(work)
            run = _grade(assignment.load(work.folder), [work.submissions], work.results, cores(), confined=True)
            (work.results / STAMP).write_text(work.stamp())
            failed |= any(result.status == "error" for result in run.results)
            if room.gpu_runner and any(is_waiting(part) for result in run.results for part in result.exercises):
                waiting.append(work.name)
        except UserError as error:  # which must not hold up the other assignments
            print(error)
            failed = True
    _output({"gpu": " ".join(waiting)})
    raise typer.Exit(failed)


@staff.command()
def publish() -> None:
    """Push new feedback to each student's own repo. The workflow runs this."""
    from grader.platforms import record
    from grader.platforms.publish import publish

    record.sync(Path.cwd(), "Record grades")  # first: no student is told of a grade that could still be lost
    _tell(publish(_room()), "Note the feedback that was sent")


def _room() -> "Classroom":
    from grader.platforms.classroom import read

    return read(Path.cwd())


def _tell(news: Iterable[tuple[str, bool]], message: str) -> None:
    """Prints the news and saves what was done, even if some of it failed."""
    from grader.platforms import record
    from grader.text import harmless

    failures = 0
    for line, failed in news:
        failures += failed
        print(("::error::" if failed and "GITHUB_ACTIONS" in os.environ else "") + harmless(line), flush=True)
    record.sync(Path.cwd(), message)
    raise typer.Exit(bool(failures))


def _output(values: dict[str, str]) -> None:
    if path := os.environ.get("GITHUB_OUTPUT"):
        with open(path, "a", encoding="utf-8") as file:
            file.writelines(f"{name}<<.END\n{value}\n.END\n" for name, value in values.items())
