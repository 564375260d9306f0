"""The SQLite gradebook. Attempts, hand-ins and decisions are only ever added, so each has its history."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import astuple, replace

from grader.errors import UserError
from grader.gradebook.entries import ALIAS, Attempt, Change, Decision, Handin, now
from grader.intake.downloads import Origin
from grader.results import Figure, Result

Setting = TypeVar("Setting", bound=msgspec.Struct)

FILE = "gradebook.sqlite"
APPLICATION_ID = int.from_bytes(b"RLGR")
# MIGRATIONS[n] takes format n to n + 1. A released entry never changes: add one.
MIGRATIONS = [
    f"""
    PRAGMA application_id = {APPLICATION_ID};
    CREATE TABLE attempts (
        id INTEGER PRIMARY KEY,
        student TEXT NOT NULL,
        assignment TEXT NOT NULL,
        graded_at TEXT NOT NULL,  -- ISO 8601, UTC
        submission TEXT NOT NULL,  -- a hash of the files handed in
        checks TEXT NOT NULL,  -- a hash of the assignment and the grader
        status TEXT NOT NULL,
        score INTEGER,
        result TEXT NOT NULL  -- results.Result as JSON
    );
    CREATE INDEX attempts_by_student ON attempts (student, id);
    CREATE VIEW latest AS SELECT * FROM attempts WHERE id IN (SELECT max(id) FROM attempts GROUP BY student);
    """,
    """
    ALTER TABLE attempts ADD COLUMN figures BLOB;  -- MessagePack; apart, so that views of the class need not read it
    CREATE TABLE handins (
        id INTEGER PRIMARY KEY,
        student TEXT NOT NULL,
        submission TEXT NOT NULL,
        seen_at TEXT NOT NULL,  -- when a run found it, which is not when it was handed in
        origin TEXT NOT NULL  -- downloads.Origin as JSON
    );
    CREATE INDEX handins_by_student ON handins (student, id);
    INSERT INTO handins SELECT NULL, student, submission, graded_at, '{}' FROM attempts
        WHERE submission != '' OR id IN (SELECT id FROM latest) ORDER BY id;
    CREATE TABLE copies (submission TEXT PRIMARY KEY, texts BLOB NOT NULL, outputs BLOB NOT NULL);  -- intake/copies.py
    CREATE TABLE decisions (  -- entries.Decision
        student TEXT NOT NULL,
        subject TEXT NOT NULL,
        submission TEXT NOT NULL,
        score INTEGER,
        value TEXT NOT NULL,
        automatic INTEGER,
        comment TEXT NOT NULL,
        reason TEXT NOT NULL,
        marker TEXT NOT NULL,
        made_at TEXT NOT NULL,
        id INTEGER PRIMARY KEY
    );
    CREATE TABLE changes (id INTEGER PRIMARY KEY, change TEXT NOT NULL);  -- entries.Change as JSON
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)  -- JSON: the Policy, Roster, Sheet and so on
    """,
]
_result, _origin = msgspec.json.Decoder(Result).decode, msgspec.json.Decoder(Origin).decode


@contextlib.contextmanager
def opened(folder: Path, assignment: str | None = None) -> Iterator["Gradebook"]:
    """Only a caller who names the assignment can start a gradebook."""
    if not assignment and not (folder / FILE).is_file():
        raise UserError(f"There is no {FILE} in {folder}. Give the --out folder of `rlgrade grade`.")
    try:
        with contextlib.closing(Gradebook(folder, assignment)) as book:
            yield book
    except sqlite3.DatabaseError as error:
        raise UserError(f"Cannot use {folder / FILE}: {error}. What it already held is unchanged.") from None


class Gradebook:
    def __init__(self, folder: Path, assignment: str | None = None) -> None:
        self.folder, self.path = folder, folder / FILE
        self.db = sqlite3.connect(self.path, timeout=30, isolation_level=None)
        try:
            self._migrate()
            (held,) = self.db.execute("SELECT assignment FROM attempts LIMIT 1").fetchone() or [assignment]
            if assignment and held != assignment:
                raise UserError(f"{folder} holds the grades of {held}. Give {assignment} its own --out folder.")
            if not held:
                raise UserError(f"Nothing has been graded into {folder} yet.")
            self.assignment: str = held
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.db.close()

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, with no other writer in between. It ends once the changes are safely on disk."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def add(self, result: Result, submission: str, checks: str) -> None:
        figures = {exercise.name: exercise.figures for exercise in result.exercises if exercise.figures}
        bare = replace(result, exercises=tuple(replace(exercise, figures=()) for exercise in result.exercises))
        row = (result.student, result.assignment, now(), submission, checks, result.status, result.score, _json(bare))
        with self.writing():
            packed = msgspec.msgpack.encode(figures) if figures else None
            self.db.execute("INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, packed))
            if all(handin.submission != submission for handin in self.handins(result.student)):
                self.receive([Handin(result.student, submission, now(), Origin())])

    def settled(self) -> dict[str, tuple[str, str]]:
        """The two hashes of each student's newest attempt, unless the grader failed at it."""
        rows = self.db.execute("SELECT student, submission, checks FROM latest WHERE status != 'error'")
        return {student: (submission, checks) for student, submission, checks in rows}

    def handed_in(self) -> set[str]:
        rows = self.db.execute("SELECT student FROM latest WHERE status != 'missing'")
        return {student for (student,) in rows}

    def results(self) -> Iterator[Result]:
        """Each student's newest attempt as the judge left it, without its figures."""
        for (text,) in self.db.execute("SELECT result FROM latest ORDER BY student COLLATE NOCASE, student").fetchall():
            yield _result(text)

    def attempts(self, student: str | None = None) -> list[Attempt]:
        """The newest for each submission of one student, or of all."""
        newest = f"SELECT max(id) FROM attempts {_only(student)} GROUP BY student, submission"
        query = f"SELECT id, submission, checks, CAST(result AS BLOB) FROM attempts WHERE id IN ({newest})"
        rows = self.db.execute(query, {"student": student})
        return [Attempt(id, submission, checks, _result(text)) for id, submission, checks, text in rows]

    def history(self, student: str) -> Iterator[Result]:
        """Every attempt of a student's, the newest first, with its figures."""
        query = "SELECT id, result FROM attempts WHERE student = ? ORDER BY id DESC"
        for attempt, text in self.db.execute(query, [student]).fetchall():
            yield self.with_figures(_result(text), attempt)

    def with_figures(self, result: Result, attempt: int) -> Result:
        row = self.db.execute("SELECT figures FROM attempts WHERE id = ?", [attempt]).fetchone()
        if not (row and row[0]):
            return result
        figures = msgspec.msgpack.decode(row[0], type=dict[str, tuple[Figure, ...]])
        return replace(result, exercises=tuple(replace(e, figures=figures.get(e.name, ())) for e in result.exercises))

    def receive(self, handins: Iterable[Handin]) -> None:
        rows = ((h.student, h.submission, h.seen_at, _json(h.origin)) for h in handins)
        with self.writing():
            self.db.executemany("INSERT INTO handins VALUES (NULL, ?, ?, ?, ?)", rows)

    def handins(self, student: str | None = None) -> list[Handin]:
        query = f"SELECT student, submission, seen_at, origin FROM handins {_only(student)} ORDER BY id"
        rows = self.db.execute(query, {"student": student})
        return [Handin(who, submission, seen_at, _origin(origin)) for who, submission, seen_at, origin in rows]

    def keep(self, submission: str, texts: bytes, outputs: bytes) -> None:
        self.db.execute("INSERT OR REPLACE INTO copies VALUES (?, ?, ?)", (submission, texts, outputs))

    def kept(self) -> set[str]:
        return {submission for (submission,) in self.db.execute("SELECT submission FROM copies")}

    def aliases(self) -> dict[tuple[str, str], str]:
        """By student: the hash of a submission's files for the hash that it is stored under, where the two differ.

        The two change places, so the notebook without its helpers is still another submission.
        """
        rows = self.db.execute("SELECT student, submission, value FROM decisions WHERE subject = ?", [ALIAS])
        return {(who, one): other for who, old, new in rows for one, other in ((old, new), (new, old))}

    def copy(self, submission: str, student: str = "") -> tuple[bytes, bytes] | None:
        """Copies go by the hash of the files, which takes the student to find if the submission has an alias."""
        if student:
            submission = self.aliases().get((student, submission), submission)
        query = "SELECT texts, outputs FROM copies WHERE submission = ?"
        row: tuple[bytes, bytes] | None = self.db.execute(query, [submission]).fetchone()
        return row

    def decide(self, decision: Decision) -> None:
        self.db.execute("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", astuple(decision)[:-1])

    def decisions(self) -> list[Decision]:
        return [Decision(*row) for row in self.db.execute("SELECT * FROM decisions ORDER BY id")]

    def note(self, change: Change) -> None:
        self.db.execute("INSERT INTO changes VALUES (NULL, ?)", [_json(change)])

    def changes(self) -> list[Change]:
        rows = self.db.execute("SELECT change FROM changes ORDER BY id")
        return [msgspec.json.decode(text, type=Change) for (text,) in rows]

    def get(self, kind: type[Setting]) -> Setting:
        """The setting of that type. Its class's name is part of the format."""
        row = self.db.execute("SELECT value FROM settings WHERE name = ?", [kind.__name__]).fetchone()
        return msgspec.json.decode(row[0], type=kind) if row else kind()

    def put(self, setting: msgspec.Struct) -> None:
        self.db.execute(
            "INSERT INTO settings VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE value != excluded.value",
            (type(setting).__name__, _json(setting)),
        )

    def _migrate(self) -> None:
        owner, version, tables = self.db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != APPLICATION_ID:
            raise UserError(f"{self.path} is not an rlgrade gradebook. Choose another --out folder.")
        if version > len(MIGRATIONS):
            raise UserError(f"{self.path} has format {version}, from a newer rlgrade. Upgrade rlgrade to open it.")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            self.db.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _only(student: str | None) -> str:
    return "" if student is None else "WHERE student = :student"
