"""The guest's side of lending: a function that has the judge make each call."""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.sandbox import tensors, wire
from grader.sandbox.props import Data, Rng
from grader.sandbox.protocol import Borrow, Handle, Raised, Returned, Use

REPLY = Returned | Raised | Use


class Borrowed:
    """A call that keeps coming, as when a random choice is counted, gets several results in one trip."""

    def __init__(self, name: str, exchange: Callable[[object, Any], Any]) -> None:
        self.name, self.exchange = name, exchange
        self.calls = Counter[object]()
        self.spare: dict[object, list[Any]] = {}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        given, torch = [*args, *kwargs.values()], sys.modules.get("torch")
        if torch and any(isinstance(arg, torch.Tensor | torch.nn.Module) for arg in given):
            value, slopes = self._trip(given, [*kwargs], torch, 1)[0]
            return tensors.connected(tensors.as_tensors(value), tensors.as_tensors(slopes), given)
        if any(map(_stays, given)):
            return self._trip(given, [*kwargs], None, 1)[0]
        # A generator stands for itself, so one that is made anew for each call shares nothing.
        key = *kwargs, *(arg if isinstance(arg, np.random.Generator) else wire.encode(wire.plain(arg)) for arg in given)
        self.calls[key] += 1
        if not self.spare.get(key):
            self.spare[key] = self._trip(given, [*kwargs], None, self.calls[key])[::-1]
        return self.spare[key].pop()

    def _trip(self, given: list[Any], keywords: list[str], torch: Any, times: int) -> list[Any]:
        def sendable(place: int, value: Any) -> Data | Rng | tensors.Tensor | Handle:
            if torch and isinstance(value, torch.Tensor):
                return tensors.Tensor(wire.plain(value), value.requires_grad)
            if isinstance(value, np.random.Generator):
                return Rng(int(value.integers(1 << 62)))
            return Handle(place) if _stays(value) else Data(wire.plain(value))

        sent, named = [sendable(*each) for each in enumerate(given)], len(given) - len(keywords)
        message: object = Borrow(self.name, sent[:named], dict(zip(keywords, sent[named:])), bool(torch), times)
        failure: BaseException = ValueError(f"{self.name} cannot take these arguments")
        while True:
            match self.exchange(message, REPLY):
                case Returned(results):
                    return list(results)
                case Raised():
                    raise failure
                case Use(handle, method, arguments):
                    try:
                        arguments = tensors.as_tensors(arguments) if torch else arguments
                        message = Returned(wire.plain(getattr(given[handle], method)(*arguments)))
                    except BaseException as error:
                        failure, message = error, Raised("", "")


def _stays(value: Any) -> bool:
    """An environment, a function or a network stays in the guest, and the judge uses it from afar."""
    return callable(value) or hasattr(value, "step")
