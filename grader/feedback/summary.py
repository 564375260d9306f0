"""What the terminal shows at the end of a run: how the class did, and what needs attention."""

import shlex
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.table import Table

from grader.feedback import attention
from grader.feedback.terminal import console, grouped, label, listed, say, show_lines, unmatched
from grader.gradebook.batch import Run
from grader.results import ExerciseResult
from grader.training.gate import is_waiting


def show(run: Run, out: Path, seconds: float) -> None:
    results = run.results
    statuses = ", ".join(f"{count} {status}" for status, count in Counter(r.status for r in results).most_common())
    print(f"Graded {run.graded} new or changed in {seconds:.1f} s.\nClass of {len(results)}: {statuses}.")
    if scores := [result.score for result in results if result.score is not None]:
        print(
            f"Totals out of {results[0].max_score}: mean {statistics.mean(scores):.1f}, "
            f"median {statistics.median(scores):g}, from {min(scores)} to {max(scores)}.\n"
        )
        console.print(_table([exercise for result in results for exercise in result.exercises]))
    names = {result.student: label(result) for result in results}
    changed = [f"{names.get(c.student, c.student)}: {c.before} -> {c.after}. {' '.join(c.why)}" for c in run.changes]
    show_lines("Changed", changed)
    show_lines("Needs attention", list(_attention(run)))
    print()
    say(f"Grades: {out / 'grades.csv'}")
    say(f"Feedback: {out / 'STUDENT' / 'feedback.html'}")
    say(f"To mark: rlgrade review {shlex.quote(str(out))}")
    if run.trained:
        print(f"Trained and marked: {run.trained[True]}. Failed, and to be tried again: {run.trained[False]}.")
    if waiting := sum(any(map(is_waiting, result.exercises)) for result in results):
        print(f"{waiting} waiting for a GPU. Run the same command on a machine that has one.")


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
        yield unmatched(run.strangers)
    if run.ignored:
        yield f"Ignored, as they are not notebooks: {listed(run.ignored)}"
