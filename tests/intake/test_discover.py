import io
import os
import zipfile

import pytest

from grader.errors import UserError
from grader.intake import discover as module
from grader.intake.discover import discover
from grader.intake.notebook import Unreadable


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def make(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def found(*paths, out=None):
    submissions, _ = discover(paths, {"04_control", "control"}, out or paths[0] / "nowhere")
    return {s.student: [file.read() for file in s.notebooks] for s in submissions}


CLASS = {
    "a.b.ipynb": b"1",
    "b/any name.IPYNB": b"2",
    "b/.ipynb_checkpoints/any name-checkpoint.ipynb": b"old",
    "c/deep/er/work.ipynb.txt": b"3",
    "d.zip": zipped({"d/work.ipynb": b"4", "__MACOSX/d/._work.ipynb": b"junk"}),
    "e/report.pdf": b"",
    "e\u0301.ipynb": b"5",
    "README.md": b"",
}
EXPECTED = {"a.b": [b"1"], "b": [b"2"], "c": [b"3"], "d": [b"4"], "e": [], "é": [b"5"]}


def test_a_folder(tmp_path):
    assert found(make(tmp_path, CLASS)) == EXPECTED
    assert discover([tmp_path], [], tmp_path / "out")[1] == ["README.md"]


@pytest.mark.parametrize("prefix", ["", "downloads/", "../../", "downloads\\"])
def test_a_zip(tmp_path, prefix):
    make(tmp_path, {"class.zip": zipped({prefix + name: content for name, content in CLASS.items()})})
    assert found(tmp_path / "class.zip") == EXPECTED
    assert os.listdir(tmp_path) == ["class.zip"]


def test_a_notebook_named_for_the_assignment_belongs_to_its_folder(tmp_path):
    make(tmp_path, {"a/04_control.ipynb": b"1", "b/control.ipynb": b"2", "c.zip": zipped({"control.ipynb": b"3"})})
    paths = (tmp_path / "a", tmp_path / "b/control.ipynb", tmp_path / "c.zip")
    assert found(*paths) == {"a": [b"1"], "b": [b"2"], "c": [b"3"]}


def test_one_student_from_two_places_keeps_both_files(tmp_path):
    make(tmp_path, {"early/a.ipynb": b"1", "early/b.ipynb": b"3", "late/a.ipynb": b"2"})
    assert found(tmp_path / "early", tmp_path / "late", tmp_path / "late/a.ipynb") == {"a": [b"1", b"2"], "b": [b"3"]}


def test_students_folders_given_one_by_one(tmp_path):
    make(tmp_path, {"a/hw4.ipynb": b"1", "b/hw4.ipynb": b"2"})
    assert found(tmp_path / "a", tmp_path / "b") == {"a": [b"1"], "b": [b"2"]}
    assert [s.student for s in discover([tmp_path / "a"], [], tmp_path / "out", known={"a"})[0]] == ["a"]


def test_the_output_folder_is_no_student(tmp_path):
    make(tmp_path, {"a.ipynb": b"1", "results/a/result.json": b""})
    assert found(tmp_path, out=tmp_path / "results") == {"a": [b"1"]}


def test_what_cannot_be_read_stays_one_students_problem(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_FILE", 1000)
    bombs = {"big.zip": zipped({"x.ipynb": bytes(2000)}), "lzma.zip": zipped({"x.ipynb": b""}, zipfile.ZIP_LZMA)}
    make(tmp_path, {"a.ipynb": b"1", "broken.zip": b"PK", **bombs})
    (tmp_path / "link.ipynb").symlink_to(tmp_path / "a.ipynb")
    os.mkfifo(tmp_path / "pipe.ipynb")
    submissions = {s.student: s for s in discover([tmp_path], [], tmp_path / "out")[0]}
    for student, cause in {
        "big": "limit",
        "lzma": "deflate",
        "broken": "zip",
        "link": "link",
        "pipe": "special",
    }.items():
        with pytest.raises(Unreadable, match=cause):
            submissions[student].notebooks[0].read()


@pytest.mark.parametrize("name, message", [("a.py", "not a notebook"), ("a.zip", "zip cannot")])
def test_bad_arguments(tmp_path, name, message):
    make(tmp_path, {"a.py": b"", "a.zip": b""})
    with pytest.raises(UserError, match=message):
        found(tmp_path / name)
