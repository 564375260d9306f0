"""What the judge and a guest say to each other. Every request gets one reply.

    Forget   -> Returned            drop all that the statements defined, so that the guest can serve again
    Read     -> Reading or Raised   parse a notebook file; none of its code runs
    Preload  -> Returned            import libraries, before any of the student's code runs
    Execute  -> Returned or Raised  run one top-level statement
    Settle   -> Returned            the statements are done; get ready for calls
    Call     -> Returned or Raised  call an answer

During a Call the guest may first send Borrow, to have the judge stand in for another exercise's
answer. The judge may Use the environments and functions among its arguments, which stay in the
guest, and then sends back Returned or Raised. No message carries a score.
"""

from typing import Any

from msgspec import Struct

from grader.intake.records import Outline
from grader.sandbox.props import Data, Event, Prop, Rng
from grader.sandbox.tensors import Tensor

THEN = "an argument of the function that it returns"  # stands for them all in Returned.changed


class Forget(Struct, tag=True):
    pass


class Read(Struct, tag=True):
    data: bytes
    outline: Outline


class Preload(Struct, tag=True):
    modules: list[str]


class Execute(Struct, tag=True):
    code: bytes  # marshalled by the guest that read the notebook; the judge never loads it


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


Request = Forget | Read | Preload | Execute | Settle | Call
Outcome = Returned | Raised
