"""Merges two gradebooks that have grown apart, row by row, whatever their tables are."""

import sqlite3
from pathlib import Path

Row = tuple[object, ...]


def merge(db: sqlite3.Connection, base: Path, theirs: Path) -> bool:
    """Makes `db` hold their rows, and then those that it has gained since `base`. Returns whether there are any.

    Rows that it has lost come back. rlgrade deletes none, so a copy that was emptied cannot empty the record.
    """
    db.execute("ATTACH ? AS base", [str(base)])
    db.execute("ATTACH ? AS theirs", [str(theirs)])
    with db:
        db.execute("BEGIN IMMEDIATE")  # `review` may be open
        tables = db.execute("SELECT name FROM main.sqlite_master WHERE type = 'table'").fetchall()
        ahead = [_merge_table(db, table) for (table,) in tables]
    db.execute("DETACH base")
    db.execute("DETACH theirs")
    return any(ahead)


def _merge_table(db: sqlite3.Connection, table: str) -> bool:
    """Both sides give their new rows the same ids, so ours move up. No table may refer to another's id."""
    info = db.execute("SELECT name, pk FROM pragma_table_info(?)", [table]).fetchall()
    columns, at = [name for name, _ in info], [pk for _, pk in info].index(1)
    key = columns[at]

    def only(side: str, other: str, what: str = "*") -> str:
        """The query for rows that `other` lacks. The comparing is left to SQLite, as rows can hold megabytes."""
        same = " AND ".join(f'a."{name}" IS b."{name}"' for name in columns)
        return f"SELECT {what} FROM {side}.{table} a WHERE NOT EXISTS (SELECT 1 FROM {other}.{table} b WHERE {same})"

    def with_id(row: Row, id: object) -> Row:
        return (*row[:at], id, *row[at + 1 :])

    added = db.execute(f"{only('main', 'base')} ORDER BY {key}").fetchall()
    # They may have some of ours already: the GPU job's gradebook has the CPU job's rows, and a sync can be cut off.
    shared: dict[Row, list[object]] = {}
    for row in db.execute(only("theirs", "base")) if added and key == "id" else ():
        shared.setdefault(with_id(row, None), []).append(row[at])

    # Rows that stay are not touched, so that git can store the file as a small change.
    db.execute(f"DELETE FROM main.{table} WHERE {key} IN ({only('main', 'theirs', key)})")
    db.execute(f"INSERT INTO main.{table} {only('theirs', 'main')}")
    for row in added:
        twins = shared.get(with_id(row, None))
        placed = with_id(row, twins.pop(0) if twins else None) if key == "id" else row
        db.execute(f"REPLACE INTO main.{table} VALUES ({', '.join('?' * len(row))})", placed)
    return bool(db.execute(only("main", "theirs", "1")).fetchall())
