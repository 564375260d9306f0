import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_class import DUE

from grader.errors import UserError
from grader.feedback import files
from grader.gradebook.deciding import record_times, settle
from grader.gradebook.entries import DROP, EXTENSION, PERSON, PICK, TIME, TOTAL
from grader.gradebook.policy import Lateness, Policy
from grader.gradebook.term import Term
from grader.intake.downloads import Origin
from grader.intake.roster import Person, Roster
from grader.results import Figure


@pytest.mark.parametrize(
    "settings, time, penalty",
    [
        ({}, "2020-03-06 23:59:59", 0),
        ({}, "2020-03-07 00:00", 10),
        ({}, "2020-03-07T04:59:00Z", 0),
        ({}, "2020-03-09 00:30", 20),  # the clocks went forward, so it is under 48 hours
        ({"grace": "5"}, "2020-03-07 00:04", 0),
        ({"penalty": "2.5 per hour"}, "2020-03-07 02:00", 7),
        ({"penalty": "20%"}, "2020-04-01 00:00", 20),
        ({"cap": "35%"}, "2020-04-01 00:00", 35),
        ({}, "2020-04-01 00:00", 80),
    ],
)
def test_the_penalty(room, settings, time, penalty):
    room.hand_in("a", 80, written="")
    room.policy(**DUE | settings)
    room.settle("a", TIME, time)
    result = room["a"].result
    assert (result.raw, result.penalty, result.score, room["a"].held) == (80, penalty, 80 - penalty, "")


@given(st.integers(1, 10**5), st.integers(0, 10**4), st.sampled_from(["3%/day", "0.5/hour", "7"]))
def test_later_never_costs_less(minutes, more, penalty):
    policy = Policy(penalty=penalty, cap="40%")
    assert 0 <= policy.cost(Lateness(True, minutes), 75) <= policy.cost(Lateness(True, minutes + more), 75) <= 30


def test_an_unknown_time_is_not_guessed(room):
    for student, origin in {"a": None, "b": Origin("canvas", late=True), "c": Origin("canvas")}.items():
        room.hand_in(student, written="", origin=origin)
    room.policy(**DUE)
    assert [(room[s].result.penalty, "unknown" in room[s].held) for s in "abc"] == [(0, True), (0, True), (0, False)]
    room.policy(penalty="20%")
    assert (room["b"].result.score, room["b"].held, bool(room["a"].held)) == (70, "", True)
    room.settle("b", EXTENSION, "2 days")
    assert room["b"].held and not room["b"].result.penalty
    room.settle("b", EXTENSION, "2021-06-01")  # staff had it by then
    room.settle("a", EXTENSION, "waived")
    assert not room["a"].held and not room["b"].held


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"due": "2020-03-06"}, "needs its time zone"),
        ({"due": "2020-03-06", "timezone": "EST"}, "not a time zone"),
        ({"penalty": "10%"}, "needs a due date"),
        (DUE | {"penalty": "-10%"}, "Write it as"),
        ({"counts": "worst"}, "choices"),
    ],
)
def test_a_policy_that_is_unclear(settings, message):
    with pytest.raises(UserError, match=message):
        Policy().changed(**settings)


def test_which_submission_counts(room):
    room.policy(**DUE)
    hashes = []
    for score, time in ((50, "03-01"), (60, "03-06"), (85, "03-07"), (90, "03-09")):
        hashes.append(room.hand_in("a", score, written=""))
        room.settle("a", TIME, f"2020-{time} 12:00")
    room.hand_in("a", 50, written="")  # an old download, graded again
    for counts, total in {"latest": 60, "best": 75, "first": 50, "on-time": 60}.items():
        room.policy(counts=counts)
        assert room["a"].result.score == total
    room.settle("a", PICK, hashes[2])
    assert room["a"].result.score == 75


def test_the_best_submission_waits_for_any_answer_that_could_win(room):
    room.policy(counts="best")
    room.hand_in("a", 85, "Old.")
    room.mark("a", "why", 9)
    room.hand_in("a", 90, "New.")
    assert room["a"].result.status == "pending"
    room.mark("a", "why", 1)
    assert (room["a"].result.score, room["a"].held) == (94, "")


def test_a_new_submission_flags_the_marks_on_the_old_one(room):
    for student in "abc":
        room.hand_in(student, 50)
        room.mark(student, "why", 7, "Good.")
        room.mark(student, "value", 60)
    room.hand_in("a", 50)  # graded again, as for a GPU part
    room.hand_in("b", 55, code="x = 2")
    room.hand_in("c", 50, "Other words.")
    outcomes = [(room[s].result.score, sorted(room[s].stale), bool(room[s].held)) for s in "abc"]
    assert outcomes == [(67, [], False), (62, ["value", "why"], True), (60, ["value", "why"], True)]
    room.mark("b", "value", "")
    room.mark("b", "why", 7)
    assert (room["b"].result.score, room["b"].flags) == (62, [])


def test_a_total_set_by_hand(room):
    room.hand_in("a", "unreadable")
    room.mark("a", TOTAL, 40)
    assert (room["a"].result.status, room["a"].result.score, room["a"].held) == ("graded", 40, "")
    room.hand_in("a", 90, written="")
    assert room["a"].result.score == 90 and "no longer counts" in room["a"].held


