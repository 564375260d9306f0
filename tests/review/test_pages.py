import contextlib
import re
import threading

import pytest
from bs4 import BeautifulSoup
from intake.test_discover import make
from made_up_class import DUE

from grader.course.assignment import built_in, folders
from grader.course.master import parse
from grader.course.samples import sample_answers
from grader.gradebook.entries import ALIAS, DROP, EXTENSION, PICK, TIME, TOTAL, Decision, Sheet
from grader.gradebook.term import Term
from grader.intake.copies import copy_of
from grader.intake.discover import of_one_student
from grader.intake.downloads import Origin
from grader.results import Excerpt, Failure
from grader.review import groups, render, similar, written
from grader.review.desk import Desk
from grader.review.helper import Helper
from grader.review.server import application

MARKUP = "</pre><script>alert(1)</script><img src=x> {{ 7 * 7 }} \"' /../"


@pytest.fixture
def client(room, monkeypatch):
    # In this process, to spare each test the start of another. The browser tests use the real one.
    monkeypatch.setattr(Helper, "start", lambda *args: None)
    monkeypatch.setattr(Helper, "call", lambda self, function, *args: getattr(render, function)(*args))
    room.hand_in("first", written="")
    with contextlib.closing(Desk(room.folder, "marker-1")) as desk:
        yield application(desk, "token").test_client()


def seen(standing, subject):
    return f"{standing.version(subject)} {standing.attempt.submission} {standing.student}"


def test_nothing_is_served_without_the_token_or_under_another_name(client):
    for path in ("/", "/students", "/static/review.css", "/toke/", "/é/"):
        assert client.get(path).status_code == client.post(path).status_code == 403
    assert client.get("/token/", headers={"Host": "site.example"}).status_code == 400
    assert client.get("/token/").status_code == 200


def test_text_stays_text_on_every_page_and_names_can_be_hidden(client, room):
    room.policy(**DUE)
    origin, code = Origin("moodle", f"Named {MARKUP}"), f"{MARKUP}\n" + "".join(f"f([{n}] * {n})\n" for n in range(40))
    for student in (MARKUP, "twin"):
        room.hand_in(student, 5, MARKUP, code, origin=origin, message=MARKUP, attention=MARKUP)
    room.mark(MARKUP, "value", 6, MARKUP, MARKUP)
    room.mark(MARKUP, TOTAL, "", MARKUP)
    room.settle(MARKUP, EXTENSION, "3 days")
    room.hand_in("Named </pre>")
    room.settle("Named </pre>", DROP, "yes")
    assert similar.update(room.folder).pairs
    for hide in (False, True):
        client.set_cookie("rlgrade-hide", str(int(hide)))
        for path in ("", "students", "student", "groups", "similar", "policy", "changes", "mark"):
            response = client.get(f"/token/{path}", query_string={"id": MARKUP, "question": "why"})
            page = BeautifulSoup(response.text, "html.parser").main
            assert response.status_code == 200 and not page.select("script, img")
            assert ("Named </pre>" in page.get_text()) == (not hide and path not in ("changes", "mark")), path


def test_the_forms_for_the_deadline_and_for_which_submission_counts(client, room):
    first = room.hand_in("a", 50, "")
    room.hand_in("a", 90, "")
    was = BeautifulSoup(client.get("/token/policy").text, "html.parser").select_one("[name=was]")["value"]
    assert [client.post("/token/policy", data={"was": was, **DUE}).status_code for _ in range(2)] == [200, 409]
    for subject, value, code in ((PICK, first, 200), (TIME, "soon", 400), (TIME, "2020-03-07 09:00", 200)):
        form = {"subject": subject, "seen": seen(room["a"], subject), "value": value}
        assert client.post("/token/settle", data=form).status_code == code
    page = " ".join(BeautifulSoup(client.get("/token/student?id=a").text, "html.parser").get_text().split())
    assert "raw 50 − late 10 = 40 / 100" in page and "Submission that counts: number 1" in page
    assert "a,graded,40" in (room.folder / "grades.csv").read_text()


def test_of_two_markers_at_once_one_is_told(client, room):
    room.hand_in("a")
    form, codes = {"subject": "why", "seen": seen(room["a"], "why")}, {}

    def save(points):
        codes[points] = client.application.test_client().post("/token/marks", data=form | {"points": points})

    markers = [threading.Thread(target=save, args=[points]) for points in range(6)]
    for step in ("start", "join"):
        for marker in markers:
            getattr(marker, step)()
    (winner,) = [points for points, response in codes.items() if response.status_code == 200]
    assert room["a"].result.score == 90 + winner
    assert all(f"gave this {winner}" in codes[points].text for points in codes if points != winner)

    form["seen"] = seen(room["a"], "why")
    room.hand_in("a", written="Other words.")
    assert client.post("/token/marks", data=form | {"points": 1}).status_code == 409


