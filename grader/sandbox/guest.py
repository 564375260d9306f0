"""The process in which submitted code runs. It answers the requests in protocol.py until its pipe closes."""

import contextlib
import importlib
import marshal
import os
import sys
from typing import Any

from grader.intake.reader import read
from grader.intake.records import Outline
from grader.rewrite.editor import Editor
from grader.sandbox import kernel, wire
from grader.sandbox.borrowed import Borrowed
from grader.sandbox.calls import perform, raised
from grader.sandbox.namespace import Namespace
from grader.sandbox.props import Data, Rng
from grader.sandbox.protocol import (
    Attempt,
    Call,
    Execute,
    Forget,
    Preload,
    Read,
    Request,
    Returned,
    Rewrite,
    Settle,
    Skipped,
    Survey,
)


class Guest:
    editor: Editor  # from the first Rewrite on

    def __init__(self, requests: int, replies: int) -> None:
        self.requests, self.replies = os.fdopen(requests, "rb"), os.fdopen(replies, "wb")
        self.folder = os.getcwd()
        sys.path.append(self.folder)
        self.namespace = Namespace()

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
                self.namespace.clear()
                self.namespace = Namespace()
                os.chdir(self.folder)
                for file in os.listdir():  # the modules that %%writefile made
                    if file.endswith(".py"):
                        sys.modules.pop(file.removesuffix(".py"), None)
                sys.path_importer_cache.pop(self.folder, None)
            case Read():
                return read(request.data, request.outline, request.helpers, request.label)
            case Preload():
                for module in request.modules:
                    with contextlib.suppress(BaseException):
                        importlib.import_module(module)
                kernel.reseed(0)
            case Execute():
                self.namespace.execute(request.number, request.module, marshal.loads(request.code))
            case Settle():
                self.namespace.settle(request.uses, {name: Borrowed(name, self.exchange) for name in request.borrowed})
            case Call():
                return self.namespace.call(request)
            case Rewrite():
                self.editor = Editor(self.namespace, request)
            case Skipped():
                return list(self.editor.left_out.values())
            case Survey():
                return self.editor.survey(request)
            case Attempt():
                return self.editor.attempt(request)
        return Returned()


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
