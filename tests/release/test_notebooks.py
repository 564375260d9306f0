import sys
from pathlib import Path

import jupytext
import nbformat
import pytest
from nbclient import NotebookClient

from grader.course.assignment import built_in, folders
from grader.course.master import parse, split_cells
from grader.release.kit import student_notebook
from grader.release.notebook import notebook

each_master = pytest.mark.parametrize("folder", folders(built_in()), ids=lambda folder: folder.name)


@pytest.mark.parametrize(
    "folder",
    [pytest.param(f, id=f.name, marks=[pytest.mark.long] * (f.name != "04_control")) for f in folders(built_in())],
)
def test_the_master_runs_in_a_real_kernel(folder, monkeypatch):
    """Its cells for staff assert that the plots show what the text says, and the published values."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    solved = notebook(parse(folder / "master.py"), solved=True)
    NotebookClient(solved, timeout=1800).execute()
    outputs = [output for cell in solved.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output for output in outputs if output.get("name") == "stderr" and "Warning" in output.text]


@each_master
def test_the_references_pass_the_self_checks(folder, capsys):
    cells, names = [cell for cell in parse(folder / "master.py").cells if cell.kind == "code"], {"__name__": "master"}
    for cell in cells:
        if cell.tags in ((), ("self-check",)):
            exec(cell.source, names)
    assert capsys.readouterr().out.count("self-check") >= 2


@each_master
def test_jupytext_sees_the_same_cells(folder):
    text = (folder / "master.py").read_text(encoding="utf-8")
    theirs = [(cell.cell_type, cell.metadata.get("points")) for cell in jupytext.reads(text, "py:percent").cells]
    ours = [
        ("markdown" if "[markdown]" in header else "code", "points=" in header) for header, _, _ in split_cells(text)
    ]
    assert [(kind, points is not None) for kind, points in theirs] == ours


@each_master
def test_the_release_is_valid_and_worth_100(folder):
    master = parse(folder / "master.py")
    nbformat.validate(nbformat.reads(student_notebook(master)[1], 4))
    assert sum(task.points for task in master.tasks) == 100
    assert sum(task.points for task in master.tasks if task.anchors) <= 15
