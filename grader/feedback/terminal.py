"""Lists of students, as the commands print them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from rich.console import Console

from grader.feedback import attention
from grader.gradebook.standing import Standing
from grader.results import Result
from grader.text import harmless

MAX_LISTED = 25
console = Console(markup=False, highlight=False, emoji=False)


def say(line: str) -> None:
    print(harmless(line))


def show_lines(heading: str, lines: Sequence[str]) -> None:
    if lines:
        console.print(f"\n{heading}", style="bold")
    for line in lines[:MAX_LISTED]:
        print(f"  {harmless(line)[:600]}")
    if len(lines) > MAX_LISTED:
        print(f"  and {len(lines) - MAX_LISTED} more; `rlgrade review` shows them all.")


def needing_attention(standings: Iterable[Standing], kinds: Iterable[str] = attention.KINDS) -> list[str]:
    found = attention.of(standings)
    return grouped(
        (one, f"{kind}. {text}" if kind == one.result.status else text)
        for kind in kinds
        for one, text in found.get(kind, ())
    )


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


def unmatched(rows: Sequence[str]) -> str:
    return f"These have a submission time, but match no submission: {listed(rows)}"
