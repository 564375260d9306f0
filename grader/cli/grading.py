"""The commands that grade a class."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.options import Course, Jobs, Name, cores, load

if TYPE_CHECKING:
    from grader.course.assignment import Assignment
    from grader.gradebook.batch import Run
    from grader.gradebook.workers import Graded

app = typer.Typer()


@app.command()
def grade(
    name: Name,
    submissions: Annotated[list[Path], typer.Argument(help="Notebooks, or folders or zips of a class.")],
    out: Annotated[Path, typer.Option(help="The folder for the gradebook, grades.csv and feedback.")],
    jobs: Jobs = None,
    course: Course = None,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Run submissions unconfined. Only for code that you trust.")
    ] = False,
) -> None:
    """Grade whatever is new or changed since the last run."""
    run = _grade(load(name, course), submissions, out, jobs, not no_sandbox)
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


def _grade(assignment: "Assignment", paths: list[Path], out: Path, jobs: int | None, confined: bool) -> "Run":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from grader.feedback import summary
    from grader.gradebook import batch

    console = Console(markup=False, highlight=False, emoji=False)

    def progress(results: Iterator["Graded"], total: int) -> Iterator["Graded"]:
        # No refreshing thread: the workers are forked while the bar is up.
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, auto_refresh=False, disable=not total) as bar:
            yield from bar.track(results, total, description="Grading")

    started = time.monotonic()
    try:
        run = batch.run(assignment, paths, out, jobs or cores(), confined, progress)
    except KeyboardInterrupt:
        console.print("Stopped. What was finished is saved; run the same command to go on.")
        raise
    summary.show(run, out, time.monotonic() - started, console)
    return run
