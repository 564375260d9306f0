import csv
import io
from pathlib import Path

from bs4 import BeautifulSoup
from hypothesis import example, given
from hypothesis import strategies as st

from grader.feedback import files, summary
from grader.feedback.page import render
from grader.gradebook.batch import Run
from grader.gradebook.entries import Attempt, Change
from grader.gradebook.policy import Policy
from grader.gradebook.standing import weigh
from grader.results import Excerpt, ExerciseResult, Result

HOSTILE = "</pre><script>alert(1)</script><img src=//x> `<b>` [bold]\x1b[2J\n::error::x ##[error]y {{ 7 * 7 }}"


def test_the_page_keeps_text_as_text():
    exercise = ExerciseResult("e", "failed", HOSTILE, 0, 5, code=(Excerpt(1, 1, HOSTILE),), written=HOSTILE)
    page = BeautifulSoup(render(Result(HOSTILE, "a", "graded", HOSTILE, 5, (exercise,))), "html.parser")
    assert not page.select("script, img, b, link, [src]")
    assert page.body.get_text().count("<script>alert(1)</script>") == 5


def test_the_page_shows_no_reference_code(grade, right, control):
    page = BeautifulSoup(render(grade(right.plus("def sarsa(*args): return 1 / 0"))), "html.parser")
    text = page.select_one("#sarsa").get_text()
    assert "return 1 / 0" in text and "ZeroDivisionError" in text
    assert "future" not in text and "future" in control.exercises["sarsa"].source


def test_the_summary_cannot_steer_a_terminal_or_a_ci_log(capsys):
    attempt = Attempt(1, "", "", Result(HOSTILE, "a", "unreadable", HOSTILE, 5, name=HOSTILE))
    change = Change(HOSTILE, "", "1", "2", (HOSTILE,))
    run = Run([weigh(attempt, None, {}, Policy())], ignored=[HOSTILE], changes=[change])
    summary.show(run, Path("out"), 1)
    text = capsys.readouterr().out
    assert text.count("[bold]") == 5
    assert not any(marker in text for marker in ("\x1b", "::", "##["))


def test_names_are_not_formulas():
    names = ["=1+1", "+x", "-x", "@x", "\t=x", "a;=x", 'smith, "jo"']
    table = files.table([Result(name, "a", "missing", "", 5) for name in names], ["e"])
    cells = [row[0] for row in csv.reader(io.StringIO(table))][1:]
    assert cells == ["'=1+1", "'+x", "'-x", "'@x", "'\t'=x", "a;'=x", 'smith, "jo"']


@given(st.text(min_size=1), st.text(min_size=1))
@example("..", "grades.csv")
@example("a/b", "a%2Fb")
@example("é" * 300, "é" * 301)
def test_each_student_has_a_folder_of_their_own(one, other):
    folder = files.folder_of(Path("out"), one)
    assert folder.parent == Path("out") and len(folder.name.encode()) < 255
    assert not folder.name.startswith((".", "grades.csv", "gradebook.sqlite"))
    assert (folder == files.folder_of(Path("out"), other)) == (one == other)
