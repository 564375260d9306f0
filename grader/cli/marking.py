"""The commands that follow grading: marking by hand, and getting the grades out."""

import typer

app = typer.Typer()
