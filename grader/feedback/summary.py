"""What the terminal shows at the end of a run: how the class did, and what needs attention."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table

from grader.feedback import attention
from grader.gradebook.batch import Run
from grader.gradebook.standing import Standing
from grader.results import ExerciseResult, Result
from grader.text import harmless

MAX_LISTED = 25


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
    names = {result.student: label(result) for result in results}
    changed = [f"{names.get(c.student, c.student)}: {c.before} -> {c.after}. {' '.join(c.why)}" for c in run.changes]
    show_lines("Changed", changed, console)
    show_lines("Needs attention", list(_attention(run)), console)
    console.print("\n" + harmless(f"Grades: {out / 'grades.csv'}"), soft_wrap=True)
    console.print(harmless(f"Feedback: {out / 'STUDENT' / 'feedback.html'}"), soft_wrap=True)
    console.print(harmless(f"To mark: rlgrade review {out}"), soft_wrap=True)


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
    yield from grouped(item for items in attention.of(run.standings).values() for item in items)
    if run.outdated:
        yield "`rlgrade regrade` brings older grades up to date."
    if run.absent:
        yield f"{len(run.absent)} had no notebook in this run, and keep an earlier result: {listed(run.absent)}"
    if run.dropped:
        yield f"Left out, until `rlgrade drop --undo`: {listed(run.dropped)}"
    if run.strangers:
        yield f"These have a submission time, but match no submission: {listed(run.strangers)}"
    if run.ignored:
        yield f"Ignored, as they are not notebooks: {listed(run.ignored)}"


def grouped(items: Iterable[tuple[Standing, str]]) -> list[str]:
    """What many students share is said once."""
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for standing, text in items:
        alike[text].append(label(standing.result))
    return [f"{listed(students)}: {text}" for text, students in alike.items()]


def label(result: Result) -> str:
    return f"{result.name} ({result.student})" if result.name not in ("", result.student) else result.student


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def show_lines(heading: str, lines: Sequence[str], console: Console) -> None:
    if lines:
        console.print(f"\n{heading}", style="bold")
    for line in lines[:MAX_LISTED]:
        console.print(f"  {harmless(line)[:600]}", soft_wrap=True)
    if len(lines) > MAX_LISTED:
        console.print(f"  and {len(lines) - MAX_LISTED} more; `rlgrade review` shows them all.")
