"""The folder that students get: the notebook, the public checks, and the means to run them."""

import zipfile
from pathlib import Path

from grader.course.assignment import Assignment
from grader.course.master import Master
from grader.errors import UserError
from grader.kit import CASES
from grader.kit.install import CPU_TORCH
from grader.release import vendor
from grader.release.notebook import exported, notebook, with_checks
from grader.sandbox import wire

# The checks import some of these, and the notebooks promise that an answer may use the rest.
FOR_CHECKS = (
    "gymnasium>=1.0",
    "ipython",
    "matplotlib",
    "msgspec>=0.19",
    "numpy>=1.26",
    "pandas",
    "pillow",
    "psutil",
    "scipy",
    "tqdm",
)
FOR_WORK = ("jupyterlab", "pytest")
DEEP = {"torch": "torch>=2.4", "ale_py": "ale-py>=0.11.2"}
MAX_SIZE = 10 << 20


def student_notebook(master: Master) -> tuple[str, str]:
    """The file's name and its text."""
    return f"{master.path.parent.name}.ipynb", exported(with_checks(notebook(master), master))


def published(master: Master) -> Path:
    """Where the course keeps its copy of the student notebook."""
    name = master.path.parent.name
    return master.path.parents[2] / "assignments" / name / f"{name}.ipynb"


def publish(master: Master) -> None:
    published(master).parent.mkdir(parents=True, exist_ok=True)
    published(master).write_bytes(student_notebook(master)[1].encode())


def release(assignment: Assignment, out: Path, overwrite: bool = False) -> list[str]:
    """Into a folder, or a zip if `out` ends in .zip. Returns the checks that have no public case."""
    if (out / "grader" / "release").exists():
        raise UserError(f"{out} holds the grader itself. Release into a folder of its own.")
    files = {name: text.encode() for name, text in texts(assignment).items()}
    # What is under grader/ is nobody's work, and must go with the new notebook.
    own = [name for name in files if not name.startswith("grader/") and (out / name).exists()]
    taken = [out] if out.is_file() else [out / name for name in own if (out / name).read_bytes() != files[name]]
    if taken and not overwrite:
        raise UserError(f"{taken[0]} exists and differs: it may hold someone's work. Add --force to replace it.")

    from grader.release.freeze import freeze

    files[CASES.format(assignment.name)] = wire.encode(cases := freeze(assignment))
    if (size := sum(map(len, files.values()))) > MAX_SIZE:
        raise UserError(f"The kit would be {size >> 20} MB, and Classroom 50 takes 10. Give the checks smaller inputs.")
    if out.suffix.lower() == ".zip":
        out.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    else:
        for name, data in files.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).write_bytes(data)
    public = {(name, check.name) for name, exercise in cases.exercises.items() for check in exercise.checks}
    graded = [exercise for exercise in assignment.exercises.values() if exercise.points]
    return [f"{each.name}: {check}" for each in graded for check in each.worth() if (each.name, check) not in public]


def texts(assignment: Assignment) -> dict[str, str]:
    """Every file of the kit but the public cases."""
    from jinja2 import Environment, PackageLoader

    master, name = assignment.master, assignment.name
    templates = Environment(
        loader=PackageLoader("grader.release", "files"), trim_blocks=True, keep_trailing_newline=True
    )
    headings = (cell.released.partition("\n")[0].strip("# ") for cell in master.cells if cell.kind == "markdown")
    facts = {
        "name": name,
        "title": next(headings, name),
        "first": next(iter(assignment.exercises)),
        "torch": "torch" in assignment.libraries,
        "cpu_torch": CPU_TORCH,
    }
    places = {
        "README.md": "README.md",
        "pyproject.toml": "pyproject.toml",
        "autograder.py": "autograder.py",
        "test.py": f"test_{name}.py",
        "workflow.yml": ".github/workflows/public-checks.yml",
        "gitignore": ".gitignore",
        "gitattributes": ".gitattributes",
    }
    drivers = [path.read_text(encoding="utf-8-sig") for home in assignment.sources for path in home.glob("drivers.py")]
    lesson = "\n".join([*(cell.released for cell in master.cells if "staff" not in cell.tags), *drivers])
    needed = [*FOR_CHECKS, *(DEEP[library] for library in assignment.libraries)]
    return {
        **dict([student_notebook(master)]),
        **{place: templates.get_template(f"{file}.in").render(facts) for file, place in places.items()},
        "requirements.txt": "".join(f"{line}\n" for line in sorted([*needed, *FOR_WORK])),
        "grader/kit/requirements.txt": "".join(f"{line}\n" for line in sorted(needed)),
        **vendor.modules(lesson),
    }