def test_one_mark_serves_a_group_that_behaves_alike(client, room):
    for line, student in enumerate("ab"):
        crash = Failure("crash", cost=90, detail="KeyError: 3", trace=(Excerpt(1, line, student),))
        room.hand_in(student, 0, "", code=student, message=f"Line {line}.", failures=(crash,))
    room.hand_in("c", 0, "", message="It is 4.")  # as an earlier release stored it
    room.hand_in("d", 0, "", failures=(Failure("value", mistake="too early"),), mistakes=("too early",))
    found = groups.groups(Term(room.book).standings())
    assert [[standing.student for standing, _ in group.members] for group in found] == [["a", "b"], ["c"]]
    form = {"subject": "value", "group": "", "seen": [seen(room[s], "value") for s in "ab"], "points": 30}
    assert client.post("/token/marks", data=form).status_code == 400
    assert client.post("/token/marks", data=form | {"comment": "Nearly."}).status_code == 200
    assert [room[student].result.score for student in "abcd"] == [30, 30, 0, 0]
    assert "Nearly." in (room.folder / "b" / "feedback.html").read_text()
    assert "1 marked" not in (page := client.get("/token/groups").text) and "2 marked" in page


def test_a_disguised_copy_ranks_first_and_the_textbook_answer_not_at_all(room, control):
    textbook = control.exercises["sarsa"].source
    styles = [a.source for a in sample_answers(control.folder / "answers.py") if a.valid and a.exercise == "sarsa"]
    starter = "\n".join(f"setup({n}, [{n}] * {n})" for n in range(40))
    room.book.put(Sheet("01_value", "checks", Term(room.book).sheet.parts, (starter,)))
    for number in range(12):
        room.hand_in(f"textbook-{number}", code=textbook + f"\n\n{starter}" * (number < 2))
    for number, style in enumerate(styles):
        room.hand_in(f"style-{number}", code=style)
    original = max(styles, key=len)
    room.hand_in("copy", code=original.replace("alpha", "rate").replace("env", "world").replace(":\n", ":  # mine\n"))
    before = [standing.result for standing in Term(room.book).standings()]
    first, *rest = similar.update(room.folder).pairs
    assert first.students == ("copy", f"style-{styles.index(original)}") and first.share > 0.9
    spans, text = first.spans[1]["value"], original.strip("\n")
    assert sum(end - start for start, end in spans) > 0.8 * len(text) and spans[-1][1] <= len(text)
    assert not any("textbook" in student for pair in rest for student in pair.students)
    assert [standing.result for standing in Term(room.book).standings()] == before


def test_prose_is_compared_by_its_words_and_broken_code_is_read_to_its_end(room):
    words = " ".join(f"wörd{n}" for n in range(60))
    room.hand_in("a", written=f"Mine. {words}. Mine!", code='x = "open\ny = """open')
    room.hand_in("b", written=words.upper().replace(" ", ",\n"), code="")
    (pair,) = similar.update(room.folder).pairs
    assert (pair.share, pair.spans[0]) == (1, {"why": [(6, 6 + len(words))]})


def test_the_rubric_is_the_model_answer_cut_at_its_points(room):
    part = Term(room.book).sheet.parts[1]
    assert [points for _, points in written.rubric(part)] == [6, 4]
    assert written.rubric(type(part)("why", 9, "", part.model)) == []


def test_an_answer_loses_no_words_to_markup():
    (html,) = render.markdown([r"If Q<max and r>0 then $\gamma^2$ <!-- too --> $\frac{$ [see](page) $\text{<b>}$"])
    page = BeautifulSoup(html, "html.parser")
    assert "Q<max and r>0" in page.get_text() and "too" in page.get_text() and "see" in page.get_text()
    assert page.select("math msup") and not page.select("a")


def test_the_equations_of_the_course_are_all_drawn():
    for folder in folders(built_in()):
        texts = [cell.source for cell in parse(folder / "master.py").cells if cell.kind == "markdown"]
        page = BeautifulSoup("".join(render.markdown(texts)), "html.parser")
        assert page.select("math") and not re.findall(r"\\\w+|\$", page.get_text()), folder.name


def test_the_helper_outlives_a_call_that_goes_over_its_limits():
    with contextlib.closing(Helper("builtins", seconds=0)) as helper:
        assert helper.call("sum", range(10**12)) is None
        assert helper.call("bytearray", 4 << 30) is None
        assert helper.call("abs", -1) == 1


def test_a_marker_sees_the_helper_files_as_text(client, room, tmp_path):
    folder = make(tmp_path / "work", {"a.ipynb": b"{}", "helpers.py": MARKUP.encode() + b"\xff"})
    room.book.keep("new", *copy_of(of_one_student("first", folder)))
    room.book.decide(Decision("first", ALIAS, "old", value="new"))
    page = BeautifulSoup(client.get("/token/notebook?submission=old&student=first").text, "html.parser")
    assert "helpers.py" in page.text and MARKUP in page.pre.text and not page.select("script, img")
    assert ALIAS not in client.get("/token/student?id=first").text
