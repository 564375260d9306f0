"""The SQLite gradebook. Attempts are only ever added; a student's newest is the one that counts."""

import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from grader.errors import UserError
from grader.results import Result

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
    """
]


class Gradebook:
    def __init__(self, folder: Path, assignment: str) -> None:
        self.path = folder / FILE
        self.db = sqlite3.connect(self.path, timeout=30)
        try:
            self._migrate()
            if other := self.db.execute(
                "SELECT assignment FROM attempts WHERE assignment != ?", [assignment]
            ).fetchone():
                raise UserError(f"{folder} holds the grades of {other[0]}. Give {assignment} its own --out folder.")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.db.close()

    def add(self, result: Result, submission: str, checks: str) -> None:
        """Returns once the attempt is safely on disk."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        row = (result.student, result.assignment, now, submission, checks, result.status, result.score)
        with self.db:
            self.db.execute(
                "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*row, msgspec.json.encode(result).decode()),
            )

    def settled(self) -> dict[str, tuple[str, str]]:
        """The two hashes of each student's newest attempt, unless the grader failed at it."""
        rows = self.db.execute("SELECT student, submission, checks FROM latest WHERE status != 'error'")
        return {student: (submission, checks) for student, submission, checks in rows}

    def handed_in(self) -> set[str]:
        rows = self.db.execute("SELECT student FROM latest WHERE status != 'missing'")
        return {student for (student,) in rows}

    def results(self) -> Iterator[Result]:
        for (text,) in self.db.execute("SELECT result FROM latest ORDER BY student COLLATE NOCASE, student"):
            yield msgspec.json.decode(text, type=Result)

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
