"""Writes the exports, and says what each is for and who is not in the LMS's file."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.errors import UserError
from grader.export import lms
from grader.feedback import files
from grader.gradebook.standing import Standing
from grader.gradebook.store import Gradebook
from grader.gradebook.term import Term
from grader.intake.roster import Person

PLAIN = ("csv", "json", "feedback")
UPLOADS = {"canvas": lms.canvas, "moodle": lms.moodle}


@dataclass
class Exported:
    written: dict[Path, str] = field(default_factory=dict)  # and what to do with each
    held: list[tuple[Standing, str]] = field(default_factory=list)


def export(
    book: Gradebook, out: Path, formats: Sequence[str] = (), column: str | None = None, unfinished: bool = False
) -> Exported:
    if unknown := [name for name in formats if name not in (*UPLOADS, *PLAIN)]:
        raise UserError(f"There is no format {unknown[0]!r}. The formats are {', '.join([*UPLOADS, *PLAIN])}.")
    if out.resolve() == book.folder.resolve():
        raise UserError("--out must not be the gradebook's own folder, which has a grades.csv already.")
    standings, term, done = files.refresh(book), Term(book), Exported()
    asked, formats = bool(formats), formats or [*lms.lms_of(term), *PLAIN]
    held = {one.student: reason for one in standings if (reason := _held(one, unfinished))}
    ready = [standing for standing in standings if standing.student not in held]
    uploads = {name: make(term, ready, column) for name, make in UPLOADS.items() if name in formats}
    for name, upload in uploads.items():
        if asked and ready and len(upload.unknown) == len(ready):
            raise UserError(
                f"No student has an id that {name.title()} knows. Give a roster with their ids or logins: "
                f"rlgrade policy {book.folder} --roster FILE"
            )
        held |= {standing.student: f"No id that {name.title()} knows." for standing in upload.unknown}
    out.mkdir(parents=True, exist_ok=True)
    for name, upload in uploads.items():
        files.write(path := out / f"{name}.csv", files.as_csv(upload.rows))
        done.written[path] = f"{len(ready) - len(upload.unknown)} of {len(standings)} grades. {upload.note}"
    if "csv" in formats:
        # The mark at the start has Excel read it as UTF-8.
        files.write(path := out / "grades.csv", "\ufeff" + files.as_csv(_table(term, standings)))
        done.written[path] = "Everyone, for a spreadsheet."
    if "json" in formats:
        records = [{**files.summary(standing.result), **_details(standing)} for standing in standings]
        files.write(path := out / "grades.json", files.as_json(records))
        done.written[path] = "Everyone, with all their feedback."
    if "feedback" in formats:
        _feedback(term, standings, path := out / "feedback.zip")
        done.written[path] = "A page for each student" + (", named for the LMS's bulk upload." if uploads else ".")
    done.held = [(standing, held[standing.student]) for standing in standings if standing.student in held]
    return done


def _held(standing: Standing, unfinished: bool) -> str:
    """Even with `unfinished`, a grade that waits is never given as a zero, nor one to the wrong person."""
    if standing.result.score and unfinished:
        return next((flag.text for flag in standing.flags if flag.holds and flag.kind == "roster"), "")
    return standing.held


def _details(standing: Standing) -> dict[str, Any]:
    result, person, lateness = standing.result, standing.person or Person(), standing.lateness
    settled = result.raw is not None and not any(flag.kind == "time" and flag.holds for flag in standing.flags)
    return {
        "name": result.name,
        "id_number": person.number,
        "login": person.login,
        "email": person.email,
        "section": person.section,
        "final": not standing.held,
        "raw_score": result.raw,
        "late_penalty": result.penalty if settled else None,
        "submitted": lateness.submitted and lateness.submitted.isoformat(),
        "deadline": lateness.deadline and lateness.deadline.isoformat(),
        "minutes_late": lateness.minutes if lateness.deadline and result.status != "missing" else None,
        "notes": " ".join(flag.text for flag in standing.flags),
    }


def _table(term: Term, standings: Sequence[Standing]) -> list[list[object]]:
    columns = files.columns_of((one.result for one in standings), [part.name for part in term.sheet.parts])
    rows: list[list[object]] = []
    for standing in standings:
        result, details = standing.result, _details(standing)
        scores = {exercise.name: exercise.score for exercise in result.exercises}
        cells: dict[str, object] = {"student": result.student, "name": details.pop("name"), "status": result.status}
        cells |= {"total": result.score, "max_score": result.max_score, **details}
        cells["final"] = "yes" if details["final"] else "no"
        cells["unanswered"] = " ".join(exercise.name for exercise in result.exercises if exercise.status == "blank")
        rows = rows or [[*cells, *columns]]
        rows.append([*cells.values(), *map(scores.get, columns)])
    return rows


def _feedback(term: Term, standings: Sequence[Standing], path: Path) -> None:
    with (
        files.replacing(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for standing in standings:
            folder = files.folder_of(term.book.folder, standing.student)
            doubled = any(flag.kind == "roster" and flag.holds for flag in standing.flags)
            name = None if doubled else lms.feedback_name(term, standing)
            archive.writestr(name or f"{folder.name}/feedback.html", (folder / "feedback.html").read_bytes())
