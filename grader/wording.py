"""Makes the student's message from an exercise's failures and notes. Nothing reads these words back."""

from collections.abc import Iterable

from grader.results import Excerpt, Failure

PASSED = "All checks passed."
FOR_STAFF = "The grader cannot judge this answer, for a reason that may be no fault of yours. Staff will mark it."
UNEXPLAINED = "The grader cannot find the fault, so it cannot tell what this answer is worth. Staff will mark it."
EDITS = {
    "change": (
        "Look at this line. One small change to it mends this:",
        "One small change, at some of these lines, mends this:",
    ),
    "insert": (
        "Something is missing. One more statement near this line mends this:",
        "Something is missing. One more statement, near one of these lines, mends this:",
    ),
    "global": (
        "This line reads a global variable, not your function's argument of that name. Pass the argument on:",
        "These lines read a global variable, not your function's argument of that name. Pass the argument on:",
    ),
}


def message(failures: Iterable[Failure], notes: Iterable[str] = ()) -> str:
    return "\n\n".join([*([*map(paragraph, failures)] or [PASSED]), *notes])


def paragraph(failure: Failure) -> str:
    lines = [f"{failure.title} ({-failure.cost or 'no further cost'})"] if failure.title else []
    if failure.cause in ("crash", "library"):
        lines += [failure.detail, *map(quoted, failure.trace)]
        lines += [f"The case: {failure.case.rstrip(',:')}."] if failure.case else []
    else:
        lines.append(f"{failure.case} {failure.detail}".strip())
    lines.append(failure.hint)
    if failure.edit and failure.lines:
        one, several = EDITS[failure.edit]
        lines += [one if len(failure.lines) == 1 else several, *map(quoted, failure.lines)]
    return "\n".join(filter(None, lines))


def quoted(line: Excerpt) -> str:
    return f"    {line.place}, line {line.line}: {line.text}"
