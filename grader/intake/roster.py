"""Reads a list of students: a spreadsheet's CSV, or the export of Canvas, Moodle or a GitHub classroom tool."""

import csv
import io
import re
import unicodedata
from pathlib import Path

from msgspec import Struct

from grader.errors import UserError
from grader.intake import dates

MAX_SIZE = 20 << 20
MAX_TITLE_ROWS = 30
# Headings in lower case and without punctuation, the most telling first.
HEADINGS = {
    "number": "id studentid sisuserid idnumber studentnumber studentno userid orgdefinedid sid matriculationnumber "
    "matrikelnummer participantid identifier rosteridentifier",
    "login": "githubusername username login sisloginid loginid githublogin github netid user",
    "email": "email emailaddress mail studentemail",
    "name": "fullname name studentname student",
    "first": "firstname givenname first forename givennames vorname prenom",
    "last": "lastname surname familyname last nachname nom",
    "section": "section sections",
    "submitted": "lastmodifiedsubmission submitted submittedat submissiontime submissiondate timesubmitted "
    "datesubmitted submittedon handedin received receivedat",
}
# The classroom tools' tables of scores have one of these. Their times are commit dates, which a student sets.
COMMIT_DATED = {"submissiontag", "studentrepositoryname", "release"}
FOOTERS = {"total", "totals", "average", "count"}


class Person(Struct, frozen=True, omit_defaults=True):
    name: str = ""
    lms_id: str = ""  # Canvas's user id, or Moodle's participant id
    number: str = ""
    login: str = ""
    email: str = ""
    section: str = ""
    submitted: str = ""  # ISO 8601, with an offset only if the file had one
    graded: str = ""  # Moodle's "Last modified (grade)", which it wants back
    extended: bool = False  # Moodle shows an extension

    @property
    def key(self) -> str:
        return self.lms_id or self.number or self.login or self.email or self.name


class Roster(Struct, frozen=True):
    people: tuple[Person, ...] = ()
    lms: str = ""  # whose export it is
    columns: dict[str, float | None] = {}  # the LMS's grade columns, and what each is out of


