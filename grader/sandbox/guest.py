"""The process in which submitted code runs. It answers the requests in protocol.py until its pipe closes."""

import builtins
import contextlib
import importlib
import marshal
import os
import sys
import types
from typing import Any

from grader.intake.reader import read
from grader.intake.records import Outline
from grader.sandbox import kernel, wire
from grader.sandbox.borrowed import Borrowed
from grader.sandbox.calls import perform, raised
from grader.sandbox.props import Data, Rng
from grader.sandbox.protocol import (
    Call,
    Execute,
    Forget,
    Preload,
    Read,
    Request,
    Returned,
    Settle,
)


class Guest:
    def __init__(self, requests: int, replies: int) -> None:
        self.requests, self.replies = os.fdopen(requests, "rb"), os.fdopen(replies, "wb")
        self.folder = os.getcwd()
        sys.path.append(self.folder)
        self.begin()

    def begin(self) -> None:
        # A real module, because dataclasses and pickle look their module up by name.
        sys.modules["__main__"] = module = types.ModuleType("__main__")
        self.names = vars(module)
        self.history: list[dict[str, Any]] = [dict(vars(builtins))]

    def serve(self) -> None:
        wire.send(self.replies, wire.encode(os.getpid()))
        while True:
            try:
                request = wire.decode(wire.receive(self.requests), Request)
            except EOFError:
                return
            try:
                reply = wire.encode(self.answer(request))
            except BaseException as error:
                reply = wire.encode(raised(error))
            wire.send(self.replies, reply)

    def exchange(self, message: object, kind: Any) -> Any:
        wire.send(self.replies, wire.encode(message))
        return wire.decode(wire.receive(self.requests), kind)

    def answer(self, request: Request) -> object:
        match request:
            case Forget():
                self.begin()
                os.chdir(self.folder)
                for file in os.listdir():  # the modules that %%writefile made
                    if file.endswith(".py"):
                        sys.modules.pop(file.removesuffix(".py"), None)
                sys.path_importer_cache.pop(self.folder, None)
            case Read():
                return read(request.data, request.outline)
            case Preload():
                for module in request.modules:
                    with contextlib.suppress(BaseException):
                        importlib.import_module(module)
                kernel.reseed(0)
            case Execute():
                exec(marshal.loads(request.code), self.names)
                self.history.append(dict(self.names))
            case Settle():
                self.undo_reuse(request.uses)
                self.names.update({name: Borrowed(name, self.exchange) for name in request.borrowed})
            case Call():
                if request.name not in self.names:
                    raise NameError(f"name {request.name!r} is not defined")
                kernel.reseed(request.seed)
                return perform(self.names[request.name], request)
        return Returned()

    def undo_reuse(self, uses: dict[str, list[str]]) -> None:
        """After `max = 3` or `random = 0.5`, gives the answers back the last value that suits their use of it."""
        for name, attributes in uses.items():
            for names in reversed([*self.history, self.names]):
                if name in names and all(hasattr(names[name], attribute) for attribute in attributes):
                    self.names[name] = names[name]
                    break


def warm_up() -> None:
    """Has the zygote do, once, what each guest would otherwise do first: build decoders, and fill caches."""
    perform(
        lambda rng, q: rng.choice(q, p=q),
        wire.decode(wire.encode(Call("", {"rng": Rng(0), "q": Data([1])}, 0)), Request),
    )
    wire.encode(
        read(b'{"cells": [{"source": "%time def f(x): return [x]"}]}', Outline(["f"], "", set(), set(), set(), {}))
    )


def main() -> None:
    """Serves on standard input and output, unconfined. Printed text goes where errors go."""
    requests, replies = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    kernel.imitate()
    Guest(requests, replies).serve()
