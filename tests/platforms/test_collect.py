import shutil
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from platforms.mock_github import DEADLINE, EARLY, LATE

from grader.course.assignment import built_in
from grader.errors import UserError
from grader.platforms import classroom, collect
from grader.platforms.github import GitHub

SETTINGS = f'[assignments.control]\nprefix = "RL-control"\ndeadline = {DEADLINE}\n'
ONE = "rl-control-sample-01"


@pytest.fixture
def take(hub, tmp_path):
    """Collects, and returns the files, the rows of commits.csv and the failures."""

    def take(settings=SETTINGS):
        (tmp_path / "classroom.toml").write_text(settings)
        room = classroom.read(tmp_path)
        failures = [line for line, failed in collect.collect(room, GitHub("RLGRADE_READ_TOKEN")) if failed]
        top = room.homeworks[0].submissions
        files = {str(path.relative_to(top)): path.read_bytes() for path in top.rglob("*.ipynb")}
        return files, {row.student: row for row in collect.collected(room.homeworks[0]).values()}, failures

    return take


def test_the_last_push_in_time_counts_whatever_later_commits_claim(hub, take):
    hub.push(ONE, {"a.ipynb": b"first"})
    last = hub.push(ONE, {"a.ipynb": b"last"}, at="2020-03-01T17:00:59Z")
    hub.push(ONE, {"a.ipynb": b"other branch"}, at="2020-03-01T17:00:59Z", branch="draft")
    hub.logs[ONE].insert(0, {"ref": "refs/heads/main", "after": "0" * 40, "timestamp": "2020-03-01T17:00:59Z"})
    for _ in range(3):
        hub.push(ONE, {"a.ipynb": b"late, and dated 2001"}, at=LATE)
    files, rows, failures = take()
    assert files == {"sample-01/a.ipynb": b"last"} and not failures
    assert (rows["sample-01"].commit, rows["sample-01"].pushed_at) == (last, "2020-03-01T17:00:59+00:00")


def test_a_student_is_collected_once_their_own_deadline_has_passed(hub, take):
    hub.push(ONE, {"a.ipynb": b"one"})
    hub.push("rl-control-sample-02", {"a.ipynb": b"two"})
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    files, _, failures = take(f"{SETTINGS}extensions = {{ sample-02 = {tomorrow}, smaple-01 = {tomorrow} }}")
    assert files == {"sample-01/a.ipynb": b"one"}
    assert len(failures) == 1 and "smaple-01 has an extension" in failures[0]


def test_a_late_push_that_leaves_the_notebook_alone_is_not_late_work(hub, take):
    for name, late in ((ONE, b"early"), ("rl-control-sample-02", b"late")):
        hub.push(name, {"a.ipynb": b"early"})
        hub.push(name, {"a.ipynb": late, "README.md": b""}, at=LATE)
        hub.push(name, {"a.ipynb": late}, at="2020-03-02T09:00:00Z")
        hub.push(name, {"a.ipynb": b"after the window"}, at="2020-03-04T09:00:00Z")
    files, rows, _ = take(f"{SETTINGS}late_until = 2020-03-03T00:00:00Z")
    assert list(files.values()).count(b"late") == list(files.values()).count(b"early") == 1
    assert [row.pushed_at[11:19] for row in rows.values()] == ["10:00:00", "17:01:00"]


def test_only_plain_notebooks_are_taken_under_plain_names(hub, take, tmp_path):
    files = {
        "04_control.ipynb": b"mine",
        "link.ipynb": (b"120000", b"../../../classroom.toml"),
        "module.ipynb": (b"160000", b"1" * 40),
        ".gitattributes": b"* filter=lfs",
        ".ipynb_checkpoints/04_control-checkpoint.ipynb": b"old",
        "venv/lib/site-packages/demo.ipynb": b"a library's",
        "weights.pt": b"large",
        "a/b:\n::error::.IPYNB": b"odd",
        "a_b____error__.ipynb": b"alike",
        "NUL.ipynb.txt": b"reserved",
    }
    hub.push(ONE, files)
    taken, _, _ = take()
    assert sorted(taken.values()) == [b"alike", b"mine", b"odd", b"reserved"]
    assert sum("/blobs/" in path for path in hub.requests) == 4
    assert {path.name for path in (tmp_path / "submissions/04_control/sample-01").iterdir()} == {
        "04_control.ipynb",
        "a_b____error__.ipynb",
        "a_b____error___.ipynb",
        "_NUL.ipynb",
    }


@given(st.text("aN1._-/\\: é\n\0", max_size=300) | st.sampled_from(["..", "x" * 300]))
def test_any_name_becomes_one_visible_file_name(name):
    plain = collect._plain(name)
    assert 0 < len(plain) <= 101 and plain.isascii() and plain.replace("-", "a").replace("_", "a").isalnum()


def test_too_much_is_not_downloaded_and_the_record_says_so(hub, take, monkeypatch):
    monkeypatch.setattr(collect, "MAX_BYTES", 100)
    hub.most_entries = 25
    hub.push(ONE, {"04_control.ipynb": b"x" * 101})
    hub.push("rl-control-sample-02", {"04_control.ipynb": b"mine", "copy.ipynb": b"x" * 101})
    hub.push("rl-control-sample-03", {"control.ipynb": b"mine"} | {f"a/{n}.ipynb": b"" for n in range(30)})
    files, rows, _ = take()
    assert files == {"sample-02/04_control.ipynb": b"mine", "sample-03/control.ipynb": b"mine"}
    assert "none was taken" in rows["sample-01"].note and sum("/blobs/" in path for path in hub.requests) == 2


