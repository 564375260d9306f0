"""The commands that follow grading: the late policy, marking by hand, and getting the grades out."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.options import Folder, RosterFile, TimesFile, read_tables

if TYPE_CHECKING:
    from grader.gradebook.term import Term

app = typer.Typer()
Student = Annotated[str, typer.Argument(metavar="STUDENT", help="An id, a login, an email address or a name.")]
Reason = Annotated[str, typer.Option(help="Kept in the student's history, for staff.")]


@app.command()
def review(
    folder: Folder,
    port: Annotated[int, typer.Option(min=0, max=65535, help="[default: any free one]", show_default=False)] = 0,
    marker: Annotated[str | None, typer.Option(help="The name on your marks.  [default: your login]")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Mark written answers and see the class, in a web page."""
    from grader.review.server import serve

    serve(folder, port, marker, browser)


@app.command()
def policy(
    folder: Folder,
    due: Annotated[str | None, typer.Option(help='Such as "2027-01-15 23:59", or none.')] = None,
    timezone: Annotated[str | None, typer.Option(help="Such as America/Toronto.")] = None,
    penalty: Annotated[str | None, typer.Option(help="Such as 10%/day, 2/hour, 20% (once), or none.")] = None,
    cap: Annotated[str | None, typer.Option(help="The most that lateness costs, such as 50%.")] = None,
    grace: Annotated[str | None, typer.Option(metavar="MINUTES", help="Lateness that is let off.")] = None,
    counts: Annotated[str | None, typer.Option(help="Which submission: latest, best, first or on-time.")] = None,
    missing: Annotated[str | None, typer.Option(help="What no notebook earns: blank or zero.")] = None,
    roster: RosterFile = None,
    times: TimesFile = None,
) -> None:
    """Show or change the deadline, the late penalty or the roster."""
    from grader.feedback.terminal import say, unmatched
    from grader.gradebook.deciding import record_times
    from grader.gradebook.term import Term

    people, table = read_tables(roster, times)
    with _changing(folder) as term:
        new = term.policy.changed(
            due=due, timezone=timezone, penalty=penalty, cap=cap, grace=grace, counts=counts, missing=missing
        )
        term.book.put(new)
        print("\n".join(new.described()))
        if people:
            term.book.put(people)
        newest = {handin.student: handin.submission for handin in term.book.handins()}
        if (table := table or people) and (strangers := record_times(Term(term.book), table, newest)):
            say(unmatched(strangers))


@app.command()
def extend(
    folder: Folder,
    student: Student,
    until: Annotated[str, typer.Argument(metavar="UNTIL", help='A date, "3 days", waived (never late), or none.')],
    reason: Reason = "",
) -> None:
    """Give a student a later deadline."""
    from grader.feedback.terminal import label, say
    from grader.gradebook.deciding import settle, whoami
    from grader.gradebook.entries import EXTENSION
    from grader.gradebook.term import Term

    with _changing(folder) as term:
        settle(term, term.standing(key := term.find(student)), EXTENSION, until, reason, whoami())
        standing = Term(term.book).standing(key)
        deadline = standing.lateness.deadline
        outcome = f"is due {term.policy.shown(deadline)}" if deadline else "is never late"
        say(f"{label(standing.result)} {outcome}.")


@app.command()
def drop(
    folder: Folder,
    student: Student,
    undo: Annotated[bool, typer.Option("--undo", help="Bring the student back.")] = False,
    reason: Reason = "",
) -> None:
    """Leave a student or a stray file out. Nothing is erased."""
    from grader.feedback.terminal import say
    from grader.gradebook.deciding import settle, whoami
    from grader.gradebook.entries import DROP

    with _changing(folder) as term:
        settle(term, term.standing(key := term.find(student)), DROP, "" if undo else "yes", reason, whoami())
        say(f"{key} is {'back in the class' if undo else 'left out'}.")


@app.command()
def similar(folder: Folder) -> None:
    """Rank the pairs of submissions that are most alike. `review` shows them side by side."""
    from grader.feedback.terminal import label, show_lines
    from grader.gradebook import store
    from grader.gradebook.term import Term
    from grader.review.similar import update

    pairs = update(folder).pairs
    with store.opened(folder) as book:
        names = {standing.student: label(standing.result) for standing in Term(book).standings()}
    lines = [f"{p.share:4.0%} {' and '.join(names[s] for s in p.students)}: {', '.join(p.parts)}" for p in pairs]
    show_lines("Share of uncommon work that is alike", lines)
    print("\nLikeness is not proof, and it changes no grade." if pairs else "No two submissions are unusually alike.")


@app.command()
def export(
    folder: Folder,
    out: Annotated[Path | None, typer.Option(help="The folder to write to.  [default: DIR/export]")] = None,
    to: Annotated[
        list[str] | None,
        typer.Option("--to", "--format", help="canvas, moodle, csv, json or feedback.  [default: all that apply]"),
    ] = None,
    column: Annotated[str | None, typer.Option(help="The assignment's name in the LMS's gradebook.")] = None,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Also give the LMS the points so far of grades that are not final.")
    ] = False,
) -> None:
    """Write grades and feedback for an LMS or a spreadsheet."""
    from grader.export import bundle
    from grader.feedback import files
    from grader.feedback.terminal import grouped, say, show_lines
    from grader.gradebook import store

    with store.opened(folder) as book:
        done = bundle.export(book, out or folder / files.EXPORT, [f.lower() for f in to or ()], column, unfinished)
    for path, note in done.written.items():
        say(f"{path}: {note}")
    show_lines(f"No grade for the LMS yet ({len(done.held)})", grouped(done.held))


@contextlib.contextmanager
def _changing(folder: Path) -> Iterator["Term"]:
    """Makes a change to the gradebook, and then shows what it did to the totals."""
    from grader.feedback import files
    from grader.feedback.terminal import label, needing_attention, show_lines
    from grader.gradebook import store
    from grader.gradebook.changes import total_of
    from grader.gradebook.term import Term

    with store.opened(folder) as book:
        with book.writing():
            term = Term(book)
            before = {standing.student: total_of(standing.result) for standing in term.standings()}
            yield term
        standings = files.refresh(book)
    moved = [s.result for s in standings if before.get(s.student) not in (None, total_of(s.result))]
    lines = [f"{label(r)}: {before[r.student]} -> {total_of(r)}. {r.remark}" for r in moved]
    show_lines("Changed", lines)
    show_lines("Needs attention", needing_attention(standings, ("roster", "time", "stale", "outdated", "missing")))
