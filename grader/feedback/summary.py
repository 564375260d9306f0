"""What the terminal shows at the end of a run: how the class did, and what needs attention."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table

from grader.gradebook.batch import Run
from grader.results import ExerciseResult

MAX_LISTED = 25


def harmless(text: str) -> str:
    """One line that cannot steer a terminal, or issue a workflow command in a CI log."""
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(text.split()))
    return line.replace("##[", "## [").replace("::", ": :").replace("::", ": :")


def show(run: Run, out: Path, seconds: float, console: Console) -> None:
    results = run.results
    statuses = ", ".join(f"{count} {status}" for status, count in Counter(r.status for r in results).most_common())
    console.print(f"Graded {run.graded} new or changed in {seconds:.1f} s.\nClass of {len(results)}: {statuses}.")
    if scores := [result.score for result in results if result.score is not None]:
        console.print(
            f"Totals out of {results[0].max_score}: mean {statistics.mean(scores):.1f}, "
            f"median {statistics.median(scores):g}, from {min(scores)} to {max(scores)}.\n"
        )
        console.print(_table([exercise for result in results for exercise in result.exercises]))
    if attention := list(_attention(run)):
        console.print("\nNeeds attention", style="bold")
        for line in attention[:MAX_LISTED]:
            console.print(f"  {harmless(line)[:400]}", soft_wrap=True)
        if len(attention) > MAX_LISTED:
            console.print(f"  and {len(attention) - MAX_LISTED} more; see each student's result.json.")
    console.print("\n" + harmless(f"Grades: {out / 'grades.csv'}"), soft_wrap=True)
    console.print(harmless(f"Feedback: {out / 'STUDENT' / 'feedback.html'}"), soft_wrap=True)


def _table(exercises: Sequence[ExerciseResult]) -> Table:
    by_name: defaultdict[str, list[ExerciseResult]] = defaultdict(list)
    for exercise in exercises:
        by_name[exercise.name].append(exercise)
    table = Table("Exercise", "Mean", "Full marks", "Most common mistake", box=None, pad_edge=False)
    for name, group in by_name.items():
        if waiting := sum(exercise.score is None for exercise in group):
            table.add_row(name, "", "", f"({waiting} waiting to be marked)")
            continue
        mistakes = Counter(mistake for exercise in group for mistake in exercise.mistakes).most_common(1)
        table.add_row(
            name,
            f"{statistics.mean(exercise.score or 0 for exercise in group):.1f} / {group[0].max_score}",
            f"{sum(exercise.status == 'passed' for exercise in group) / len(group):.0%}",
            "".join(f"{mistake} ({count})" for mistake, count in mistakes),
        )
    return table


def _attention(run: Run) -> Iterator[str]:
    """The most pressing first."""
    for status in ("error", "unreadable", "missing"):
        yield from (f"{r.student}: {status}. {r.attention or r.message}" for r in run.results if r.status == status)
    if run.outdated:
        yield f"Graded with older checks, and not in this run: {', '.join(run.outdated)}"
    if run.absent:
        yield f"{len(run.absent)} had no notebook in this run, and keep an earlier result: {', '.join(run.absent)}"
    if run.ignored:
        yield f"Ignored, as they are not notebooks: {', '.join(run.ignored)}"
    for result in run.results:
        if result.exercises and result.attention:
            yield f"{result.student}: {result.attention}"
        for reason in dict.fromkeys(exercise.attention for exercise in result.exercises if exercise.attention):
            names = ", ".join(exercise.name for exercise in result.exercises if exercise.attention == reason)
            yield f"{result.student}: {names}: {reason}."
