"""What the terminal shows at the end of a run: how the class did, and what needs attention."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rich.table import Table

from grader.feedback import attention, overview
from grader.feedback.terminal import console, label, listed, needing_attention, say, show_lines, unmatched
from grader.gradebook.batch import Run
from grader.gradebook.standing import is_unjudged
from grader.training.gate import is_waiting


def show(run: Run, out: Path, seconds: float) -> None:
    results = run.results
    statuses = ", ".join(f"{count} {status}" for status, count in Counter(r.status for r in results).most_common())
    print(f"Graded {run.graded} new or changed in {seconds:.1f} s.\nClass of {len(results)}: {statuses}.")
    spread = overview.spread(run.standings, most := run.sheet.max_score)
    if scores := spread.scores:
        print(f"Totals out of {most}: {spread.averages}, from {min(scores)} to {max(scores)}.\n")
        console.print(_table(run))
    names = {result.student: label(result) for result in results}
    changed = [f"{names.get(c.student, c.student)}: {c.before} -> {c.after}. {' '.join(c.why)}" for c in run.changes]
    show_lines("Changed", changed)
    show_lines("Needs attention", list(_attention(run)))
    if unjudged := attention.of(run.standings).get("unjudged"):
        heading, advice = attention.KINDS["unjudged"]
        print(f"\n{heading} holds back {len({one.student for one, _ in unjudged})} of the grades. {advice}")
    print()
    say(f"Grades: {out / 'grades.csv'}")
    say(f"Feedback: {out / 'STUDENT' / 'feedback.html'}")
    say(f"To mark: rlgrade review {shlex.quote(str(out))}")
    if run.trained:
        print(f"Trained and marked: {run.trained[True]}. Failed, and to be tried again: {run.trained[False]}.")
    if waiting := sum(any(map(is_waiting, result.exercises)) for result in results):
        print(f"{waiting} waiting for a GPU. Run the same command on a machine that has one.")


def _table(run: Run) -> Table:
    mistakes = overview.mistakes(run.standings, run.sheet)
    table = Table("Exercise", "Mean", "Full marks", "Most common mistake", box=None, pad_edge=False)
    unjudged = Counter(e.name for result in run.results for e in result.exercises if is_unjudged(e))
    for tally in overview.tallies(run.standings, run.sheet):
        name = tally.part.name
        # A few answers that could not be judged do not hide how the rest of the class did.
        if (waiting := tally.statuses["pending"]) > unjudged[name] or 0 < waiting == tally.size:
            table.add_row(name, "", "", f"({waiting} waiting to be marked)")
        elif tally.size:
            common = next((f"{m.name} ({len(m.students)})" for m in mistakes if m.exercise == name), "")
            passed = tally.statuses["passed"] / (tally.size - waiting)
            table.add_row(name, f"{tally.mean:.1f} / {tally.part.points}", f"{passed:.0%}", common)
    return table


def _attention(run: Run) -> Iterator[str]:
    yield from needing_attention(run.standings)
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
