import io
import stat
import zipfile

import pytest
from intake.test_discover import make, zipped

from grader.intake import copies, helpers
from grader.intake.discover import discover, of_one_student
from grader.intake.helpers import in_folder, sources

OWN = {"helpers.py": b"x = 1", "utils/__init__.py": b"", "utils/plots.py": b"\xff not Python"}
NOT_HELPERS = [
    *(f"{number}.txt" for number in range(6)),
    *("grader/kit/cases.py", "test_04_control.py", "conftest.py", "autograder.py", "autograder-1.py"),
    *("env/pyvenv.cfg", "env/bin/activate_this.py", "conda/conda-meta/history", "conda/lib/python3.12/os.py"),
    *(".venv/a.py", "__pycache__/a.py", "__MACOSX/._helpers.py", "a/site-packages/b.py"),
]
WORK = {"w.ipynb": b"{}", **OWN, **dict.fromkeys(NOT_HELPERS, b"no")}


def under(prefix, files):
    return {prefix + name: data for name, data in files.items()}


def only(folder):
    (submission,), _ = discover([folder], {"control"}, folder / "out")
    return submission


@pytest.mark.parametrize(
    "files, prefix",
    [
        (under("a/", WORK), ""),
        (under("grader/", WORK), ""),  # a student's name
        ({"a.zip": zipped(WORK)}, ""),
        ({"a.zip": zipped({"in.zip": zipped(under("hw/", WORK))})}, "in/hw/"),
        ({"sample_101_9001_hw.zip": zipped(WORK)}, "hw/"),
        (under("Sample One_7_assignsubmission_file/", WORK), ""),
        (under("hw-submissions/hw-sample/", WORK), ""),
    ],
)
def test_helpers_come_by_every_way_in(tmp_path, files, prefix):
    submission = only(make(tmp_path / "class", files))
    assert sources(submission.helpers) == under(prefix, OWN)
    assert [file.name for file in submission.notebooks] == [f"{prefix}w.ipynb"]


def test_a_zipped_class_gradescope_the_students_check_and_the_copy_agree(tmp_path):
    make(tmp_path, {"class.zip": zipped(under("class/a/", WORK))})
    folder = make(tmp_path / "a", WORK)
    (folder / "utils/link.py").symlink_to(folder / "helpers.py")
    submission = of_one_student("a", folder)
    again = copies.restored("a", "hash", copies.copy_of(submission)[0])
    for found in (only(tmp_path / "class.zip").helpers, submission.helpers, in_folder(folder), again.helpers):
        assert sources(found) == OWN


@pytest.mark.parametrize(
    "names, expected",
    [
        (["7_helpers-2.py", "6_helpers-10.py"], {"helpers.py": 0, "helpers-10.py": 1}),
        (["7_helpers (1).py"], {"helpers.py": 0}),
        (["7_helpers (1)-1.py"], {"helpers.py": 0}),
        (["6_helpers.py", "7_helpers-1.py"], {"helpers.py": 0, "helpers-1.py": 1}),
    ],
)
def test_a_copy_takes_the_importable_name_if_it_is_free(tmp_path, names, expected):
    make(tmp_path, {"s_101_5_w.ipynb": b"{}"} | {f"s_101_{name}": bytes([n]) for n, name in enumerate(names)})
    assert {name: data[0] for name, data in sources(only(tmp_path).helpers).items()} == expected


def test_past_the_limits_the_nearest_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(helpers, "MAX_HELPERS", 2)
    files = {"w.ipynb": b"{}", "a/deep.py": b"", "big.py": bytes(helpers.MAX_BYTES + 1), "y.py": b"", "z.py": b""}
    submission = only(make(tmp_path, {"a.zip": zipped(files)}))
    assert list(sources(submission.helpers)) == ["y.py", "z.py"] and submission.notebooks[0].read() == b"{}"


def test_a_link_in_a_zip_and_a_file_that_cannot_be_read_are_left_out(tmp_path):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("w.ipynb", b"{}")
        archive.writestr("packed.py", b"x = 1", zipfile.ZIP_LZMA)
        (link := zipfile.ZipInfo("link.py")).external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(link, b"../b/helpers.py")
    submission = only(make(tmp_path, {"a.zip": data.getvalue()}))
    assert sources(submission.helpers) == {} and len(submission.notebooks) == 1


def test_scripts_alone_are_no_submission(tmp_path):
    (submission,), loose = discover([make(tmp_path, {"a/work.py": b"", "helpers.py": b""})], [], tmp_path / "out")
    assert (submission.notebooks, submission.helpers, submission.others, loose) == (
        (),
        (),
        ("work.py",),
        ["helpers.py"],
    )


def test_the_fingerprint_follows_the_helpers_and_is_as_released_without_them(tmp_path):
    steps = [{"a/w.ipynb": b"{}"}, {"a/test_a.py": b""}, {"a/helpers.py": b"1"}, {"a/helpers.py": b"2"}]
    bare, with_kit, first, second = (only(make(tmp_path, files)).fingerprint() for files in steps)
    assert bare == with_kit == "fe4d839c72eadab7603973469c3f606797f7f336e0d4a29c2770cf735000d73d"
    assert len({bare, first, second}) == 3
