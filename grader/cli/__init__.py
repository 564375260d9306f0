"""The `rlgrade` command. Each subcommand imports what it needs, so that --help stays quick."""

import atexit
import gc
import os
import sys

import typer

from grader.cli import authoring, grading, marking, platforms, students
from grader.errors import UserError

app = typer.Typer(
    help="Grades a reinforcement-learning course of notebooks.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (grading, marking, students, platforms, authoring):
    app.add_typer(commands.app)


def main() -> None:
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")  # the cores go to notebooks
    # Imports make many objects and no garbage. Looking for some, as they load and at the exit, only delays.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (UserError, OSError) as error:
        print(f"rlgrade: {error}", file=sys.stderr)
        sys.exit(2)
