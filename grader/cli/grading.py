"""The commands that grade a class."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.options import Course, Folder, Jobs, Name, RosterFile, TimesFile, load, read_tables
from grader.errors import UserError
from grader.processes import cores

if TYPE_CHECKING:
    from grader.course.assignment import Assignment
    from grader.gradebook.batch import Run
    from grader.gradebook.workers import Graded
    from grader.intake.roster import Roster

app = typer.Typer()
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run submissions unconfined. Only for code that you trust.")
]
Devices = Annotated[
    list[str] | None,
    typer.Option(
        "--device", help="What to train on: a GPU's number, or cpu. Repeat for several.  [default: every GPU]"
    ),
]
Scheduler = Annotated[str, typer.Option(metavar="ADDRESS", help="Grade on the Dask cluster of this scheduler.")]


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
    devices: Devices = None,
    scheduler: Scheduler = "",
) -> None:
    """Grade whatever is new or changed since the last run."""
    tables = read_tables(roster, times)
    _finish(_grade(load(name, course), submissions, out, jobs, not no_sandbox, *tables, devices, scheduler))


@app.command()
def regrade(
    folder: Folder,
    jobs: Jobs = None,
    course: Course = None,
    no_sandbox: NoSandbox = False,
    devices: Devices = None,
    scheduler: Scheduler = "",
) -> None:
    """Grade again after a check has changed or a library was installed. It needs no download, and shows what moved."""
    from grader.gradebook import store
    from grader.gradebook.entries import Sheet

    with store.opened(folder) as book:
        name, last = book.assignment, book.get(Sheet).course
    if last and not course and not (course := Path(last)).is_dir():
        raise UserError(f"{folder} was graded with the course in {last}, which is not there. Give it with --course.")
    run = _grade(load(name, course), [], folder, jobs, not no_sandbox, devices=devices, scheduler=scheduler)
    if run.outdated:
        print(f"{len(run.outdated)} have no copy in the gradebook. Give their notebooks to `rlgrade grade` again.")
    _finish(run)


def _finish(run: "Run") -> None:
    if run.trained[False] or any(result.status == "error" for result in run.results):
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
    devices: list[str] | None = None,
    scheduler: str = "",
) -> "Run":
    from rich.progress import MofNCompleteColumn, Progress

    from grader.feedback import summary
    from grader.feedback.terminal import console
    from grader.gradebook import batch
    from grader.gradebook.crews import Where

    if odd := [name for name in devices or () if not re.fullmatch(r"cpu|\d+|(GPU|MIG)-[\w/-]+", name)]:
        raise UserError(f"--device takes cpu, or a GPU's number or UUID as nvidia-smi shows it, and not {odd[0]!r}.")
    where = Where(tuple(devices or ()), scheduler)

    def progress(results: Iterator["Graded"], total: int, doing: str) -> Iterator["Graded"]:
        # No refreshing thread: the workers are forked while the bar is up.
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, auto_refresh=False, disable=not total) as bar:
            task = bar.add_task(doing, total=total)
            for result in results:
                yield result
                bar.update(task, advance=1, refresh=console.is_terminal)
            # With no GPU, nothing was tried, and a bar that stands at 0 would look like a fault.
            bar.update(task, visible=bool(bar.tasks[0].completed))

    started = time.monotonic()
    try:
        run = batch.run(assignment, paths, out, jobs or cores(), confined, progress, roster, times, where)
    except KeyboardInterrupt:
        print("Stopped. What was finished is saved; run the same command to go on.")
        raise
    summary.show(run, out, time.monotonic() - started)
    return run
