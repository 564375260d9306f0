"""The `rlgrade` command. Each subcommand imports what it needs, so that --help stays quick."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.errors import UserError

if TYPE_CHECKING:
    from grader.course.assignment import Assignment
    from grader.gradebook.batch import Run
    from grader.gradebook.workers import Graded

app = typer.Typer(
    help="Grades a reinforcement-learning course of notebooks.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Name = Annotated[str, typer.Argument(metavar="ASSIGNMENT", help="A name, with or without its number.")]
Course = Annotated[
    Path | None,
    typer.Option(envvar="RLGRADE_COURSE", help="The folder of your own course.  [default: the built-in one]"),
]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Notebooks at a time.  [default: all cores]")]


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
    run = _grade(_load(name, course), submissions, out, jobs, not no_sandbox)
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


@app.command()
def release(
    name: Name,
    out: Annotated[Path, typer.Option(help="The folder to hand to students.")],
    force: Annotated[bool, typer.Option("--force", help="Replace files that are already there.")] = False,
    course: Course = None,
) -> None:
    """Make the student notebook, with the environments that it needs."""
    from grader.release import kit

    loaded = _load(name, course)
    kit.release(loaded.master, out, force)
    print(f"Released {loaded.name} to {out}")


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
    if not all([report.verify(folder, seeds, refresh, jobs or _cores()) for folder in folders]):  # noqa: C419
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


def _load(name: str, course: Path | None) -> "Assignment":
    from grader.course import assignment

    return assignment.load(assignment.find(name, assignment.solutions(course)))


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
        run = batch.run(assignment, paths, out, jobs or _cores(), confined, progress)
    except KeyboardInterrupt:
        console.print("Stopped. What was finished is saved; run the same command to go on.")
        raise
    summary.show(run, out, time.monotonic() - started, console)
    return run


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores go to notebooks
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (UserError, OSError) as error:
        print(f"rlgrade: {error}", file=sys.stderr)
        sys.exit(2)
