"""Finds the answers to written questions by their text alone, since ids and metadata do not survive."""

import re
from collections.abc import Iterable

from grader.intake.notebook import Cell
from grader.intake.records import Outline

MAX_LENGTH = 20_000
MIN_STRAY = 50  # characters; less is more likely a name or a title
PICTURE = re.compile(r"data:image/[^\s)\"']+")


def written_answers(cells: Iterable[Cell], outline: Outline) -> dict[str, str]:
    """An answer is the student's own text from a question, or its label, up to the lesson's next cell."""
    answers, labelled = _by_question(cells, outline)
    # Text elsewhere may be the answer. A marker must see it: it cannot be a silent 0.
    elsewhere = answers[None] if len(answers[None]) >= MIN_STRAY else ""
    return {name: answers[name] or (elsewhere if name in labelled else answers[None]) for name in outline.questions}


def surely_answered(cells: Iterable[Cell], outline: Outline) -> set[str]:
    """The questions whose label has the student's own words in the same cell. Text anywhere else may be anything."""
    supplied, answered = set(map(_words, outline.lines)), set()
    for cell in cells:
        answers, labelled = _by_question([cell], outline)
        answered |= {name for name in labelled if answers[name] and _words(answers[name]) not in supplied}
    return answered


def _by_question(cells: Iterable[Cell], outline: Outline) -> tuple[dict[str | None, str], set[str]]:
    """The student's text under each question, and under None the rest. Also the questions whose labels were seen."""
    labels = {name: _pattern(label) for name, (_, label) in outline.questions.items()}
    headings = {heading: name for name, (heading, _) in outline.questions.items()}
    found: dict[str | None, list[str]] = {name: [] for name in (None, *labels)}
    labelled, current = set(), None
    for cell in cells:
        source = PICTURE.sub("image", cell.source)
        for line in source[: 10 * MAX_LENGTH].split("\n"):
            for name, pattern in labels.items():
                if label := pattern.match(line):
                    labelled.add(current := name)
                    line = line[label.end() :]
            if (text := line.strip()) in headings:
                current = headings[text]
            elif text in outline.openings:
                current = None
            elif text not in outline.lines and (current or (cell.kind != "code" and any(map(str.isalpha, text)))):
                found[current].append(line)
    return {name: _joined(lines) for name, lines in found.items()}, labelled


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.lower()))


def _pattern(label: str) -> re.Pattern[str]:
    return re.compile(r"\W{0,9}" + r"\s+".join(re.findall(r"\w+", label)) + r"\b[*:.]*\s*", re.IGNORECASE)


def _joined(lines: list[str]) -> str:
    text = "\n".join(lines).strip()
    if len(text) > MAX_LENGTH:
        text = text[:MAX_LENGTH] + "\n[The rest is in the notebook.]"
    return text if re.search(r"\w", text) else ""
