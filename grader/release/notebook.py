"""A master as a Jupyter notebook, for students or with its answers."""

from typing import Any

from nbconvert import NotebookExporter
from nbconvert.preprocessors import TagRemovePreprocessor
from nbformat import v4

from grader.course.master import Master

FORMAT = 1
# intake/reader.py knows these cells' statements by their names, and does not take them for the student's own.
SET_UP = """\
# Run this cell first; you need not read it. It gets the checks ready.
# In Colab it asks you for the assignment's zip file.
def find_the_kit():
    import glob, importlib.util, os, shutil, sys

    def unpack():
        for archive in glob.glob("*.zip"):
            shutil.unpack_archive(archive, "kit")
        for found in glob.glob("kit/**/{name}.cases", recursive=True):
            shutil.copytree(os.path.abspath(found + "/../.."), "grader", dirs_exist_ok=True)
            importlib.invalidate_caches()
            return True

    if "google.colab" in sys.modules and not (os.path.exists("grader/kit/{name}.cases") or unpack()):
        print("Choose the zip file of the assignment {name}.")
        importlib.import_module("google.colab").files.upload()
        unpack()
    if not importlib.util.find_spec("grader"):
        raise ImportError("The assignment's folder `grader` must be beside this notebook.")


find_the_kit()
import grader.kit

grader.kit.start("{name}")"""
CHECK = 'import grader.kit\n\ngrader.kit.check("{}")'  # with its own import, it also works after a restart


def notebook(master: Master, solved: bool = False) -> Any:
    """Every cell, staff's too. Ids follow position, so that the same master always gives the same file."""
    makers: dict[str, Any] = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell}
    cells = [
        makers[cell.kind](
            cell.source if solved else cell.released,
            id=f"cell-{number}",
            metadata={"tags": list(cell.tags)} if cell.tags else {},
        )
        for number, cell in enumerate(master.cells, 1)
    ]
    metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python"},
        "rlgrade": {"assignment": master.path.parent.name, "format": FORMAT},
    }
    return v4.new_notebook(cells=cells, metadata=metadata)


def with_checks(node: Any, master: Master) -> Any:
    """With a set-up cell before the first code, and a check straight after each exercise."""
    graded = {task.line + 1: task.name for task in master.exercises if task.points}
    before = {next(n for n, cell in enumerate(master.cells) if cell.kind == "code"): ("set-up", SET_UP)}
    for number, cell in enumerate(master.cells):
        if cell.kind == "code" and (name := graded.get(cell.line)):
            before[number + 1] = f"check-{number + 1}", CHECK.format(name)
    for number, (label, source) in sorted(before.items(), reverse=True):
        node.cells.insert(number, v4.new_code_cell(source.format(name=master.path.parent.name), id=label))
    return node


def exported(node: Any) -> str:
    """The text of the .ipynb file, without the cells that are tagged for staff or as withdrawn."""
    exporter = NotebookExporter(preprocessors=[TagRemovePreprocessor(remove_cell_tags={"staff", "withdrawn"})])
    text: str = exporter.from_notebook_node(node)[0]
    return text