def letters(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def read(path: Path, need_times: bool = False) -> Roster:
    header, rows = _table(path)
    keys = [letters(heading) for heading in header]
    maxima = {line for line, row in rows if "points possible" in map(str.lower, row)}
    lms = ""
    if "identifier" in keys and {"lastmodifiedgrade", "lastmodifiedsubmission"} & {*keys}:
        lms = "moodle"
    elif {"id", "section"} <= {*keys} and {"student", "lastname"} & {*keys} and ("sisloginid" in keys or maxima):
        lms = "canvas"
    own = {"canvas": "id", "moodle": "identifier"}.get(lms, "")
    at = {f: next((k for k in names.split() if k in keys and k != own), None) for f, names in HEADINGS.items()}
    if COMMIT_DATED.intersection(keys):
        at["submitted"] = None
        if need_times:
            raise UserError(f"{path}: its times are commit dates, which students can set, so they are not used.")
    if need_times and not at["submitted"]:
        raise UserError(f"{path} has no column of submission times. Head one `submitted`.")
    records = [(line, dict(zip(reversed(keys), reversed(row)))) for line, row in rows]
    dayfirst = dates.day_first(record.get(at["submitted"] or "-", "") for _, record in records)
    people: dict[str, tuple[int, Person]] = {}
    columns: dict[str, float | None] = {}
    if lms == "canvas":
        columns = {heading: None for heading in header if re.search(r"\(\d+\)$", heading)}
    for (line, record), (_, row) in zip(records, rows):
        cells = {field: record[key] if key else "" for field, key in at.items()}
        if line in maxima:
            columns |= {heading: _number(cell) for heading, cell in zip(header, row) if _number(cell)}
            continue
        if lms == "moodle":
            columns["Grade"] = _number(record.get("maximumgrade", ""))
        try:
            person = _person(cells, record.get(own, "") if own else "", record, dayfirst)
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
        made_up = letters(person.key) in FOOTERS or (lms == "canvas" and person.name == "Student, Test")
        if not person.key or made_up or row == header:
            continue
        first, earlier = people.setdefault(person.key.casefold(), (line, person))
        if (earlier.name, earlier.submitted) != (person.name, person.submitted) or (
            first != line and person.key == person.name and not need_times
        ):
            raise UserError(f"{path}: lines {first} and {line} are both for {person.key!r}. Give each its own id.")
    if not people:
        raise UserError(f"{path} lists no students.")
    return Roster(tuple(person for _, person in people.values()), lms, columns)


def _person(cells: dict[str, str], lms_id: str, record: dict[str, str], dayfirst: bool | None) -> Person:
    parts = " ".join(filter(None, [cells["first"], cells["last"]]))
    name = parts if cells["first"] and cells["last"] else cells["name"] or parts
    if cells["name"] and bool(cells["first"]) != bool(cells["last"]) and parts not in cells["name"]:
        name = f"{cells['first'] or cells['name']} {cells['last'] or cells['name']}"  # "Name" is the other half
    submitted = cells["submitted"].strip("-– ")
    return Person(
        name=name,
        lms_id=re.sub(r"^\D+", "", _id(lms_id)),
        number=_id(cells["number"]),
        login=cells["login"].lstrip("#@"),
        email=cells["email"],
        section=cells["section"],
        submitted=submitted and dates.moment(submitted, dayfirst).isoformat(),
        graded=record.get("lastmodifiedgrade", ""),
        extended="extension" in record.get("status", "").lower(),
    )


def _id(text: str) -> str:
    """Undoes what spreadsheets do to a long number, or to keep it as text."""
    if re.fullmatch(r"\d[.,]\d+E\+?\d+", text, re.IGNORECASE):
        raise UserError(f"the spreadsheet has rounded the id {text}. Format the column as text, and save it again.")
    text = re.sub(r'^="(.*)"$', r"\1", text).lstrip("#'")
    text = re.sub(r"^(\d+)[.,]00?$", r"\1", text)
    return re.sub(r"\D", "", text) if re.fullmatch(r"\d{1,3}([,. ']\d{3})+", text) else text


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d\d?)?", text) else None


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, and the rows below it with their line numbers. The header is the row that names most columns."""
    from charset_normalizer import from_bytes

    if path.stat().st_size > MAX_SIZE:
        raise UserError(f"{path} is over {MAX_SIZE >> 20} MB, which is too large for a list of students.")
    decoded = from_bytes(path.read_bytes(), threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    text = unicodedata.normalize("NFC", str(decoded or "")).lstrip("\ufeff")
    if decoded is None or "\0" in text or text.startswith("PK\x03"):
        raise UserError(f"{path} is not a CSV file. In the spreadsheet, save it as CSV UTF-8.")
    known = {name for field, names in HEADINGS.items() for name in names.split() if field != "section"}
    best: tuple[int, int, list[tuple[int, list[str]]]] = (0, 0, [])
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
        except csv.Error:
            continue
        rows = [(line, row) for line, row in rows if any(map(letters, row))]
        for number, (_, row) in enumerate(rows[:MAX_TITLE_ROWS]):
            if (named := len(known.intersection(map(letters, row)))) > best[0]:
                best = named, number, rows
    named, number, rows = best
    if not named:
        raise UserError(
            f"{path} has no row of headings that says who is who. Head a column `id`, `login`, `email` or `name`. "
            "An LMS's export must be made with its language set to English."
        )
    header = rows[number][1]
    used = [column for column, heading in enumerate(header) if heading]
    for line, row in rows[number + 1 :]:
        if any(row[len(header) :]):
            raise UserError(f"{path}, line {line}: there are more cells than headings. Put quotes round a comma.")
    cut = [(line, [row[column] if column < len(row) else "" for column in used]) for line, row in rows[number:]]
    return cut[0][1], cut[1:]
