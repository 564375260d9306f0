"""How Canvas, Moodle and the GitHub classroom tools name what they download. Only names are read, never dates."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Literal

from msgspec import Struct

MOODLE = re.compile(r"(?P<name>[^_]*)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?", re.DOTALL)
CANVAS = re.compile(
    r"(?:(?P<early>LATE_)?(?P<anon>anon_[^\W_]{5})|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>[1-9]\d*))"
    r"_(?:(?P<upload>[1-9]\d{0,17})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))",
    re.DOTALL,
)
CLONES = re.compile(r"(.+)_submissions_\d{4}(?:_\d\d){2}_T(?:_\d\d){3}|(.+)-submissions")


class Origin(Struct, frozen=True):
    """What an LMS's name for a file says of it."""

    lms: Literal["canvas", "moodle", ""] = ""
    name: str = ""
    upload: int = 0  # Canvas's number for the file; a later upload has a higher one
    late: bool = False  # by the due date in Canvas


def from_lms(entries: Collection[str]) -> dict[str, tuple[str, str, Origin]]:
    """For each entry that an LMS named: the student's id, their own name for the file, and the rest."""
    found = {}
    for entry in entries:
        if match := MOODLE.fullmatch(entry):
            found[entry] = match["id"], match["file"] or "", Origin("moodle", match["name"].strip())
    if found:
        return found
    for entry in entries:
        if (match := CANVAS.fullmatch(entry)) and not CLONES.fullmatch(entry):
            late = bool(match["early"] or match["late"])
            origin = Origin("canvas", match["name"] or "", int(match["upload"] or 0), late)
            found[entry] = match["anon"] or match["id"], match["file"] or match["entry"], origin
    # Students' own names can look like these, as a_2027_11_hw and b_2027_11_hw do. But an id has one owner,
    # and is not shared by a whole class, as the 4 of hw_4_1234_a and hw_4_5678_b is.
    owners = {(student, origin.name) for student, _, origin in found.values()}
    if len(owners) == 1 and sum(entry.endswith(".ipynb") for entry in found) > 1 and len(min(owners)[0]) < 3:
        return {}
    return found if len(owners) == len(dict(owners)) and 2 * len(found) >= len(entries) else {}


def clone_prefix(folder: str, clones: Collection[str], logins: Collection[str], titles: Collection[str]) -> str:
    """What comes before the login in each clone's name. A login may hold hyphens, so no name is just split."""
    named = CLONES.fullmatch(folder)
    if named and any(clone.lower().startswith(prefix := f"{named[1] or named[2]}-".lower()) for clone in clones):
        return prefix
    names, wanted = [clone.lower() for clone in clones], {login.lower() for login in logins}
    listed = Counter(
        name[: cut.end()] for name in names for cut in re.finditer("-", name) if name[cut.end() :] in wanted
    )
    if listed and wanted.isdisjoint(names):
        return min(listed, key=lambda prefix: (-listed[prefix], len(prefix)))
    title = "|".join(re.escape(title).replace("_", "[-_]") for title in titles)
    starts = {match[0] if (match := re.match(rf"(?:.*?-)??(?:{title})-(?=.)", name)) else "" for name in names}
    return starts.pop() if title and len(starts) == 1 and len(names) > 1 else ""
