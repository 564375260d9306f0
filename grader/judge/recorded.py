"""A version of a solution as a kit has it: a record of what it did on the public cases, and none of its code."""

import hashlib
import inspect
from functools import cached_property
from typing import Any, NoReturn

from msgspec import Raw, Struct
from msgspec.structs import replace

from grader.sandbox import wire
from grader.sandbox.protocol import Outcome, Returned

TOSS = "toss"


class Unrecorded(Exception):
    """There is no telling what the version would do here."""


class Tape(Struct, array_like=True):
    """What a learner did when it was played some experience."""

    moves: list[Any]  # None for a reset, an action for a step, TOSS, or [state, q, the reply] for a call of the policy
    table: Any = None


class Record(Struct):
    outcomes: dict[bytes, tuple[Outcome, bool]] = {}  # by call. The pipe makes lists of tuples, so it says which.
    tapes: dict[bytes, list[Raw]] = {}  # by experience; few are ever needed, so they are left encoded


def key(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:8]


class Recorded:
    def __init__(self, parameters: list[str], data: bytes, right: bool) -> None:
        self.data, self.right = data, right
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.__signature__ = inspect.Signature([inspect.Parameter(name, kind, default=None) for name in parameters])

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unrecorded

    @cached_property
    def record(self) -> Record:
        record: Record = wire.decode(self.data, Record)
        return record

    def outcome(self, call: bytes) -> Outcome:
        if key(call) not in self.record.outcomes:
            raise Unrecorded
        outcome, is_tuple = self.record.outcomes[key(call)]
        return replace(outcome, value=tuple(outcome.value)) if is_tuple and isinstance(outcome, Returned) else outcome

    def tapes(self, experience: bytes) -> list[Tape]:
        return [wire.decode(bytes(tape), Tape) for tape in self.record.tapes.get(key(experience), ())]

    def unrecorded(self, experience: bytes, /, **args: Any) -> Any:
        """Stands in for a tape that is not there. At release, this is where it is made."""
        raise Unrecorded
