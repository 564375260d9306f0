"""The judge's side of the sandbox: starts guests, talks to them, and says why one stopped."""

import contextlib
import dataclasses
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, Self

import msgspec

import grader
from grader.errors import UserError
from grader.sandbox import scratch, wire
from grader.sandbox.limits import ADVICE, Limits
from grader.sandbox.protocol import Borrow, Outcome, Preload
from grader.sandbox.setup import Setup
from grader.sandbox.watchdog import Watchdog

Pipes = tuple[IO[bytes], IO[bytes], Callable[[], int]]  # requests, replies, and "kill it; its exit code?"


class Unavailable(UserError):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return (
            f"Submissions cannot be confined on this machine: {self.reason}.\n"
            "Ways forward:\n"
            "  - grade on Linux 6.7 or later with Landlock and libseccomp, such as Ubuntu 24.04,\n"
            "    a virtual machine that runs it, or GitHub's ubuntu-24.04 runner;\n"
            "  - for code that you trust as your own, add --no-sandbox. It can then do all that you can."
        )


class Stopped(Exception):
    """The guest is gone through its own doing. The text completes "Your code ...".

    `cause` is the name of a limit, or "exit", "crash", "channel", "tampering", "endless" or "set-up".
    """

    def __init__(self, cause: str, text: str, advice: str = "") -> None:
        super().__init__(cause, text, advice)
        self.cause, self.text, self.advice = cause, text, advice

    def __str__(self) -> str:
        return self.text

    @classmethod
    def by(cls, limit: str, limits: Limits) -> Self:
        return cls(limit, limits.told(limit), ADVICE.get(limit, ""))


class Sandbox:
    """Starts guests, one at a time. Unconfined, each is a new interpreter, which works on any system.

    `libraries` are imported once for all the guests. With `user`, root runs them as that user, and
    needs no Landlock. `device` is for training: "cpu", or a GPU as CUDA_VISIBLE_DEVICES names it.
    """

    def __init__(
        self,
        secrets: Sequence[Path],
        confined: bool = True,
        limits: Limits = Limits(),  # noqa: B008
        libraries: tuple[str, ...] = (),
        user: str = "",
        device: str = "",
    ) -> None:
        if confined and sys.platform != "linux":
            raise Unavailable("the sandbox needs Linux")
        self.limits, self.gpu = limits, "" if device == "cpu" else device
        self.folder = Path(tempfile.mkdtemp(prefix="rlgrade-")).resolve()
        self.zygote: subprocess.Popen[bytes] | None = None
        self.last: Guest | None = None
        if confined:
            self.socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                # In its own session, it outlasts a signal to the grader's process group and can clear up.
                self.zygote = self._python("zygote", stdin=theirs, stdout=subprocess.DEVNULL, start_new_session=True)
            paths = [os.fsencode(path.absolute()) for path in secrets]
            self.socket.send(wire.encode(Setup(paths, limits, libraries, user, "cuda" if self.gpu else device)))
            if reason := wire.decode(self._from_zygote(), str):
                self.close()
                raise Unavailable(reason)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self.last:
            with contextlib.suppress(OSError, RuntimeError):  # the zygote may be what has failed
                self.last.end()
        if self.zygote:
            self.socket.close()
            self.zygote.wait()
        with contextlib.suppress(FileNotFoundError):
            scratch.empty(self.folder)
            self.folder.rmdir()

    @contextlib.contextmanager
    def guest(self, that_read: object = None) -> Iterator["Guest"]:
        """A new guest or, if it is still there, the one that made this reading. That one has run no student code."""
        guest = self.last if self.last and that_read and self.last.read is that_read else self.start()
        try:
            guest.read = None
            yield guest
        finally:
            if not guest.read:
                guest.end()

    def start(self) -> "Guest":
        """Ends the last guest. The new one lasts until the next, unless it is ended."""
        if self.last:
            self.last.end()
        output = tempfile.TemporaryFile()  # noqa: SIM115
        self.last = Guest(self, output, *(self._fork(output) if self.zygote else self._spawn(output)))
        self.last.greet()
        return self.last

    def _fork(self, output: IO[bytes]) -> Pipes:
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        socket.send_fds(self.socket, [b"."], [their_requests, their_replies, output.fileno()])
        os.close(their_requests)
        os.close(their_replies)

        def end() -> int:
            self.socket.send(b".")
            return int(wire.decode(self._from_zygote(), int))

        return os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), end

    def _spawn(self, output: IO[bytes]) -> Pipes:
        process = self._python("guest", stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=output)
        assert process.stdin and process.stdout

        def end() -> int:
            process.kill()
            code = process.wait()
            scratch.empty(self.folder)
            return code

        return process.stdin, process.stdout, end

    def _from_zygote(self) -> bytes:
        if not (message := self.socket.recv(4096)):
            raise RuntimeError("the sandbox's server has stopped")
        return message

    def _python(self, module: str, **streams: Any) -> "subprocess.Popen[bytes]":
        folders = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "MPLCONFIGDIR")
        ones = (
            "PYTHONUTF8",
            "OMP_NUM_THREADS",
            "OPENBLAS_NUM_THREADS",
            "MKL_NUM_THREADS",
            "MALLOC_ARENA_MAX",
        )
        # Python or NumPy may not start without these.
        passed = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "CUDA_DEVICE_ORDER")
        environment = {
            **dict.fromkeys(folders, str(self.folder)),
            **dict.fromkeys(ones, "1"),
            **{name: os.environ[name] for name in passed if name in os.environ},
            "PYTHONHASHSEED": "0",
            "CUDA_VISIBLE_DEVICES": self.gpu,
            "CUDA_CACHE_DISABLE": "1",  # its cache would fill the scratch folder
            "USER": "student",  # torch names a cache after the user, and /etc/passwd is out of reach
            "MPLBACKEND": "agg",
            "PYTHONBREAKPOINT": "0",
        }
        # This very `grader`, though another may be installed, as where a student has an earlier kit.
        path = [str(Path(grader.__path__[0]).parent), *filter(os.path.isabs, sys.path)]
        start = "import sys; sys.path[:] = sys.argv[1:]; import grader; del sys.path[0]; "
        start += "import gc; gc.set_threshold(20_000); "  # imports, logs and draws are many objects, and no garbage
        start += f"from grader.sandbox.{module} import main; main()"
        return subprocess.Popen([sys.executable, "-c", start, *path], cwd=self.folder, env=environment, **streams)


