"""The public checks: what a student runs. `release` copies this package, and all that it imports, into each kit.

A notebook calls these two functions. They import the rest only when called, since in Colab it may not be installed yet.
"""

from pathlib import Path

KIT = Path(__file__).parents[2]  # or, where rlgrade itself is installed, no kit at all
CASES = "grader/kit/{}.cases"  # where a kit has an assignment's public checks


class Interrupted(KeyboardInterrupt):
    """It stops Run All as any interrupt does, but IPython shows one line for it."""

    def _render_traceback_(self) -> list[str]:
        return ["The check was interrupted. Run this cell to check again."]


def start(assignment: str) -> None:
    """Gets the checks of this assignment ready, in the background."""
    from grader.kit import install

    install.for_notebook()
    from grader.kit import live

    live.start(assignment)


def check(exercise: str) -> None:
    """Runs the public checks of one exercise on the code that you last ran, and shows the result."""
    try:
        from grader.kit import live

        live.check(exercise)
    except KeyboardInterrupt:
        raise Interrupted from None
