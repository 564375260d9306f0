"""What the reader is told about an assignment, and what it reports of a notebook."""

from typing import Literal

from msgspec import Struct

from grader.results import Cause, Excerpt

# What to do with the statements that an answer's result does not depend on. "guard" passes over those that raise.
SideCode = Literal["run", "guard", "drop"]


class Outline(Struct, frozen=True):
    """The student notebook as released. It holds nothing secret."""

    exercises: list[str]
    prelude: str  # its imports and helpers, which stand in for deleted cells
    statements: set[str]  # a key for each statement
    lines: set[str]  # every line of text
    openings: set[str]  # the first line of each text cell
    questions: dict[str, list[str]]  # name -> its heading and its answer's label
    trials: dict[str, list[str]] = {}  # each self-check's and experiment's cell -> the names that it sets or changes


class Statement(Struct, frozen=True):
    """A top-level statement. Those of the prelude are in cell 0, and each helper file has a negative number."""

    source: Excerpt
    code: bytes
    binds: list[str]
    imports: list[str]
    supplied: bool
    module: str = "__main__"


class Program(Struct, frozen=True):
    """What must run before an exercise's answer can be called."""

    statements: list[int]
    uses: dict[str, list[str]]  # each global name that it reads -> the attributes that it needs there
    trivial: bool = False  # the answer works nothing out: see trivial.py
    side_code: SideCode = "run"
    earnest: bool = False  # it works something out, and uses all its arguments


class Lost(Struct, frozen=True):
    """A definition that the student wrote, and that cannot take effect."""

    reason: str
    source: Excerpt
    cause: Cause = "undefined"  # "trivial" for a stub


class Reading(Struct, frozen=True, tag=True):
    title: str
    names: set[str]  # defined anywhere, even as a stub or in a broken cell
    statements: dict[int, Statement]
    programs: dict[str, Program]  # blank exercises have none
    as_written: dict[str, Program]  # where they differ: without what rebinds the answer's names further down
    own: list[int]  # every statement that the student wrote, and what they use of the prelude
    lost: dict[str, Lost]
    written: dict[str, str]
    notes: list[str]
    skipped: str  # a note on the statements that no program has
    repeated: dict[str, list[str]] = {}  # the cells of each answer that is defined in more than one
