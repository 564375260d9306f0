"""What the judge and a guest say to each other. Every request gets one reply.

    Forget   -> Returned            drop all that the statements defined, so that the guest can serve again
    Read     -> Reading or Raised   parse a notebook file; none of its code runs
    Preload  -> Returned            import libraries, before any of the student's code runs
    Execute  -> Returned or Raised  run one top-level statement
    Settle   -> Returned            the statements are done; get ready for calls
    Call     -> Returned or Raised  call an answer

For an answer that has failed, and after Settle:

    Rewrite  -> Returned            define it again, with its side code guarded or dropped
    Skipped  -> list of LeftOut     which side code that has left out so far
    Survey   -> list of Candidate   watch it make some calls, and list the small edits that could be made to it
    Attempt  -> Attempted           call it with some of those edits made

During a Call the guest may first send Borrow, to have the judge stand in for another exercise's
answer. The judge may Use the environments and functions among its arguments, which stay in the
guest, and then sends back Returned or Raised. No message carries a score.
"""

from typing import Any

from msgspec import Struct

from grader.intake.records import Outline, SideCode
from grader.results import EditKind, Excerpt
from grader.sandbox.props import Data, Event, Prop, Rng
from grader.sandbox.tensors import Tensor

THEN = "an argument of the function that it returns"  # stands for them all in Returned.changed


class Forget(Struct, tag=True):
    pass


class Read(Struct, tag=True):
    data: bytes
    outline: Outline
    helpers: dict[str, bytes] = {}  # the .py files that were handed in, by path
    label: str = ""  # how to name cell number {}, if not by its position


class Preload(Struct, tag=True):
    modules: list[str]


class Execute(Struct, tag=True):
    code: bytes  # marshalled by the guest that read the notebook; the judge never loads it
    module: str = "__main__"
    number: int = 0  # the statement's, in the Reading


class Settle(Struct, tag=True):
    uses: dict[str, list[str]]
    borrowed: list[str]


class Call(Struct, tag=True):
    """Call `name` once, or `repeat` times for a list of results.

    With `then`, the results are themselves functions: each is called with each of these argument
    lists, taking turns, and what they return is the list.

    With `driver`, which is a file's text and the name of a function in it, that function is called
    instead, with `name` before the arguments.
    """

    name: str
    args: dict[str, Prop]
    seed: int
    repeat: int | None = None
    then: list[list[Any]] = []
    driver: tuple[str, str] | None = None


class Returned(Struct, tag=True):
    value: Any = None
    log: list[Event] = []
    changed: list[str] = []  # the arguments that the call changed in place


class Raised(Struct, tag=True):
    kind: str
    text: str
    errno: int | None = None
    frames: list[tuple[int, int]] = []  # cell and line, outermost first
    log: list[Event] = []
    name: str = ""  # the one that a NameError missed
    library: bool = False  # it could come of a library that is missing, or of another version


class Rewrite(Struct, tag=True):
    name: str
    sources: dict[int, Excerpt]  # all the program's statements
    own: list[int]  # those that may be changed
    exercises: list[str]
    side_code: SideCode


class Skipped(Struct, tag=True):
    pass


class LeftOut(Struct, frozen=True):
    cell: int
    line: int
    error: Raised | None  # None if it was dropped without being tried


class Survey(Struct, tag=True):
    edits: tuple[int, ...]  # to make first: each is a place in the list that the Survey of those before it gave
    calls: list[Call]
    fuel: int
    spared: list[int]  # statements to leave as they are


class Candidate(Struct, frozen=True, array_like=True):
    """What the judge is told of an edit. It never sees the edit itself."""

    rank: float  # the likeliest come first
    kind: EditKind
    lines: tuple[tuple[int, int], ...]  # cell and line


class Attempt(Struct, tag=True):
    edits: tuple[int, ...]
    call: Call
    fuel: int  # how many turns of a loop and calls of a function the student's code may make


class Attempted(Struct, tag=True):
    outcome: Returned | Raised
    used: int  # of the fuel


class Handle(Struct, tag=True):
    number: int


class Borrow(Struct, tag=True):
    name: str
    args: list[Data | Rng | Tensor | Handle]
    kwargs: dict[str, Data | Rng | Tensor | Handle]
    tensors: bool = False  # arrays then stand for tensors, and the result comes with its gradients
    times: int = 1  # the reply is a list of this many results, or fewer


class Use(Struct, tag=True):
    handle: int
    method: str
    args: list[Any]


Request = Forget | Read | Preload | Execute | Settle | Call | Rewrite | Skipped | Survey | Attempt
Outcome = Returned | Raised
