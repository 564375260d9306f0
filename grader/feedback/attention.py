"""What staff should look at, for the terminal and the review page alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from grader.gradebook.standing import Standing, is_unjudged

# The most pressing first: a heading, and what to do.
KINDS = {
    "error": ("The grader failed", "Grade again. None of these is a zero."),
    "unreadable": ("Unreadable", "Ask for the notebook again, or set a total by hand."),
    "unjudged": (
        "Code that could not be judged",
        "Give it a mark on the student's page, or install what is missing and run rlgrade regrade.",
    ),
    "roster": ("Not matched to the roster", "On the student's page, say who it is or leave it out."),
    "time": ("Lateness is not settled", "On the student's page, enter the time or an extension."),
    "stale": ("Marked on another submission", "Save the mark again to confirm it, or change it."),
    "mark": ("Overrides to check", "Save the mark again to confirm it, or withdraw it."),
    "outdated": ("Not graded with today's checks", "Run rlgrade regrade."),
    "missing": ("No notebook", ""),
    "answer": ("Worth a look", "The grader gave a mark, but a person might judge otherwise."),
}


def of(standings: Iterable[Standing]) -> dict[str, list[tuple[Standing, str]]]:
    found: dict[str, list[tuple[Standing, str]]] = {kind: [] for kind in KINDS}
    for standing in standings:
        for kind, text in reasons(standing):
            found[kind].append((standing, text))
    return {kind: items for kind, items in found.items() if items}


def reasons(standing: Standing) -> Iterator[tuple[str, str]]:
    result = standing.result
    if result.status in KINDS:
        yield result.status, result.attention or result.message
    elif result.exercises and result.attention:
        yield "answer", result.attention
    yield from ((flag.kind, flag.text) for flag in standing.flags)
    alike: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for exercise in result.exercises:
        if is_unjudged(exercise):
            if result.fixed is None:  # a total that was set by hand settles it
                alike["unjudged", exercise.attention or "it could not be judged"].append(exercise.name)
        elif exercise.attention:
            alike["answer", exercise.attention].append(exercise.name)
    for (kind, reason), names in alike.items():
        yield kind, f"{', '.join(names)}: {reason.rstrip('.')}."
