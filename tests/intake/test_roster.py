import pytest

from grader.errors import UserError
from grader.intake.dates import moment
from grader.intake.downloads import Origin
from grader.intake.matching import match
from grader.intake.roster import Person, Roster, read

CLEAN = "id,name,email\n101,Sample Één,one@example.com\n102,Sample Two,two@example.com\n"


@pytest.fixture
def table(tmp_path):
    def table(content, **options):
        (path := tmp_path / "roster.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path, **options)

    return table


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", ";").encode("cp1252"),
        CLEAN + "Total,2,\n",
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Class list,,\nName,Spring,\n,,\n" + CLEAN.replace("\n102", "\n,,\n\n102") + ",,\n",
        CLEAN.replace("id,name,email", " Student ID ,FULL NAME,E-mail")
        .replace("101", "101.0")
        .replace("102", '="102"'),
        "email,Surname,First name,id\none@example.com,Één,Sample,101\ntwo@example.com,Two,Sample,102\n",
    ],
)
def test_a_roster_as_spreadsheets_save_it(table, content):
    assert table(content).people == (
        Person("Sample Één", number="101", email="one@example.com"),
        Person("Sample Two", number="102", email="two@example.com"),
    )


def test_canvas_export(table):
    roster = table(
        "Student,ID,SIS User ID,SIS Login ID,Section,Control (88),Current Score\n,,,,,Manual Posting,\n"
        '    Points Possible,,,,,20.00,(read only)\n"One, Sample",101,007,one,A,,\n"Student, Test",9,,x,A,,\n'
    )
    assert roster == Roster((Person("One, Sample", "101", "007", "one", section="A"),), "canvas", {"Control (88)": 20})


def test_canvas_export_with_its_columns_moved(table):
    roster = table("Section,ID,Student,Control (88)\n,,Points Possible,20\nA,101,Sample,\n")
    assert roster == Roster((Person("Sample", "101", section="A"),), "canvas", {"Control (88)": 20})


def test_moodle_worksheet(table):
    roster = table(
        "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission),Last modified (grade)\n"
        'Participant 7,Sample,Submitted,,"100,00","Friday, 15 January 2027, 11:10 PM",-\n'
        "Participant 8,Sample,,,100,-,-\n"
    )
    assert [(p.lms_id, p.submitted) for p in roster.people] == [("7", "2027-01-15T23:10:00"), ("8", "")]
    assert (roster.lms, roster.columns) == ("moodle", {"Grade": 100})


@pytest.mark.parametrize(
    "content, message",
    [
        ("101,Sample\n", "no row of headings"),
        ("id,name\n", "lists no students"),
        (b"PK\x03\x04\x00\x00", "not a CSV"),
        ("id,name\n1,A\n1,B\n", "lines 2 and 3"),
        ("id,name\n1,One, Sample\n", "line 2: there are more cells"),
        ("id,name\n2.0271E+11,A\n", "rounded the id"),
        ("id,submitted\n1,01/02/2027 10:00\n", "line 2.*day or the month"),
        ("id,submitted\n1,2027-01-15\n", "no time of day"),
        ("id,submitted\n1,15 January 10:00\n", "not a whole date"),
        ("id,submitted\n1,2027-01-15 10:00 EST\n", "time zone EST"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(table, content, message):
    with pytest.raises(UserError, match=message):
        table(content)


def test_one_date_settles_the_order_for_its_column(table):
    for other, expected in (("15/01/2027", "2027-02-01"), ("01/15/2027", "2027-01-02")):
        people = table(f"id,submitted\n1,01/02/2027 10:00\n2,{other} 10:00\n").people
        assert people[0].submitted.startswith(expected)
    assert moment("2027-01-02 10:00 UTC+2", dayfirst=True).isoformat() == "2027-01-02T10:00:00+02:00"


def test_commit_dates_are_never_submission_times(table):
    content = "name,usernames,submitted_at,commit,review,release\nSample,sample-01,2020-01-01T00:00:00Z,a,b,c\n"
    assert table(content).people[0].submitted == ""
    with pytest.raises(UserError, match="students can set"):
        table(content, need_times=True)


def test_matching_never_guesses(table):
    roster = table("id,name,email\n007,Sample Één,one@x.example\n8,Sample Twin,\n9,Sample Twin,\n10,Other Sample,\n")

    def number(student, origin=Origin()):  # noqa: B008
        return match(roster, {student: origin}).get(student, Person()).number

    assert number("7") == number("ONE") == number("een_sample") == number("55", Origin("canvas", "eensample")) == "007"
    assert number("55", Origin("moodle", "Sample Twin")) == ""
    assert number("8", Origin("moodle", "Other Sample")) == "10", "Moodle's number is not the roster's"
    assert match(roster, {"1": Origin("moodle", "Other Sample"), "2": Origin("moodle", "Other Sample")}) == {}
