import contextlib
import sqlite3
import zlib

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from platforms.mock_github import DEADLINE, LATE, READ, git

from grader.cli import platforms as commands
from grader.gradebook import receiving
from grader.gradebook.store import FILE, opened
from grader.intake.discover import discover
from grader.platforms import classroom, collect, lateness, publish, record
from grader.platforms.github import Failed, GitHub
from grader.platforms.merge import merge
from grader.results import ExerciseResult, Result

SETTINGS = f'[assignments.control]\nprefix = "rl-"\ndeadline = {DEADLINE}\n'


@pytest.fixture
def clone(hub, tmp_path):
    hub.push("staff", {"classroom.toml": SETTINGS.encode()})

    def clone(name):
        git(tmp_path, "clone", hub.folder / "staff", name)
        return classroom.read(tmp_path / name).homeworks[0]

    return clone


def add(work, student, score, message="", status="graded"):
    work.results.mkdir(parents=True, exist_ok=True)
    exercise = ExerciseResult("sarsa", "partial", message, score, 25)
    with opened(work.results, work.name) as book:
        book.add(Result(student, work.name, status, "", 100, (exercise,)), "files", "checks")


def synced(work):
    record.sync(work.root, "Record")
    return {one.student: one.result.score for one in record.standings(work)}


def test_two_who_write_at_once_lose_nothing(clone, monkeypatch):
    monkeypatch.setattr(record, "PART", 5000)
    one, two = clone("one"), clone("two")
    add(one, "sample-01", 1)
    add(two, "sample-02", 2)
    commit = record._commit

    def overtaken(*arguments):
        monkeypatch.setattr(record, "_commit", commit)
        synced(one)
        return commit(*arguments)

    monkeypatch.setattr(record, "_commit", overtaken)
    assert synced(two) == synced(one) == synced(clone("new")) == {"sample-01": 1, "sample-02": 2}
    assert len(list(one.record.glob(f"{FILE}.*"))) > 1 and not git(two.root, "status", "--porcelain")
    assert "sample-02" in (one.record / "grades.csv").read_text()

    head = git(one.root, "rev-parse", "HEAD")
    (one.results / FILE).write_bytes(b"")
    assert len(synced(one)) == 2 and git(one.root, "rev-parse", "HEAD") == head


def test_a_push_that_is_refused_keeps_the_work_for_next_time(clone, hub, monkeypatch):
    monkeypatch.setattr(record, "TRIES", 1)
    work = clone("one")
    add(work, "sample-01", 1)
    git(work.root, "config", "remote.origin.pushurl", hub.folder / "gone")
    with pytest.raises(Failed, match="git push failed"):
        synced(work)
    git(work.root, "config", "--unset", "remote.origin.pushurl")
    assert synced(work) == synced(clone("new")) == {"sample-01": 1}


