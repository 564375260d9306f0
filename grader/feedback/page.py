"""A student's feedback page: one HTML file, with no scripts and nothing to fetch."""

import re
from base64 import b64encode
from functools import cache, lru_cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from grader import wording
from grader.results import Excerpt, ExerciseResult, Result

MAX_HIGHLIGHTED = 20_000


def render(result: Result) -> str:
    return _template().render(result=result)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("grader.feedback", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    return environment.get_template("page.html")


def _words(text: str) -> Markup:
    """Plain text, with its `quoted` names and its indented lines set as code."""
    html = re.sub(r"(?m)^    (.*)\n?", r"<samp>\1</samp>", str(escape(text)))
    return Markup(re.sub(r"`([^`\n<]+)`", r"<code>\1</code>", html))


@lru_cache(maxsize=256)  # many students share a stub's lines, or a helper
def _code(excerpt: Excerpt, coloured: bool = True, faulty: frozenset[tuple[int, int]] = frozenset()) -> Markup:
    """Colouring is the slowest part of a page, so right answers, which start folded away, go without."""
    text = excerpt.text[:MAX_HIGHLIGHTED]
    html = highlight(text, PythonLexer(stripnl=False), _formatter()) if coloured else str(escape(text))
    lines = [*html.removesuffix("\n").split("\n"), *["..."] * (len(excerpt.text) > MAX_HIGHLIGHTED)]
    numbered = {number: f"<i>{number}</i>{line}" for number, line in enumerate(lines, excerpt.line)}
    return Markup(
        "\n".join(f"<mark>{line}</mark>" if (excerpt.cell, n) in faulty else line for n, line in numbered.items())
    )


def _faulty_lines(exercise: ExerciseResult) -> frozenset[tuple[int, int]]:
    return frozenset((line.cell, line.line) for each in exercise.failures for line in each.lines or each.trace[-1:])


def _paragraphs(result: Result | ExerciseResult) -> list[tuple[str, bool]]:
    """Each paragraph of its message, and whether that is the one for a loss of points."""
    losses = {wording.paragraph(failure) for failure in getattr(result, "failures", ()) if failure.title}
    return [(paragraph, paragraph in losses) for paragraph in result.message.split("\n\n")]


@cache
def _formatter() -> HtmlFormatter:
    return HtmlFormatter(nowrap=True)


FILTERS: dict[str, Any] = {
    "code": _code,
    "faulty_lines": _faulty_lines,
    "paragraphs": _paragraphs,
    "words": _words,
    "base64": lambda data: b64encode(data).decode(),
}
