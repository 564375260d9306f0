"""The notes that tell a student how an answer was run. None of them costs points."""

from collections.abc import Iterator, Sequence

import numpy as np

from grader import wording
from grader.intake.records import Program
from grader.judge import crashes
from grader.results import Excerpt
from grader.sandbox.kernel import OLDER_NUMPY
from grader.sandbox.limits import Limits
from grader.sandbox.protocol import LeftOut

MAX_LISTED = 6
AS_WRITTEN = "A name that this answer uses is given another meaning further down. It was marked with the earlier one."
WHOLE = "This answer needs set-up that it does not name, so all your top-level code was run first."
LENT = "Marked with a correct {} in place of yours, so that a mistake there is not charged twice."
REPEATED = "`{}` is defined more than once: {}. The last one counts."
TRIVIAL = "Your code works nothing out: it gives constants, or its arguments as they came. That earns no points."


def on_side_code(left_out: Sequence[LeftOut], code: Sequence[Excerpt], limits: Limits, passed: str) -> Iterator[str]:
    """`passed` is the limit that the answer went over with its side code, if it did."""
    lines = []
    for each in left_out[:MAX_LISTED]:
        for line in crashes.lines_at([(each.cell, each.line)], code):
            lines.append(wording.quoted(line))
            if each.error and (limit := crashes.limit_behind(each.error)):
                lines.append(f"It {limits.told(limit)}.")
            elif each.error:
                hint = crashes.explain(each.error, code).hint
                lines.append(f"It raised {crashes.headline(each.error)[:200]}" + (f"\n{hint}" if hint else ""))
    if lines:
        reason = f"Your code {limits.told(passed)}." if passed else "Some of your code fails in grading."
        more = [f"and {len(left_out) - MAX_LISTED} more"] if len(left_out) > MAX_LISTED else []
        yield "\n".join(
            [f"{reason} The result does not depend on this, so it was left out, at no cost:", *lines, *more]
        )


def on_older_numpy(program: Program) -> str:
    used = {name for module in ("np", "numpy") for name in program.uses.get(module, ())}
    if gone := sorted(name for name in used & OLDER_NUMPY.keys() if name not in np.__all__):
        return f"NumPy {np.__version__} no longer has `np.{gone[0]}`. It was given its old meaning, at no cost."
    return ""
