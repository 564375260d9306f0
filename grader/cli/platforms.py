"""The commands that set up grading on GitHub and on Gradescope."""

import typer

app = typer.Typer()
