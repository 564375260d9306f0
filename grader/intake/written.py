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
    answers = {name: _joined(lines) for name, lines in found.items()}
    # Text elsewhere may be the answer. A marker must see it: it cannot be a silent 0.
    elsewhere = answers[None] if len(answers[None]) >= MIN_STRAY else ""
    return {name: answers[name] or (elsewhere if name in labelled else answers[None]) for name in labels}


def _pattern(label: str) -> re.Pattern[str]:
    return re.compile(r"\W{0,9}" + r"\s+".join(re.findall(r"\w+", label)) + r"\b[*:.]*\s*", re.IGNORECASE)


def _joined(lines: list[str]) -> str:
    text = "\n".join(lines).strip()
    if len(text) > MAX_LENGTH:
        text = text[:MAX_LENGTH] + "\n[The rest is in the notebook.]"
    return text if re.search(r"\w", text) else ""
