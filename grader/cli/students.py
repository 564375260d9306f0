"""The commands that make and check what students get."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import Course, Name, load

app = typer.Typer()


@app.command()
def release(
    name: Name,
    out: Annotated[Path, typer.Option(help="The folder to hand to students.")],
    force: Annotated[bool, typer.Option("--force", help="Replace files that are already there.")] = False,
    course: Course = None,
) -> None:
    """Make the student notebook, with the environments that it needs."""
    from grader.release import kit

    loaded = load(name, course)
    kit.release(loaded.master, out, force)
    print(f"Released {loaded.name} to {out}")
