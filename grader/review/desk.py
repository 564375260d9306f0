"""What lasts from one request to the next, and what each request starts from."""

import contextlib
import hashlib
import sqlite3
import threading
import time
from concurrent.futures import Future
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from flask import abort, current_app, g, request
from markupsafe import Markup

from grader.errors import UserError
from grader.feedback import files
from grader.gradebook import store
from grader.gradebook.standing import Standing
from grader.gradebook.term import Term
from grader.review.helper import Helper

PRESENT = 20  # seconds for which a marker is taken to be still on an answer


class Desk:
    def __init__(self, folder: Path, marker: str) -> None:
        self.folder, self.marker = folder, marker
        self.renderer = Helper("grader.review.render", seconds=10)
        self.comparer = Helper("grader.review.similar", seconds=600)
        self.comparing: Future[Any] | None = None
        self.places: dict[str, tuple[str, str, str, float]] = {}  # for each tab: question, student, marker and when
        self.rendered: dict[str, Markup] = {}
        self.writer = threading.Lock()
        self.behind: threading.Timer | None = None
        # SQLite tells a connection when any other has written, whichever process that is in.
        self.watch = sqlite3.connect(folder / store.FILE, timeout=30, check_same_thread=False)
        self.reading = threading.Lock()
        self.known: tuple[int, list[Standing]] | None = None
        self.renderer.start("warm")

    def close(self) -> None:
        self.renderer.close()
        self.comparer.close()
        self.watch.close()
        if self.behind:
            self.behind.cancel()
            self.refresh()

    def edition(self) -> int:
        """Changes whenever the gradebook does."""
        with self.reading:
            return int(self.watch.execute("PRAGMA data_version").fetchone()[0])

    def standings(self) -> list[Standing]:
        edition, known = self.edition(), self.known
        if not known or known[0] != edition:
            self.known = known = edition, Term(book()).standings()
        return known[1]

    def refresh(self) -> None:
        # The marks are safe in the gradebook. If the disk is full, the next command writes the files or says so.
        with contextlib.suppress(OSError, UserError), store.opened(self.folder) as book:
            files.refresh(book)

    def refresh_soon(self) -> None:
        """Brings grades.csv up to date once there is a pause, so that no marker waits for the whole class."""
        with self.writer:
            if self.behind:
                self.behind.cancel()
            self.behind = threading.Timer(1, self.refresh)
            self.behind.start()

    def markdown(self, *texts: str) -> list[Markup]:
        if new := [text for text in texts if text not in self.rendered]:
            pages = self.renderer.call("markdown", new) or [Markup("<pre>{}</pre>").format(text) for text in new]
            self.rendered.update(zip(new, map(Markup, pages)))
        return [self.rendered[text] for text in texts]

    def others(self, tab: str, question: str, student: str) -> dict[str, str]:
        """Notes where a marker is, and says which answers to the question others have open."""
        self.places[tab] = question, student, marker(), (now := time.monotonic())
        places = [place for other, place in list(self.places.items()) if other != tab]
        return {theirs: name for asked, theirs, name, when in places if asked == question and now - when < PRESENT}


def desk() -> Desk:
    found: Desk = current_app.extensions["desk"]
    return found


def book() -> store.Gradebook:
    if "book" not in g:
        g.open = contextlib.ExitStack()
        g.book = g.open.enter_context(store.opened(desk().folder))
    found: store.Gradebook = g.book
    return found


def term() -> Term:
    if "term" not in g:
        g.term = Term(book())
    found: Term = g.term
    return found


def everyone() -> list[Standing]:
    """By name or, while names are hidden, in an order that does not give them away."""
    if "everyone" not in g:
        g.everyone = sorted(desk().standings(), key=who) if hidden() else desk().standings()
    found: list[Standing] = g.everyone
    return found


def standing_of(student: str) -> Standing:
    if student not in term().origins and student not in term().absentees:
        abort(404, "There is no such student.")
    return term().standing(student)


def marker() -> str:
    return unquote(request.cookies.get("rlgrade-marker", "")).strip()[:60] or desk().marker


def hidden() -> bool:
    if "hidden" not in g:
        g.hidden = request.cookies.get("rlgrade-hide") == "1"
    return bool(g.hidden)


def who(standing: Standing) -> str:
    return alias(standing) if hidden() else standing.result.name or standing.student


def alias(standing: Standing) -> str:
    """What a student is called while names are hidden."""
    digest = hashlib.sha256(f"{standing.result.assignment}/{standing.student}".encode())
    return f"Student {digest.hexdigest()[:5].upper()}"
