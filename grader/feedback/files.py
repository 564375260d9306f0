"""The files under --out that are derived from the gradebook. Each is replaced whole or not at all."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path

from grader.feedback.page import render
from grader.gradebook.store import FILE
from grader.results import Result

TABLE = "grades.csv"
UNSAFE = re.compile(rf'[\x00-\x1f\x7f<>:"/\\|?*%]|^\.|[. ]$|^(?={TABLE}|{FILE}).', re.IGNORECASE)


def folder_of(out: Path, student: str) -> Path:
    name = UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", student)
    if len(name.encode()) > 200:
        name = f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    return out / name


def withdraw(out: Path, student: str) -> None:
    """result.json goes before a new attempt is recorded and comes back last, so it marks a folder as current."""
    (folder_of(out, student) / "result.json").unlink(missing_ok=True)


def publish(out: Path, result: Result) -> None:
    folder = folder_of(out, result.student)
    folder.mkdir(exist_ok=True)
    fields = ("status", "message", "score", "max_score")
    summary = {name: getattr(result, name) for name in ("student", "assignment", *fields)}
    summary["exercises"] = [{name: getattr(e, name) for name in ("name", *fields)} for e in result.exercises]
    write(folder / "feedback.html", render(result))
    write(folder / "result.json", json.dumps(summary, indent=2) + "\n")


def complete(out: Path, results: Sequence[Result], exercises: Sequence[str]) -> None:
    """Writes the class table, and the files of any student who lacks them."""
    for result in results:
        folder = folder_of(out, result.student)
        if not ((folder / "result.json").exists() and (folder / "feedback.html").exists()):
            publish(out, result)
    # A result from older checks may hold an exercise that has since been dropped.
    columns = list(dict.fromkeys([*exercises, *(e.name for result in results for e in result.exercises)]))
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["student", "status", "total", *columns])
    for result in results:
        scores = {exercise.name: exercise.score for exercise in result.exercises}
        table.writerow([as_text(result.student), result.status, result.score, *map(scores.get, columns)])
    if results:
        write(out / TABLE, text.getvalue())


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from running the cell, or a part that another separator splits off, as a formula."""
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", cell)


def write(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", newline="")
    partial.replace(path)
