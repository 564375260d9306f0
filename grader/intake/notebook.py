"""Bytes to cells. Only a cell's type and text matter, so nothing else in the file has to be valid."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

MAX_CODE = 500_000


class Unreadable(Exception):
    """The text gives the cause, for student and staff."""


@dataclass(frozen=True)
class Cell:
    number: int
    kind: str  # "code", "markdown" or "raw"
    source: str
    node: dict[str, Any] = field(default_factory=dict, compare=False)  # as saved, with its outputs
    label: str = ""  # as in an Excerpt

    @property
    def place(self) -> str:
        return self.label or f"cell {self.number}"


def cells(data: bytes) -> list[Cell]:
    text = data.decode(json.detect_encoding(data), errors="replace")
    try:
        notebook = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise Unreadable(_cause(text, error)) from None
    try:
        # Format 3 keeps cells in worksheets, and a code cell's text under "input".
        sheets = notebook.get("worksheets") or [notebook]
        found = [
            Cell(
                number,
                str(cell.get("cell_type", "code")),
                _text(cell.get("source") or cell.get("input") or ""),
                cell,
            )
            for number, cell in enumerate((cell for sheet in sheets for cell in sheet["cells"]), 1)
        ]
    except (AttributeError, KeyError, TypeError):
        raise Unreadable("The file is JSON, but not a notebook: it has no list of cells.") from None
    if not any(cell.source.strip() for cell in found):
        raise Unreadable("The notebook is empty: it has no cells with anything in them.")
    if (length := sum(len(cell.source) for cell in found if cell.kind == "code")) > MAX_CODE:
        raise Unreadable(f"The notebook has {length:,} characters of code, and the limit is {MAX_CODE:,}.")
    return found


def _text(source: str | list[str]) -> str:
    text = source if isinstance(source, str) else "".join(source)
    return text.encode(errors="replace").decode().replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def _cause(text: str, error: Exception) -> str:
    start = text[:1000].lstrip()
    if not text.strip():
        return "The file is empty."
    if marker := re.search(r"^(<{7}|>{7})", text, re.MULTILINE):
        line = text.count("\n", 0, marker.start()) + 1
        return f"The file has git merge-conflict markers, from line {line}. Resolve the conflict and save it again."
    for opening, kind in (
        ("<", "an HTML page"),
        ("%PDF", "a PDF"),
        ("PK", "a zip archive"),
        ("version https://git-lfs", "a Git LFS pointer"),
    ):
        if start.startswith(opening):
            return f"The file is {kind} saved as .ipynb, not a notebook. Hand in the notebook file itself."
    if not start.startswith("{") or not isinstance(error, json.JSONDecodeError):
        return "The file is not a notebook: it is not in the JSON format that Jupyter saves."
    if error.msg.startswith("Unterminated") or not re.search(r"[]}]", text[error.pos :]):
        return f"The file is cut short: its JSON stops at line {error.lineno}. The upload or save did not finish."
    return f"The notebook's JSON is damaged at line {error.lineno}: {error.msg}."
