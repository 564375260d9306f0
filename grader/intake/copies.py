"""The copy of a submission that the gradebook keeps: every cell's text, the helper files, and outputs up to a limit.

It is enough to show the notebook and to grade it again without the download. Making it parses an
untrusted file, so `copy_of` is for a process under `limited`.
"""

import base64
import contextlib
import sys
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import psutil
from msgspec import Struct

from grader.intake import notebook
from grader.intake.discover import MAX_CANDIDATES, Submission
from grader.intake.files import File
from grader.intake.helpers import sources

MAX_OUTPUTS = 2 << 20  # for all of a student's notebooks
MAX_TEXT = 10_000
MAX_PIECES = 2000
PICTURES = ("image/png", "image/jpeg", "image/gif")
SHOWN = (*PICTURES, "image/svg+xml", "text/html", "text/markdown", "text/latex", "text/plain")


class Text(Struct, frozen=True):
    """One file."""

    name: str
    cells: list[tuple[str, str]]  # the kind and the source
    problem: str = ""


class Copy(Struct, frozen=True, array_like=True):
    """All but the outputs."""

    texts: list[Text]
    others: tuple[str, ...]
    helpers: dict[str, bytes] | None = None  # None if the release that made the copy did not read them


class Output(Struct, frozen=True):
    file: int
    cell: int
    media_type: str
    data: bytes
    attachment: str = ""  # its name, if it is a picture pasted into a text cell


@dataclass(frozen=True)
class KeptFile(File):
    content: bytes = b""

    def read(self) -> bytes:
        return super().read() if self.problem else zlib.decompress(self.content)


@dataclass(frozen=True)
class Kept(Submission):
    """A submission made from its copy. It has the hash of the original."""

    original: str = ""

    def fingerprint(self) -> str:
        return self.original


@contextlib.contextmanager
def limited(seconds: int, memory: int = 1536 << 20) -> Iterator[None]:
    """Ends this process after so much more CPU time, and refuses it more memory. Only on Linux."""
    if sys.platform != "linux":
        yield
        return
    import resource

    me = psutil.Process()
    limits = {
        resource.RLIMIT_CPU: int(sum(me.cpu_times()[:2])) + 1 + seconds,
        resource.RLIMIT_AS: me.memory_info().vms + memory,
        resource.RLIMIT_CORE: 0,
    }
    before = {kind: resource.getrlimit(kind) for kind in limits}
    for kind, (_, hard) in before.items():
        resource.setrlimit(kind, (limits[kind] if hard == resource.RLIM_INFINITY else min(limits[kind], hard), hard))
    try:
        yield
    finally:
        for kind, limit in before.items():
            resource.setrlimit(kind, limit)


def copy_of(submission: Submission) -> tuple[bytes, bytes] | None:
    """The texts and the outputs, packed. None if a file could not be read within the limits."""
    texts: list[Text] = []
    outputs: list[Output] = []
    try:
        with limited(seconds=30):
            for number, file in enumerate(submission.notebooks):
                try:
                    data = file.read() if len(submission.notebooks) <= MAX_CANDIDATES else b""
                    cells = notebook.cells(data)
                    texts.append(Text(file.name, [(cell.kind, cell.source) for cell in cells]))
                    outputs += _within(MAX_OUTPUTS // len(submission.notebooks), list(_outputs(cells, number)))
                except notebook.Unreadable as error:
                    texts.append(Text(file.name, [], str(error)))
            copy = Copy(texts, submission.others, sources(submission.helpers))
            packed = zlib.compress(msgspec.msgpack.encode(copy), 1)
            return (packed, msgspec.msgpack.encode(outputs)) if len(packed) <= 4 * MAX_OUTPUTS else None
    except Exception:  # whatever it is, the notebook is still graded, and so are the others
        return None


def unpacked(packed: bytes) -> Copy:
    return msgspec.msgpack.decode(zlib.decompress(packed), type=Copy)


def restored(student: str, fingerprint: str, packed: bytes) -> Submission:
    copy, files = unpacked(packed), []
    for text in copy.texts:
        content = msgspec.json.encode({"cells": [{"cell_type": kind, "source": source} for kind, source in text.cells]})
        files.append(KeptFile((student, text.name), Path(), problem=text.problem, content=zlib.compress(content, 1)))
    return Kept(
        student, tuple(files), copy.others, helpers=in_memory(student, copy.helpers or {}), original=fingerprint
    )


def in_memory(student: str, helpers: Mapping[str, bytes]) -> tuple[KeptFile, ...]:
    """Files that `sources` turns back into these."""
    return tuple(
        KeptFile((student, *name.split("/")), Path(), content=zlib.compress(source, 0))
        for name, source in helpers.items()
    )


def _outputs(cells: list[notebook.Cell], file: int) -> Iterator[Output]:
    """Whatever is malformed is passed over, as it has no part in the grade."""
    malformed = contextlib.suppress(AttributeError, KeyError, TypeError, ValueError, RecursionError, StopIteration)
    for number, cell in enumerate(cell.node for cell in cells):
        with malformed:
            for name, bundle in list((cell.get("attachments") or {}).items())[:MAX_PIECES]:
                yield Output(file, number, *_best(bundle), name[:200].encode(errors="replace").decode())
        for output in cell["outputs"][:MAX_PIECES] if isinstance(cell.get("outputs"), list) else ():
            with malformed:
                text = output.get("text") or "\n".join(output.get("traceback", ()))
                old = {"image/png": output["png"]} if "png" in output else {"text/plain": text}
                yield Output(file, number, *_best(output.get("data") or old))


def _best(bundle: dict[str, Any]) -> tuple[str, bytes]:
    # HTML that needs a script shows nothing without it.
    kind = next(k for k in SHOWN if k in bundle and not (k == "text/html" and "<script" in "".join(bundle[k])))
    text = "".join(bundle[kind])
    if kind == "text/plain" and len(text) > MAX_TEXT:
        text = f"{text[: MAX_TEXT // 2]}\n[{len(text) - MAX_TEXT:,} characters left out]\n{text[-MAX_TEXT // 2 :]}"
    return kind, base64.b64decode(text) if kind in PICTURES else text.encode(errors="replace")


def _within(room: int, outputs: list[Output]) -> Iterator[Output]:
    """Every cell gets its first output before any gets its second, so one long animation crowds out nothing."""
    turns: list[int] = []
    for number, output in enumerate(outputs):
        turns.append(turns[-1] + 1 if number and outputs[number - 1].cell == output.cell else 0)
    kept = set()
    for number in sorted(range(len(outputs)), key=turns.__getitem__)[:MAX_PIECES]:
        if len(outputs[number].data) <= room:
            kept.add(number)
            room -= len(outputs[number].data)
    yield from (output for number, output in enumerate(outputs) if number in kept)
    cut = sorted({output.cell for number, output in enumerate(outputs) if number not in kept})
    for cell in cut[:MAX_PIECES]:
        yield Output(outputs[0].file, cell, "text/plain", b"[Output left out, for its size. It is in the download.]")
