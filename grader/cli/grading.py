"""The commands that grade a class."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.marking import Folder, RosterFile, TimesFile, read_tables, terminal
from grader.cli.options import Course, Jobs, Name, cores, load
from grader.errors import UserError

if TYPE_CHECKING:
    from grader.course.assignment import Assignment
    from grader.gradebook.batch import Run
    from grader.gradebook.workers import Graded
    from grader.intake.roster import Roster

app = typer.Typer()
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run submissions unconfined. Only for code that you trust.")
]


@app.command()
def grade(
    name: Name,
    submissions: Annotated[list[Path], typer.Argument(help="Notebooks, or folders or zips of a class.")],
    out: Annotated[Path, typer.Option(help="The folder for the gradebook, grades.csv and feedback.")],
    jobs: Jobs = None,
    course: Course = None,
    roster: RosterFile = None,
    times: TimesFile = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade whatever is new or changed since the last run."""
    tables = read_tables(roster, times)
    _finish(_grade(load(name, course), submissions, out, jobs, not no_sandbox, *tables))


@app.command()
def regrade(folder: Folder, jobs: Jobs = None, course: Course = None, no_sandbox: NoSandbox = False) -> None:
    """Grade again after a check has changed, and show whose score moved. It needs no download."""
    from grader.gradebook import store
    from grader.gradebook.entries import Sheet

    with store.opened(folder) as book:
        name, last = book.assignment, book.get(Sheet).course
    if last and not course and not (course := Path(last)).is_dir():
        raise UserError(f"{folder} was graded with the course in {last}, which is not there. Give it with --course.")
    run = _grade(load(name, course), [], folder, jobs, not no_sandbox)
    if run.outdated:
        print(f"{len(run.outdated)} have no copy in the gradebook. Give their notebooks to `rlgrade grade` again.")
    _finish(run)


def _finish(run: "Run") -> None:
    if any(result.status == "error" for result in run.results):
        raise typer.Exit(1)


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="The folder for the samples and their results.")] = Path("rlgrade-demo"),
    jobs: Jobs = None,
) -> None:
    """Make a sample class and grade it."""
    from grader.demo import make_class, surprises
    from grader.sandbox.host import Unavailable

    folder = out / "samples"
    assignment, samples = make_class(folder)
    print(f"Wrote the sample class for {assignment.name} to {folder}")
    try:
        run = _grade(assignment, [folder], out, jobs, confined=True)
    except Unavailable as error:
        print(f"There is no sandbox here ({error.reason}). The samples are harmless, so they run without one.")
        run = _grade(assignment, [folder], out, jobs, confined=False)
    if wrong := surprises(samples, run.results):
        print("\n".join(["", *wrong]))
        raise typer.Exit(1)
    print(f"\nAll {len({sample.student for sample in samples})} samples got the mark they deserve.")


def _grade(
    assignment: "Assignment",
    paths: list[Path],
    out: Path,
    jobs: int | None,
    confined: bool,
    roster: "Roster | None" = None,
    times: "Roster | None" = None,
) -> "Run":
    from rich.progress import MofNCompleteColumn, Progress

    from grader.feedback import summary
    from grader.gradebook import batch

    console = terminal()

    def progress(results: Iterator["Graded"], total: int) -> Iterator["Graded"]:
        # No refreshing thread: the workers are forked while the bar is up.
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, auto_refresh=False, disable=not total) as bar:
            yield from bar.track(results, total, description="Grading")

    started = time.monotonic()
    try:
        run = batch.run(assignment, paths, out, jobs or cores(), confined, progress, roster, times)
    except KeyboardInterrupt:
        console.print("Stopped. What was finished is saved; run the same command to go on.")
        raise
    summary.show(run, out, time.monotonic() - started, console)
    return run
