"""Recognises a submission that was stored by a release that did not read helper files.

Its hash covered only its notebooks. The same files now have another hash, and would pass for a new submission: one
that is late, and has no marks. So it stays under its old hash, and an ALIAS in the gradebook gives the new one.
"""

import dataclasses
from collections.abc import Collection, Sequence

from grader.gradebook.entries import ALIAS, Decision
from grader.gradebook.store import Gradebook
from grader.intake.copies import Kept, unpacked
from grader.intake.discover import Submission
from grader.intake.downloads import Origin


def recognised(
    book: Gradebook, submissions: Sequence[Submission], same_push: Collection[tuple[str, str]] = ()
) -> list[Submission]:
    """The submissions, each with the fingerprint that the gradebook knows it by.

    `same_push` has the student and hash of what the staff repo took from the very push that it now has helpers from.
    """
    known = {(handin.student, handin.submission): handin.origin for handin in book.handins()}
    students, aliases = {student for student, _ in known}, book.aliases()
    for s in submissions:
        if not s.helpers or s.student not in students:
            continue
        old = dataclasses.replace(s, helpers=()).fingerprint()
        if (s.student, old) not in known or (s.student, old) in aliases or (s.student, s.fingerprint()) in known:
            continue
        # Format 1 has no origins. Any other that differs is a new upload.
        if known[s.student, old] in (s.origin, Origin()) and _had_helpers(book, s, old, (s.student, old) in same_push):
            _adopt(book, s, old)
    aliases = book.aliases()
    renamed = {student for student, _ in aliases}
    return [_under_alias(s, aliases) if s.student in renamed else s for s in submissions]


def _had_helpers(book: Gradebook, submission: Submission, old: str, same_push: bool) -> bool:
    """An old copy lists a few other files by name, which shows up a helper that came later."""
    if not (packed := book.copy(old)):
        return True  # nothing tells, and the student gets the benefit of the doubt
    copy = unpacked(packed[0])
    listed = all(name in copy.others for name in submission.others if name.endswith(".py"))
    return copy.helpers is None and (listed or same_push)


def _adopt(book: Gradebook, submission: Submission, old: str) -> None:
    with book.writing():
        book.decide(Decision(submission.student, ALIAS, old, value=submission.fingerprint()))
        for attempt in book.attempts(submission.student):
            if attempt.submission == old:
                # Entered again as by no known checks, so that it is due even if a regrade has been run meanwhile.
                book.add(book.with_figures(attempt.result, attempt.id), old, checks="")


def _under_alias(s: Submission, aliases: dict[tuple[str, str], str]) -> Submission:
    if alias := aliases.get((s.student, s.fingerprint())):
        return Kept(s.student, s.notebooks, s.others, s.origin, s.helpers, original=alias)
    return s
