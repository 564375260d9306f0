"""Merges two gradebooks that have grown apart, row by row, whatever their tables are."""

import sqlite3
from pathlib import Path

Row = tuple[object, ...]


def merge(db: sqlite3.Connection, base: Path, theirs: Path) -> bool:
    """Makes `db` hold their rows, and then its own changes since `base`. Returns whether it had any."""
    db.execute("ATTACH ? AS base", [str(base)])
    db.execute("ATTACH ? AS theirs", [str(theirs)])
    with db:
        db.execute("BEGIN IMMEDIATE")  # `review` may be open
        # In the order that they were made, so a table comes after those that it refers to.
        tables = db.execute("SELECT name FROM main.sqlite_master WHERE type = 'table' ORDER BY rowid").fetchall()
        renumbered: dict[str, dict[object, object]] = {}
        ahead = [_merge_table(db, table, renumbered) for (table,) in tables]
    db.execute("DETACH base")
    db.execute("DETACH theirs")
    return any(ahead)


def _merge_table(db: sqlite3.Connection, table: str, renumbered: dict[str, dict[object, object]]) -> bool:
    """Both sides give their new rows the same ids, so ours move up, and references to them follow."""
    ours, old, new = (db.execute(f'SELECT * FROM {side}."{table}"').fetchall() for side in ("main", "base", "theirs"))
    info = db.execute("SELECT name, pk FROM pragma_table_info(?)", [table]).fetchall()
    columns, key = [name for name, _ in info], [pk for _, pk in info].index(1)
    parents = dict(db.execute('SELECT "from", "table" FROM pragma_foreign_key_list(?)', [table]))
    numbered, ids = columns[key] == "id", renumbered.setdefault(table, {})

    def replaced(row: Row, id: object = None) -> Row:
        return (*row[:key], id, *row[key + 1 :])

    known, dropped = set(old), set(old) - set(ours)
    merged = {row[key]: row for row in new if row not in dropped}
    # They may have some of ours already: the GPU job's gradebook has the CPU job's rows, and a sync can be cut off.
    shared: dict[Row, list[object]] = {}
    for row in new if numbered else ():
        if row not in known:
            shared.setdefault(replaced(row), []).append(row[key])
    last = max((row[key] for row in new), default=0) if numbered else 0
    for row in ours:
        if row in known:
            continue
        row = tuple(renumbered.get(parents.get(name, ""), {}).get(cell, cell) for name, cell in zip(columns, row))
        if numbered:
            twins = shared.get(replaced(row))
            ids[row[key]] = twins.pop(0) if twins else (last := last + 1)
            row = replaced(row, ids[row[key]])
        merged[row[key]] = row

    # Rows that stay are not touched, so that git can store the file as a small change.
    before, after = set(ours), set(merged.values())
    db.executemany(f'DELETE FROM main."{table}" WHERE "{columns[key]}" = ?', [[row[key]] for row in before - after])
    marks = ", ".join("?" * len(columns))
    db.executemany(f'INSERT INTO main."{table}" VALUES ({marks})', [r for r in merged.values() if r not in before])
    return after != set(new)
