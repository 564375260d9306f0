"""The commands that make and check what students get."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import Course, Name, load

app = typer.Typer()


@app.command()
def release(
    name: Name,
    out: Annotated[Path, typer.Option(help="The folder to hand to students, or a name that ends in .zip.")],
    force: Annotated[bool, typer.Option("--force", help="Replace files that are already there.")] = False,
    course: Course = None,
) -> None:
    """Make the student's kit: the notebook, its public checks and a workflow."""
    from grader.release import kit

    loaded = load(name, course)
    hidden = kit.release(loaded, out, force)
    print(f"Released {loaded.name} to {out}")
    if hidden:
        print("These checks have no public case. To give them one, draw from answer.rng():", *hidden, sep="\n  ")


@app.command()
def check(
    notebook: Annotated[Path, typer.Argument(metavar="NOTEBOOK", help="Or the folder that holds it.")] = Path(),
    course: Course = None,
) -> None:
    """Run the public checks on a saved notebook. It is not confined, so check only your own."""
    from grader.kit import command

    raise typer.Exit(command.check(notebook, course))
