"""The files under --out that are derived from the gradebook. Each is replaced whole or not at all."""

import contextlib
import csv
import hashlib
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock
import msgspec

from grader.gradebook.standing import Standing
from grader.gradebook.store import FILE, Gradebook
from grader.gradebook.term import Term
from grader.results import Result

TABLE, EXPORT = "grades.csv", "export"
UNSAFE = re.compile(rf'[\x00-\x1f\x7f<>:"/\\|?*%]|^\.|[. ]$|^(?={TABLE}|{FILE}|{EXPORT}$).', re.IGNORECASE)


def folder_of(out: Path, student: str) -> Path:
    name = UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", student)
    if len(name.encode()) > 200:
        name = f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    return out / name


def withdraw(out: Path, student: str) -> None:
    """result.json goes before a new attempt is recorded and comes back last, so it marks a folder as current."""
    (folder_of(out, student) / "result.json").unlink(missing_ok=True)


def summary(result: Result) -> dict[str, Any]:
    """What result.json holds."""

    def fields(item: Any, *texts: str) -> dict[str, Any]:
        message = "\n\n".join(filter(None, texts))
        return {"status": item.status, "message": message, "score": item.score, "max_score": item.max_score}

    return {
        "student": result.student,
        "assignment": result.assignment,
        **fields(result, result.remark, result.message),
        "exercises": [{"name": e.name, **fields(e, e.message, e.comment)} for e in result.exercises],
    }


def lock(out: Path) -> filelock.BaseFileLock:
    """Held by whoever writes these files, since marking can go on during a run."""
    return filelock.FileLock(out / ".files.lock")


def hand_out(book: Gradebook, standing: Standing) -> None:
    """Writes a student's files, unless the stamp at the top of their page shows that they are current."""
    digest = hashlib.sha256(msgspec.msgpack.encode((standing.attempt.checks, standing.result))).hexdigest()
    folder, stamp = folder_of(book.folder, standing.student), f"<!-- {digest[:24]} -->\n"
    with contextlib.suppress(FileNotFoundError), open(folder / "feedback.html", "rb", buffering=0) as page:
        if page.read(len(stamp)) == stamp.encode() and (folder / "result.json").exists():
            return
    from grader.feedback.page import render  # slow to import, and most commands change no page

    folder.mkdir(exist_ok=True)
    withdraw(book.folder, standing.student)
    write(folder / "feedback.html", stamp + render(book.with_figures(standing.result, standing.attempt.id)))
    write(folder / "result.json", as_json(summary(standing.result)))


def refresh(book: Gradebook) -> list[Standing]:
    """Brings every derived file up to date with the gradebook."""
    with lock(book.folder):
        term = Term(book)
        standings = term.standings()
        for standing in standings:
            hand_out(book, standing)
        _clear_others(book.folder, {folder_of(book.folder, student).name for student in term.students})
        if standings or term.dropped:
            results = [standing.result for standing in standings]
            write(book.folder / TABLE, table(results, [part.name for part in term.sheet.parts], bool(term.policy.due)))
    return standings


def _clear_others(out: Path, current: set[str]) -> None:
    """Removes the files of whoever has been dropped, or is no longer on the roster."""
    for folder in (folder for folder in out.iterdir() if folder.name not in current):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            named = folder_of(out, json.loads((folder / "result.json").read_bytes())["student"])
            if named == folder:
                (folder / "feedback.html").unlink()
                (folder / "result.json").unlink()
                folder.rmdir()


def columns_of(results: Iterable[Result], exercises: Sequence[str]) -> list[str]:
    """A result from older checks may hold an exercise that has since been dropped."""
    return list(dict.fromkeys([*exercises, *(e.name for result in results for e in result.exercises)]))


def table(results: Sequence[Result], exercises: Sequence[str], dated: bool = False) -> str:
    columns, named = columns_of(results, exercises), any(result.name for result in results)
    rows: list[list[Any]] = [
        ["student", "status", "total", *columns, *["name"] * named, *["raw_score", "late_penalty"] * dated]
    ]
    for result in results:
        scores = {exercise.name: exercise.score for exercise in result.exercises}
        late = [result.raw, None if result.raw is None else result.penalty] * dated
        rows.append([result.student, result.status, result.score, *map(scores.get, columns)])
        rows[-1] += [result.name] * named + late
    return as_csv(rows)


def as_json(value: object) -> str:
    """In ASCII. Asking `json` for the indents would take three times as long."""
    return msgspec.json.format(json.dumps(value), indent=2) + "\n"


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from running the cell, or a part that another separator splits off, as a formula."""
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", cell)


def write(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
