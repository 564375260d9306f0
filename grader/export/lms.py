"""Grade imports for Canvas and Moodle. A student with no grade to give has no row, as an empty cell can erase one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.errors import UserError
from grader.gradebook.standing import Standing
from grader.gradebook.term import Term
from grader.intake.roster import Person, letters


@dataclass
class Upload:
    rows: list[list[object]]
    note: str
    unknown: list[Standing] = field(default_factory=list)  # those whom the LMS could not tell


def lms_of(term: Term) -> list[str]:
    return sorted({term.roster.lms, *(origin.lms for origin in term.origins.values())} - {""})


def lms_id(term: Term, standing: Standing, lms: str) -> str:
    origin = term.origins.get(standing.student)
    if origin and origin.lms == lms and standing.student.isdigit():
        # Staff may have said that the file is someone else's.
        return standing.person.lms_id if standing.person and term.roster.lms == lms else standing.student
    return standing.person.lms_id if standing.person and term.roster.lms == lms else ""


def canvas(term: Term, standings: Sequence[Standing], column: str | None) -> Upload:
    columns = term.roster.columns if term.roster.lms == "canvas" else {}
    title = _column(list(columns), column, term.book.assignment)
    out_of = columns.get(title) or term.sheet.max_score
    header: list[object] = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title]
    note = f"Import it in Canvas's gradebook. The column is {title!r}, out of {out_of:g}."
    if title not in columns and not column:
        note += " If Canvas has another name for it, choose that on import, or give --column."
    upload = Upload([header, ["Points Possible", "", "", "", "", f"{out_of:g}"]], note)
    for standing in standings:
        person = standing.person or Person()
        ids = [lms_id(term, standing, "canvas"), person.number, person.login or person.email]
        if any(ids):
            upload.rows.append([standing.result.name, *ids, person.section, _grade(standing, out_of)])
        else:
            upload.unknown.append(standing)
    return upload


def moodle(term: Term, standings: Sequence[Standing], column: str | None) -> Upload:
    if "moodle" not in lms_of(term):
        return _moodle_gradebook(term, standings, column or term.book.assignment)
    out_of = (term.roster.columns.get("Grade") if term.roster.lms == "moodle" else 0) or term.sheet.max_score
    upload = Upload(
        [["Identifier", "Full name", "Grade", "Maximum grade", "Last modified (grade)"]],
        f'In the Moodle assignment, choose "Upload grading worksheet". Grades are out of {out_of:g}.',
    )
    for standing in standings:
        if participant := lms_id(term, standing, "moodle"):
            graded = standing.person.graded.strip("-") if standing.person else ""
            row = [f"Participant {participant}", standing.result.name, _grade(standing, out_of), f"{out_of:g}", graded]
            upload.rows.append([*row])
        else:
            upload.unknown.append(standing)
    return upload


def _moodle_gradebook(term: Term, standings: Sequence[Standing], title: str) -> Upload:
    upload = Upload(
        [["Full name", "ID number", "Username", "Email address", title]],
        "Import it in Moodle's gradebook, and map one of its ids to the user.",
    )
    for standing in standings:
        if (person := standing.person) and (person.number or person.login or person.email):
            upload.rows.append([person.name, person.number, person.login, person.email, standing.result.score])
        else:
            upload.unknown.append(standing)
    return upload


def feedback_name(term: Term, standing: Standing) -> str | None:
    """The name by which the LMS's own bulk upload returns a file to its student."""
    name = re.sub(r"[\W_]+", " ", standing.result.name).strip()[:80]
    if participant := lms_id(term, standing, "moodle"):
        return f"{name or 'Participant'}_{participant}_assignsubmission_file_feedback.html"
    # Canvas takes the first two numbers for the user and one of the files that they last handed in.
    uploads = [one.handin.origin.upload for one in standing.others or [standing] if one.handin]
    if any(uploads) and lms_id(term, standing, "canvas") == standing.student:
        word = "".join(filter(str.isalpha, name.lower())) or "student"
        return f"{word}_{standing.student}_{max(uploads)}_feedback.html"
    return None


def _column(columns: list[str], wanted: str | None, assignment: str) -> str:
    """Of Canvas's columns, each of which is `Title (id)`, the one that is meant. Without one, the title as given."""
    titles = {column: letters(re.sub(r"\(\d+\)$", "", column)) for column in columns}
    names = [letters(wanted)] if wanted else [letters(assignment), letters(assignment).lstrip("0123456789")]
    found = [column for column, title in titles.items() if column == wanted or title in names]
    if len(found) > 1:
        raise UserError(f"Canvas has several such columns: {', '.join(found)}. Give one with --column.")
    return found[0] if found else wanted or assignment


def _grade(standing: Standing, out_of: float) -> str:
    """On the LMS's scale, if that is not ours."""
    result = standing.result
    scaled = (result.score or 0) * out_of / result.max_score
    return f"{scaled:.2f}".rstrip("0").rstrip(".")