@pytest.mark.parametrize("points, reason", [("91", "x"), ("-1", "x"), ("4.5", "x"), ("80", " ")])
def test_an_override_is_checked(room, points, reason):
    room.hand_in("a")
    with pytest.raises(UserError):
        room.mark("a", "value", points, reason=reason)
    assert not room.book.decisions()


def test_the_roster_shows_who_is_missing_and_what_matches_nobody(room):
    room.hand_in("stray")
    room.roster("id,name,login\n1,Sample One,one\n2,Sample Two,two\n")
    room.policy(**DUE)
    room.settle("1", EXTENSION, "waived")
    statuses = {s.student: (s.result.status, s.result.score) for s in files.refresh(room.book)}
    assert statuses == {"1": ("missing", None), "2": ("missing", None), "stray": ("pending", 90)}
    assert "matches nobody" in room["stray"].flags[-1].text

    room.hand_in("one", written="")
    room.settle("stray", PERSON, "1")
    assert "same person" in room["one"].held
    room.settle("stray", DROP, "yes")
    room.policy(missing="zero")
    assert [(s.student, s.result.score, s.held) for s in files.refresh(room.book)] == [("one", 90, ""), ("2", 0, "")]
    assert sorted(path.parent.name for path in room.folder.glob("*/result.json")) == ["2", "one"]


@pytest.mark.parametrize("student", ["1", "one", "sample one"])
def test_a_student_who_is_left_out_does_not_come_back_as_a_zero(room, student):
    room.hand_in(student)
    room.roster("id,name,login\n1,Sample One,one\n2,Sample Two,two\n")
    room.policy(missing="zero")
    room.settle(student, DROP, "yes")
    assert [standing.student for standing in files.refresh(room.book)] == ["2"]
    assert Term(room.book).find("One, Sample") == student


def test_a_missing_notebook_is_no_zero_while_its_extension_runs(room):
    room.roster("id,name\n1,Sample One\n2,Sample Two\n")
    room.policy(**DUE, missing="zero")
    room.settle("1", EXTENSION, "2020-03-09")
    room.settle("2", EXTENSION, "2199-03-09")
    assert [(s.result.score, s.held) for s in files.refresh(room.book)] == [(0, ""), (None, "missing")]


def test_a_student_is_found_by_any_id_or_by_name(room):
    room.roster('id,name,login\n1,Sample One,one\n2,"Two, Sample",two\n3,Sample Two,three\n')
    term = Term(room.book)
    assert [term.find(text) for text in ("1", "ONE", "sample one", "One, Sample")] == ["1"] * 4
    for text, message in (("Sample Two", "any of 2, 3"), ("", "no student")):
        with pytest.raises(UserError, match=message):
            term.find(text)


def test_an_old_table_of_times_does_not_date_a_new_submission(room):
    room.policy(**DUE)
    table = Roster(
        (Person(login="a", submitted="2020-03-01T10:00:00"), Person(login="z", submitted="2020-03-01T10:00"))
    )
    for score, held in ((50, False), (90, True)):
        submission = room.hand_in("a", score, written="")
        assert record_times(Term(room.book), table, {"a": submission}) == ["z"]
        assert bool(room["a"].held) == held


def test_a_table_of_times_that_comes_ahead_of_its_download(room):
    room.policy(**DUE)
    early, late = (Roster((Person(login="a", submitted=f"2020-03-{day}T10:00:00"),)) for day in ("01", "07"))
    for score, table in ((50, early), (50, late), (90, late), (90, late)):
        submission = room.hand_in("a", score, written="")
        record_times(Term(room.book), table, {"a": submission})
    assert [other.result.score for other in room["a"].others] == [50, 80]


def test_figures_are_read_only_for_the_page_that_shows_them(room):
    room.hand_in("a", figures=(figure := Figure("A curve", "image/png", b"curve"),))
    assert files.refresh(room.book)[0].result.exercises[0].figures == ()
    assert "base64,Y3VydmU=" in (room.folder / "a" / "feedback.html").read_text()
    assert next(room.book.history("a")).exercises[0].figures == (figure,)


def test_a_typed_time_is_not_taken_for_a_tables_whatever_its_reason(room):
    table, times = Roster((Person(login="a", submitted="2020-03-01T10:00:00"),)), {"a": room.hand_in("a")}
    record_times(Term(room.book), table, times)
    (entered,) = room.book.decisions()
    settle(Term(room.book), room["a"], TIME, "2020-03-02 10:00", entered.reason, "marker-1")
    record_times(Term(room.book), table, times)
    assert room["a"].lateness.submitted.day == 2


@pytest.mark.parametrize("marker", ["", "the staff workflow"])  # as stored gradebooks have them
def test_no_marker_can_pass_for_a_table_or_the_workflow(room, marker):
    room.hand_in("a")
    with pytest.raises(UserError, match="cannot be called"):
        settle(Term(room.book), room["a"], TIME, "2020-03-02 10:00", "", marker)
