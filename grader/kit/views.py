"""Public results as a terminal, a notebook and a job summary show them."""

import re
import textwrap
from html import escape

from grader.kit.saved import Report
from grader.results import ExerciseResult
from grader.text import harmless

NOT_A_GRADE = "This is not your grade: real grading tries other cases, and more of them."
COLOURS = {"passed": "#2e9e4f", "blank": "#8a8f98", "partial": "#e08a00", "failed": "#d9453d"}
MARKS = {"passed": "✅", "blank": "⬜", "partial": "🟠", "failed": "❌"}
Output = dict[str, str]  # what a notebook's cell shows, by media type


def headline(result: ExerciseResult) -> str:
    if result.status == "blank":
        return "not answered"
    passed, count = sum(check.passed for check in result.checks), len(result.checks)
    if result.status == "passed":
        return "passes its public checks"
    return f"passes {passed} of {count} public checks" if passed else "does not pass yet"


def safe(message: str) -> str:
    """The message quotes the student's code and its errors, so it is made harmless line by line."""
    return "\n".join("    " * line.startswith("    ") + harmless(line) for line in message.split("\n"))


def text(result: ExerciseResult) -> str:
    details = textwrap.indent(safe(_words(result)), "    ")
    return f"{result.name}: {headline(result)} ({result.score}/{result.max_score})\n{details}".rstrip()


def html(result: ExerciseResult) -> str:
    """It sets no colour for text, so that it suits a dark theme too."""
    rows = [f"<div>{'✓' if check.passed else '✗'} {escape(check.title)}</div>" for check in result.checks]
    ticks = "".join(rows) if len(rows) > 1 and result.status != "passed" else ""
    heading = f"<b>{escape(result.name)}: {headline(result)}</b> ({result.score}/{result.max_score})"
    return _box(COLOURS[result.status], heading, ticks + (_paragraph(words) if (words := _words(result)) else ""))


def _words(result: ExerciseResult) -> str:
    return "\n\n".join(result.notes) if result.status == "passed" else result.message


def output(result: ExerciseResult) -> Output:
    return {"text/plain": text(result), "text/html": html(result)}


def unconfirmed(name: str, doubt: str, advice: str) -> Output:
    """In amber and without points: the code that was run passes, and the notebook that is handed in may not."""
    heading = f"{name}: passes its public checks as it was run, but {doubt}"
    return {
        "text/plain": f"{heading}\n{textwrap.indent(safe(advice), '    ')}",
        "text/html": _box(COLOURS["partial"], f"<b>{escape(heading)}</b>", _paragraph(advice)),
    }


def _paragraph(message: str) -> str:
    words = re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(message))
    words = re.sub(r"(?m)^    (.*)", r"    <code>\1</code>", words)
    return f'<div style="white-space:pre-wrap;margin-top:.5em">{words}</div>'


def _box(colour: str, heading: str, details: str) -> str:
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:4px solid {colour};'
        f'padding:.3em .8em;max-width:60em;line-height:1.5"><div>{heading}</div>{details}</div>'
    )


def points(report: Report) -> tuple[int, int]:
    results = report.results()
    return sum(result.score or 0 for result in results), sum(result.max_score for result in results)


def total(report: Report) -> str:
    return "Public checks: {} of {} points.".format(*points(report))


def remarks(report: Report) -> list[str]:
    return [*(words for words, _ in report.staff_tasks()), *map(safe, report.notes())]


def show(report: Report) -> None:
    print(f"{report.cases.assignment}\n")
    for name in report.cases.exercises:
        print(text(report.result(name)), flush=True)
    print("", *remarks(report), f"\n{total(report)} {NOT_A_GRADE}", sep="\n")


def markdown(report: Report) -> str:
    """All that the student wrote stands in indented blocks, in which nothing is markup."""
    parts = [f"## {report.cases.assignment}", f"**{total(report)}** {NOT_A_GRADE}"]
    if report.problem:
        return "\n\n".join([*parts, _block(report.problem)]) + "\n"
    rows = [f"| {MARKS[r.status]} `{r.name}` | {headline(r)} | {r.score} / {r.max_score} |" for r in report.results()]
    parts.append("\n".join(["| Exercise | Result | Points |", "|---|---|--:|", *rows]))
    for result in report.results():
        if result.status in ("partial", "failed"):
            parts += [f"### `{result.name}`", _block(result.message)]
    if others := remarks(report):
        parts += ["### Also", _block("\n".join(others))]
    return "\n\n".join(parts) + "\n"


def _block(message: str) -> str:
    lines = (part for line in safe(message[:20_000]).split("\n") for part in textwrap.wrap(line, 110) or [""])
    return textwrap.indent("\n".join(lines), "    ")