def test_templates_and_other_assignments_are_not_students(hub, take):
    hub.create("rl-control-template", is_template=True)
    for name in (ONE, "rl-control-again-sample-01", "rl-controller"):
        hub.push(name, {"a.ipynb": name.encode()})
    files, rows, _ = take(f'{SETTINGS}[assignments.td]\nprefix = "rl-control-again-"\ndeadline = {DEADLINE}')
    assert files == {"sample-01/a.ipynb": ONE.encode()} and list(rows) == ["sample-01"]


def test_a_repo_that_takes_anothers_name_does_not_take_their_place(hub, take):
    hub.push(ONE, {"a.ipynb": b"theirs"})
    take()
    hub.repos[ONE]["id"] = 99
    hub.push(ONE, {"a.ipynb": b"another's"}, at=EARLY)
    files, _, failures = take()
    assert files == {"sample-01/a.ipynb": b"theirs"} and "second repo" in failures[0]


def test_what_would_leak_or_cannot_work_is_refused(hub, take, monkeypatch):
    assert "sees no repo" in take()[2][0]
    hub.create("staff", visibility="internal")
    with pytest.raises(UserError, match="Make it private"):
        take()
    hub.settings["default_repository_permission"] = "read"
    with pytest.raises(UserError, match="base permission"):
        take()
    monkeypatch.setenv("RLGRADE_READ_TOKEN", "expired")
    with pytest.raises(UserError, match=r"401.*Bad credentials"):
        take()


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("-05:00", "", "offset from UTC"),
        ("T12:00:00-05:00", "", "offset from UTC"),
        ("deadline", "dedline", "dedline"),
        ("deadline", 'penalty = "10%"\ndeadline', "needs late_until"),
        ("deadline", 'penalty = "ten"\nlate_until = 2021-01-01T00:00:00Z\ndeadline', "10%/day"),
        ("deadline", "extensions.sample-01 = 2019-01-01T00:00:00Z\ndeadline", "after the deadline"),
        (".control]", ".contrl]", "04_control"),
        ('"RL-control"', "RL", "line 2"),
        ("[assignments.control]", SETTINGS.replace(".control", ".td") + "[assignments.control]", "same prefix"),
    ],
)
def test_mistakes_in_the_settings_are_named(tmp_path, old, new, message):
    (tmp_path / "classroom.toml").write_text(SETTINGS.replace(old, new))
    with pytest.raises(UserError, match=message):
        classroom.read(tmp_path)


def test_a_course_of_ones_own_goes_into_the_staff_repo(tmp_path):
    shutil.copytree(built_in() / "04_control", tmp_path / "mine/solutions/09_control")
    shutil.copy(built_in() / "course.toml", tmp_path / "mine/solutions")
    classroom.set_up(staff := tmp_path / "staff", tmp_path / "mine", False)
    (staff / "classroom.toml").write_text(SETTINGS)
    assert classroom.read(staff).homeworks[0].folder == staff / "course/09_control"


def test_setting_up_again_keeps_what_is_the_staffs_own(tmp_path):
    classroom.set_up(tmp_path, None, False)
    assert classroom.read(tmp_path).homeworks == []
    own = ("classroom.toml", "solutions/course.toml", "solutions/04_control/checks.py", "grader/old.py")
    for name in own:
        (tmp_path / name).write_text("# ours")
    with pytest.raises(UserError, match=r"checks\.py exists and differs"):
        classroom.set_up(tmp_path, None, False)
    classroom.set_up(tmp_path, None, True)
    assert [name for name in own if (tmp_path / name).exists() and "# ours" in (tmp_path / name).read_text()] == [
        *own[:2]
    ]


def test_helpers_are_taken_in_their_folders_and_the_kit_is_not_fetched(hub, take, tmp_path):
    own = {"hw/a.ipynb": b"mine", "hw/helpers.py": b"x = 1", "hw/utils/__init__.py": b""}
    rest = dict.fromkeys(["grader/a.py", "test_control.py", "autograder.py", "env/pyvenv.cfg", "env/bin/a.py"], b"no")
    hub.push(ONE, own | rest | {"link.py": (b"120000", b"hw/helpers.py"), "big.py": bytes(600_000)})
    hub.push("rl-control-sample-02", {"only.py": b"x = 1"})
    take()
    top = tmp_path / "submissions/04_control/sample-01"
    assert {path.relative_to(top).as_posix(): path.read_bytes() for path in top.rglob("*.*")} == own
    assert sum("/blobs/" in path for path in hub.requests) == 2


def test_a_late_change_to_a_helper_is_late_work(hub, take):
    hub.push(ONE, {"a.ipynb": b"early", "helpers.py": b"early"})
    hub.push(ONE, {"a.ipynb": b"early", "helpers.py": b"late"}, at=LATE)
    assert take(f"{SETTINGS}late_until = 2020-03-03T00:00:00Z")[1]["sample-01"].pushed_at[11:19] == "17:01:00"