class Guest:
    def __init__(
        self,
        sandbox: Sandbox,
        output: IO[bytes],
        requests: IO[bytes],
        replies: IO[bytes],
        end: Callable[[], int],
    ) -> None:
        self.sandbox, self.output, self.requests, self.replies, self._end = sandbox, output, requests, replies, end
        self.watchdog: Watchdog | None = None
        self.exit_code: int | None = None
        self.read: object = None  # set this to keep the guest for `Sandbox.guest(that_read=...)`

    def greet(self) -> None:
        try:
            pid = wire.decode(wire.receive(self.replies), int)
        except EOFError:
            self.output.seek(0)
            raise RuntimeError(f"a guest did not start: {self.output.read().decode(errors='replace')}") from None
        self.watchdog = Watchdog(pid, self.sandbox.folder, self.output, self.sandbox.limits)

    @contextlib.contextmanager
    def hurried(self, times: int = 10) -> Iterator[None]:
        """That much less time for each call: for work that costs no points if the guest is stopped."""
        assert self.watchdog
        limits = self.watchdog.limits
        self.watchdog.limits = dataclasses.replace(limits, cpu=limits.cpu / times, idle=limits.idle / times)
        try:
            yield
        finally:
            self.watchdog.limits = limits

    def end(self) -> int:
        if self.exit_code is None:
            if self.watchdog:
                self.watchdog.finished.set()
                self.watchdog.join()
            self.exit_code = self._end()
            self.replies.close()
            self.output.close()
            with contextlib.suppress(OSError):
                self.requests.close()
        return self.exit_code

    def ask(
        self,
        request: object,
        kind: Any = Outcome,
        lend: Callable[[Borrow], Outcome] | None = None,
        limit: int | None = None,
    ) -> Any:
        """The reply to `request`, which is of type `kind`. Raises Stopped if there will be none."""
        assert self.watchdog
        self.watchdog.requests += 1
        self.watchdog.patient = isinstance(request, Preload)  # how long imports take is not up to the student
        data = wire.encode(request)
        while True:
            reply = self._exchange(data, kind | Borrow if lend else kind, limit or self.sandbox.limits.reply)
            if not (lend and isinstance(reply, Borrow)):
                break
            data = wire.encode(lend(reply))
        # The watchdog only looks now and then, and a grade must not depend on when.
        if breach := self.watchdog.stored_too_much():
            raise Stopped.by(breach, self.sandbox.limits)
        return reply

    def _exchange(self, data: bytes, kind: Any, limit: int) -> Any:
        assert self.watchdog
        self.watchdog.waiting = True
        try:
            wire.send(self.requests, data)
            return wire.decode(wire.receive(self.replies, limit), kind)
        except (EOFError, OSError):
            raise self._cause_of_death(self.watchdog) from None
        except wire.TooLarge:
            raise Stopped.by("reply", self.sandbox.limits) from None
        except (msgspec.DecodeError, ValueError, TypeError, RecursionError):
            raise Stopped("channel", "wrote to the grader's own channel") from None
        finally:
            self.watchdog.waiting = False

    def _cause_of_death(self, watchdog: Watchdog) -> Stopped:
        watchdog.wait_for_death()
        breach, code = watchdog.stored_too_much() or watchdog.breach, self.end()
        if breach:
            return Stopped.by(breach, self.sandbox.limits)
        if code >= 0:
            return Stopped("exit", "ended the Python process, as os._exit() does")
        if self.sandbox.zygote and -code in (signal.SIGKILL, signal.SIGTERM):
            # A confined guest cannot send signals, even to itself, so this is not the student's fault.
            raise RuntimeError("something outside the grader killed a guest; is the machine out of memory?")
        return Stopped("crash", f"crashed Python ({signal.strsignal(-code)})")
