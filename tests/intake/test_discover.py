import io
import os
import zipfile

import pytest

from grader.errors import UserError
from grader.intake import files as module
from grader.intake.discover import discover
from grader.intake.downloads import Origin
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
    make(tmp_path, {"class.zip": zipped({"desktop.ini": b""} | {prefix + n: data for n, data in CLASS.items()})})
    assert found(tmp_path / "class.zip") == EXPECTED
    assert os.listdir(tmp_path) == ["class.zip"]


def test_a_zip_from_macos_keeps_its_accents(tmp_path):
    data = zipped({"XXX.ipynb": b"1", "YY.ipynb": b"2"})
    make(tmp_path, {"class.zip": data.replace(b"XXX", "e\u0301".encode()).replace(b"YY", "üb".encode("cp437"))})
    assert found(tmp_path / "class.zip") == {"é": [b"1"], "üb": [b"2"]}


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


CANVAS = {
    "sample_101_9001_work-1.ipynb": b"1",
    "sample_LATE_102_9002_hw_3_4_final.zip": zipped({"in.zip": zipped({"deep/work.ipynb": b"2"})}),
    "sample_é_103_text.html": b"",
    "LATE_anon_aB3x9_9004_work.ipynb": b"4",
}
MOODLE = {
    "Sample One_7_assignsubmission_file/sub/work.ipynb": b"1",
    "Sample One_8_assignsubmission_file_/work.zip": zipped({"work.ipynb": b"2"}),
    "Sample Two_9_assignsubmission_file_my_work.ipynb": b"3",
    "Sample Two_9_assignsubmission_onlinetext_onlinetext.html": b"",
}


@pytest.mark.parametrize("way", ["zip", "unpacked", "zipped again", "in a folder"])
@pytest.mark.parametrize(
    "files, expected",
    [
        (CANVAS, {"101": [b"1"], "102": [b"2"], "103": [], "anon_aB3x9": [b"4"]}),
        (MOODLE, {"7": [b"1"], "8": [b"2"], "9": [b"3"]}),
    ],
)
def test_an_lms_download_is_keyed_by_id(tmp_path, files, expected, way):
    wrapped = {f"download/{name}": data for name, data in files.items()} if way == "zipped again" else files
    make(tmp_path, files if way == "unpacked" else {"all.zip": zipped(wrapped)})
    assert found(tmp_path / "all.zip" if "zip" in way else tmp_path) == expected


def test_what_canvas_says_of_a_file_is_kept(tmp_path):
    origins = {s.student: s.origin for s in discover([make(tmp_path, CANVAS)], [], tmp_path / "out")[0]}
    assert (origins["101"], origins["102"]) == (
        Origin("canvas", "sample", 9001),
        Origin("canvas", "sample", 9002, True),
    )


def test_a_moodle_download_of_one_student_with_two_files(tmp_path):
    make(tmp_path, {"all.zip": zipped({f"Sample_7_assignsubmission_file/{n}.ipynb": b"1" for n in "ab"})})
    assert list(found(tmp_path / "all.zip")) == ["7"]


def test_of_two_canvas_downloads_the_later_upload_is_taken(tmp_path):
    early, late = {"a_1_50_w.ipynb": b"old", "b_2_51_w.ipynb": b"b"}, {"a_1_60_w.ipynb": b"new", "c_3_61_w.ipynb": b"c"}
    make(tmp_path, {"1.zip": zipped(late), "2.zip": zipped(early)})
    assert found(tmp_path / "1.zip", tmp_path / "2.zip") == found(tmp_path) == {"1": [b"new"], "2": [b"b"], "3": [b"c"]}


def test_names_that_only_look_like_an_lms(tmp_path):
    make(tmp_path / "dates", {"a_2027_11_hw.ipynb": b"1", "b_2027_11_hw.ipynb": b"2"})
    assert list(found(tmp_path / "dates")) == ["a_2027_11_hw", "b_2027_11_hw"]
    make(tmp_path / "numbers", {"hw_4_1234_a.ipynb": b"1", "hw_4_5678_b.ipynb": b"2"})
    assert len(found(tmp_path / "numbers")) == 2
    make(tmp_path / "inside", {"1/w.ipynb": b"1", "2/a_1_99_w.ipynb": b"2", "2/c_3_98_w.ipynb": b"3"})
    assert found(tmp_path / "inside") == {"1": [b"1"], "2": [b"2", b"3"]}


@pytest.mark.parametrize(
    "folder, prefix, extra",
    [
        ("rl-27-hw-4_submissions_2027_01_16_T_09_00_00", "rl-27-hw-4-", {"scores.csv": b"username\n"}),
        ("elsewhere", "rl-27-hw-4-", {"scores.csv": b"username,datetime\nSample-01,2020\n01,2020\n"}),
        ("hw-4-submissions", "hw-4-", {}),
        ("renamed", "rl-04-control-", {}),
    ],
)
def test_cloned_repos_are_keyed_by_login(tmp_path, folder, prefix, extra):
    clones = {f"{prefix}{login}/{name}": b"1" for login in ("sample-01", "01") for name in ("w.ipynb", ".git/x.ipynb")}
    make(tmp_path / folder, clones | extra)
    assert found(tmp_path / folder) == {"01": [b"1"], "sample-01": [b"1"]}
    assert discover([tmp_path / folder], [], tmp_path / "out")[1] == []
    if "submissions" in folder:
        assert list(found(tmp_path)) == ["01", "sample-01"]


def test_logins_that_start_alike_are_left_whole(tmp_path):
    make(tmp_path, {"hw-submissions/sample-01/w.ipynb": b"1", "hw-submissions/sample-02/w.ipynb": b"2"})
    assert list(found(tmp_path / "hw-submissions")) == ["sample-01", "sample-02"]


def test_zips_past_the_limits_are_one_students_problem(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_ZIP_INDEX", 1000)
    deep = zipped({"w.ipynb": b"1"})
    for _ in range(module.MAX_ZIPS + 2):
        deep = zipped({"in.zip": deep})
    make(tmp_path, {"a.ipynb": b"1", "deep.zip": deep, "wide.zip": zipped({f"{n}.txt": b"" for n in range(50)})})
    fine, deep, wide = (s.notebooks[0].problem for s in discover([tmp_path], [], tmp_path / "out")[0])
    assert not fine and "other zips" in deep and "list of entries" in wide
