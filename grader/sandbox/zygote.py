"""A warm process that forks confined guests, one at a time, so that imports are paid for once.

It is started afresh with a bare environment, and neither solutions nor submissions pass through it:
a guest inherits nothing worth reading. Standard input is a socket to the host.

    host: Setup                          zygote: "" when ready, or why it cannot confine
    host: three file descriptors         zygote: forks a guest on them (requests, replies, output)
    host: any byte                       zygote: kills the guest, empties the scratch folder, sends the exit code

When the socket closes, even because the host was killed, it clears up and exits.
"""

import contextlib
import gc
import importlib
import os
import signal
import socket
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from grader.sandbox import kernel, scratch, wire
from grader.sandbox.guest import Guest, warm_up
from grader.sandbox.setup import Setup

if TYPE_CHECKING:
    from grader.sandbox.confine import Walls


def main() -> None:
    host, folder = socket.socket(fileno=os.dup(0)), Path.cwd()
    try:
        with contextlib.suppress(ConnectionError):
            _serve(host, folder)
    finally:
        scratch.empty(folder)
        folder.rmdir()
    os._exit(0)


def _serve(host: socket.socket, folder: Path) -> None:
    if not (message := host.recv(1 << 20)):
        return
    setup = wire.decode(message, Setup)
    try:
        from grader.sandbox.confine import Walls  # fails without libseccomp

        walls = Walls(folder, setup)
    except (OSError, RuntimeError) as error:
        host.send(wire.encode(str(error)))
        return
    for library in setup.libraries:
        importlib.import_module(library)
    if "torch" in setup.libraries:
        importlib.import_module("torch._dynamo")  # the first optimiser would, and it takes over a second
    kernel.imitate()
    warm_up()
    gc.freeze()  # a guest's collector would otherwise touch, and so copy, every page
    host.send(wire.encode(""))
    while files := socket.recv_fds(host, 1, 3)[1]:
        if not (pid := os.fork()):
            _become_guest(walls, *files)
        try:
            for file in files:
                os.close(file)
            host.recv(1)
        finally:
            os.kill(pid, signal.SIGKILL)
            status = os.waitpid(pid, 0)[1]
        scratch.empty(folder)
        host.send(wire.encode(os.waitstatus_to_exitcode(status)))


def _become_guest(walls: "Walls", requests: int, replies: int, output: int) -> NoReturn:
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        walls.enter()
        os.dup2(requests, 3)
        os.dup2(replies, 4)
        # Among these are the host's socket, and the Landlock rules that later guests will get.
        for file in range(5, walls.setup.limits.open_files):
            with contextlib.suppress(OSError):
                os.close(file)
        walls.seal()
        Guest(3, 4).serve()
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(1)
