"""The folder that students get: the notebook, and the environments that it imports."""

from pathlib import Path

from grader.course.assignment import PACKAGE
from grader.course.master import Master
from grader.errors import UserError
from grader.release.notebook import exported, notebook

REQUIREMENTS = "gymnasium>=1.0\njupyterlab\nmatplotlib\nnumpy\npandas\nscipy\ntqdm\n"


def student_notebook(master: Master) -> tuple[str, str]:
    """The file's name and its text."""
    return f"{master.path.parent.name}.ipynb", exported(notebook(master))


def published(master: Master) -> Path:
    """Where the course keeps its copy of the student notebook."""
    name = master.path.parent.name
    return master.path.parents[2] / "assignments" / name / f"{name}.ipynb"


def publish(master: Master) -> None:
    published(master).parent.mkdir(parents=True, exist_ok=True)
    published(master).write_bytes(student_notebook(master)[1].encode())


def release(master: Master, out: Path, overwrite: bool = False) -> None:
    name, text = student_notebook(master)
    files = {name: text, "requirements.txt": REQUIREMENTS, "grader/__init__.py": ""}
    files |= {f"grader/envs/{path.name}": path.read_text(encoding="utf-8") for path in PACKAGE.glob("envs/*.py")}
    if (out / "grader" / "judge").exists():
        raise UserError(f"{out} holds the grader itself. Release into a folder of its own.")
    for name, text in files.items():
        if not overwrite and (out / name).exists() and (out / name).read_bytes() != text.encode():
            raise UserError(f"{out / name} exists and differs: it may hold someone's work. Add --force to replace it.")
    for name, text in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(text.encode())
