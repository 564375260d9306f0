"""An exercise whose code could not be judged, in every view and command."""

import contextlib
from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup

from grader.export.bundle import export
from grader.feedback import attention, summary
from grader.gradebook import receiving, trainers
from grader.gradebook.batch import Run
from grader.gradebook.entries import TOTAL
from grader.gradebook.term import Term
from grader.intake.downloads import Origin
from grader.platforms import gradescope, plan, publish
from grader.platforms.collect import Collected
from grader.results import Excerpt, ExerciseResult
from grader.review.desk import Desk
from grader.review.helper import Helper
from grader.review.server import application

UNJUDGED = ExerciseResult(
    "value", "pending", "It needs `jax`.", None, 90, code=(Excerpt(1, 1, "import jax"),), attention="it needs jax"
)


@pytest.fixture
def unjudged(room):
    """A class in which student 1's code could not be judged, and student 2's could."""
    room.hand_in("2", written="", origin=Origin("canvas", "two", 92))
    key = room.hand_in("1", 0, "", cells=[{"source": "import jax"}], origin=Origin("canvas", "one", 91))
    result = room["1"].attempt.result
    room.book.add(result.having([UNJUDGED, result.exercises[1]]), key, "checks")
    return room


def held(room):
    return [standing.student for standing, _ in export(room.book, room.folder / "export").held]


@pytest.mark.parametrize("subject, reason", [("value", ""), (TOTAL, "A reason.")])
def test_it_needs_attention_and_is_held_back_until_it_has_a_mark(unjudged, subject, reason):
    assert list(attention.reasons(unjudged["1"])) == [("unjudged", "value: it needs jax.")] and held(unjudged) == ["1"]
    unjudged.mark("1", subject, 80, reason=reason)
    assert unjudged["1"].result.score == 80 and not held(unjudged) and not list(attention.reasons(unjudged["1"]))


def test_the_summary_says_what_to_do_and_still_shows_the_class(unjudged, capsys):
    term = Term(unjudged.book)
    summary.show(Run(term.standings(), sheet=term.sheet), unjudged.folder, 1)
    text = capsys.readouterr().out
    assert "it needs jax" in text and "rlgrade regrade" in text and "90.0 / 90" in text and "GPU" not in text


def test_the_review_pages_ask_for_a_mark_but_not_as_a_written_answer(unjudged, monkeypatch):
    monkeypatch.setattr(Helper, "start", lambda *args: None)
    with contextlib.closing(Desk(unjudged.folder, "marker-1")) as desk:
        client = application(desk, "token").test_client()
        home = client.get("/token/").text
        card = BeautifulSoup(client.get("/token/student?id=1").text, "html.parser").select_one("#value")
    assert "Code that could not be judged" in home and "mark?question=value" not in home
    assert card.select_one(".edit summary").text == "Mark" and "import jax" in card.text


def test_only_a_regrade_tries_it_again(unjudged, monkeypatch):
    term = Term(unjudged.book)
    assert [[submission.student for submission in turn] for turn in receiving.outdated(term)] == [["1"]]
    assert not receiving.outdated(term, {"1": unjudged["1"].attempt.submission}) and not trainers.waiting(term, {})
    monkeypatch.setattr(plan, "record", SimpleNamespace(standings=lambda work: term.standings()))
    assert plan._unfinished(None, has_gpu=True) == []


def test_both_platforms_give_the_cause_and_no_score(unjudged):
    result = unjudged["1"].result
    report = gradescope.report(result, "visible")
    test = report["tests"][1]
    assert "score" not in test and "GPU" not in test["name"] and report["extra_data"]["unjudged"] == ["value"]
    for text in (test["output"], publish.markdown(result, Collected("1", "repo", 1, "", ""))):
        assert "jax" in text