@settings(max_examples=25)
@given(
    st.lists(st.integers(0, 1), max_size=4), st.lists(st.integers(0, 1), max_size=3), st.integers(0, 3), st.booleans()
)
def test_a_merge_keeps_both_sides_changes_once(tmp_path_factory, old, added, others, delete):
    folder = tmp_path_factory.mktemp("merge")
    ours = [f"old {n}" for n in old] + [f"our {n}" for n in added]
    theirs = ours[: len(old)] + [f"their {n}" for n in range(others)]
    for name, rows in (("base", ours[: len(old)]), ("theirs", theirs), ("ours", ours)):
        with contextlib.closing(sqlite3.connect(folder / name)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("CREATE TABLE marks (id INTEGER PRIMARY KEY, text)")
            db.executemany("INSERT INTO marks VALUES (NULL, ?)", zip(rows))
            db.execute("CREATE TABLE settings (name TEXT PRIMARY KEY, value)")
            db.executemany("INSERT INTO settings VALUES (?, ?)", [(who, who == name) for who in ("ours", "theirs")])
    gone = int(delete and bool(old))
    with contextlib.closing(sqlite3.connect(folder / "ours", isolation_level=None)) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("DELETE FROM marks WHERE id = ?", [gone])
        for _ in range(2):  # as when a sync is cut off and run again
            assert merge(db, folder / "base", folder / "theirs")
            assert [text for (text,) in db.execute("SELECT text FROM marks")] == theirs + ours[len(old) :]
            assert dict(db.execute("SELECT * FROM settings")) == {"ours": True, "theirs": True}


def test_no_table_of_the_gradebook_is_beyond_the_merge(tmp_path):
    with opened(tmp_path, "04_control") as book:
        for table, sql in book.db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall():
            keys = book.db.execute("SELECT name, type FROM pragma_table_info(?) WHERE pk", [table]).fetchall()
            assert len(keys) == 1 and (keys[0][0] == "id") == (keys[0][1] == "INTEGER") and "REFERENCES" not in sql


def test_feedback_goes_only_where_its_student_alone_can_read_it(clone, hub, monkeypatch):
    work = clone("one")
    for number in range(1, 5):
        hub.push(f"rl-sample-0{number}", {"a.ipynb": b"{}"})
        add(work, f"sample-0{number}", number, "![x](y)\r# big\n```", "error" if number == 4 else "graded")
    list(collect.collect(classroom.read(work.root), GitHub("RLGRADE_READ_TOKEN")))
    hub.repos["rl-sample-02"]["visibility"] = "public"
    hub.repos["rl-sample-03"]["id"] = 99  # another repo now has the name

    def failures(settings=SETTINGS):
        synced(work)
        (work.root / "classroom.toml").write_text(settings)
        return [line for line, failed in publish.publish(classroom.read(work.root)) if failed]

    assert not failures() and not hub.feedback("rl-sample-01"), "the submissions have not been graded"
    (work.results / record.STAMP).write_text(work.stamp())
    assert not failures(f"{SETTINGS}publish = false") and not hub.feedback("rl-sample-01")
    assert not failures(SETTINGS.replace("2020", "2999")) and not hub.feedback("rl-sample-01")
    with monkeypatch.context() as patch:
        patch.setenv("RLGRADE_WRITE_TOKEN", READ)
        assert "403" in failures()[0]
    public, gone = failures()
    assert "It is public" in public and "It is gone" in gone
    assert [bool(hub.feedback(f"rl-sample-0{number}")) for number in range(1, 5)] == [True, False, False, False]
    assert "\n\n    ![x](y)\n    # big\n    ```\n\n" in hub.feedback("rl-sample-01")
    assert [letter.to.student for letter in publish.unsent(work)] == ["sample-02", "sample-03"]


def test_a_push_that_a_new_deadline_shuts_out_stops_counting(clone, hub):
    root = clone("one").root
    hub.push("rl-sample-01", {"a.ipynb": b"10"})
    hub.push("rl-sample-01", {"a.ipynb": b"20"}, at="2020-03-05T00:00:00Z")

    def score(late_until):
        (root / "classroom.toml").write_text(f"{SETTINGS}late_until = {late_until}")
        list(collect.collect(room := classroom.read(root), GitHub("RLGRADE_READ_TOKEN")))
        lateness.enter(work := room.homeworks[0])
        (submission,), _ = discover([work.submissions], (), work.results)
        exercise = ExerciseResult("sarsa", "partial", "", int(submission.notebooks[0].read()), 25)
        with opened(work.results, work.name) as book:
            files = receiving.receive(book, [submission], 1)["sample-01"]
            book.add(Result("sample-01", work.name, "graded", "", 100, (exercise,)), files, "checks")
        return record.standings(work)[0].result.score

    assert [*map(score, ["2020-03-06T00:00:00Z", LATE, "2020-03-06T00:00:00Z"])] == [20, 10, 20]


def test_what_keeps_failing_is_not_paid_for_at_every_run(clone, hub, monkeypatch, capsys, tmp_path):
    hub.push("rl-sample-01", {"a.ipynb": b"{}"})
    work = clone("one")
    list(collect.collect(classroom.read(work.root), GitHub("RLGRADE_READ_TOKEN")))
    (work.root / "classroom.toml").write_text(f'gpu_runner = "t4"\n{SETTINGS}')
    git(work.root, "commit", "--all", "--message", "Name the runner")
    add(work, "sample-02", 0, status="error")
    waiting = ExerciseResult("train", "pending", "", None, 35, trained="parts")
    with opened(work.results) as book:
        book.add(Result("sample-01", work.name, "pending", "", 100, (waiting,)), "files", "checks")
    (work.results / record.STAMP).write_text(work.stamp())
    synced(work)

    def grades(name, event="schedule"):
        """Whether a run in a new clone starts the jobs that cost money."""
        monkeypatch.chdir(clone(name).root)
        monkeypatch.setenv("GITHUB_EVENT_NAME", event)
        monkeypatch.setenv("GITHUB_OUTPUT", str(output := tmp_path / f"{name}.txt"))
        commands.plan()
        return "grade<<.END\n04_control\n" in output.read_text()

    assert grades("second") and not grades("third") and "start a run by hand" in capsys.readouterr().out
    assert grades("mended", "workflow_dispatch")
    add(work, "sample-02", 5)
    synced(work)
    assert grades("further")


def test_a_push_that_is_collected_again_with_its_helpers_is_the_same_submission(clone, hub):
    work = clone("one")
    hub.push("rl-sample-01", {"a.ipynb": b"{}", "helpers.py": b"x = 1"})
    list(collect.collect(classroom.read(work.root), GitHub("RLGRADE_READ_TOKEN")))
    (helper := work.submissions / "sample-01/helpers.py").unlink()  # as an old release collected it
    lateness.enter(work)
    with opened(work.results, work.name) as book:
        (old,) = receiving.receive(book, discover([work.submissions], (), work.results)[0], 1).values()
        book.keep(old, zlib.compress(msgspec.msgpack.encode(([], []))), b"")
    helper.write_bytes(b"x = 1")
    lateness.enter(work)
    with opened(work.results, work.name) as book:
        assert ("sample-01", old) in book.aliases() and {d.submission for d in book.decisions()} == {old}
