"""Says how a result differs from the reference's. Numbers are compared to a tolerance, and containers item by item."""

from typing import Any

import numpy as np

from grader.judge.words import as_array, kind_of, show
from grader.sandbox.wire import Members, Opaque

# Room for float32, and for sums taken in another order.
TOLERANCE = 1e-4


def differs(theirs: Any, ours: Any, tolerance: float = TOLERANCE) -> Any:
    """Where the two are not close. Equal infinities are close, and so are two nans."""
    theirs, ours = np.asarray(theirs, dtype=float), np.asarray(ours, dtype=float)
    with np.errstate(all="ignore"):
        close = abs(theirs - ours) < tolerance * (1 + abs(ours))
    return ~(close | (theirs == ours) | ((theirs != theirs) & (ours != ours)))


def is_near(theirs: Any, ours: Any) -> bool:
    """Whether no number is out by more than a tenth of the largest."""
    if isinstance(ours, tuple):
        return _is_sequence(theirs) and len(theirs) == len(ours) and all(map(is_near, theirs, ours))
    theirs, ours = as_array(theirs), as_array(ours)
    if theirs is None or ours is None or theirs.shape != ours.shape:
        return False
    with np.errstate(all="ignore"):
        return bool((abs(theirs - ours) <= abs(ours).max(initial=0) / 10).all())


def opaque_part(value: Any) -> Opaque | None:
    """An object inside the value that cannot be compared, if there is one."""
    if isinstance(value, dict | Members):
        value = list(value.values()) if isinstance(value, dict) else value.items
    if isinstance(value, list | tuple):
        return next(filter(None, map(opaque_part, value)), None)
    return value if isinstance(value, Opaque) else None


def result_difference(theirs: Any, ours: Any, ties: Any, tolerance: float) -> str | None:
    """Words that follow the call, as in "should return 3; yours returns 4." A tuple is several results."""
    if not isinstance(ours, tuple):
        return _one_result(theirs, ours, ties, tolerance)
    if not _is_sequence(theirs) or len(theirs) != len(ours):
        return f"should return {len(ours)} values; yours returns {kind_of(theirs)}."
    for number, pair in enumerate(zip(theirs, ours), 1):
        if fault := _one_result(*pair, ties, tolerance):
            return f"returns {len(ours)} values. For value {number}, it {fault}"
    return None


def observation_difference(seen: Any, expected: dict[str, Any], tolerance: float) -> str | None:
    """The same for what a driver observed."""
    for label, our_value in expected.items():
        their_value = seen.get(label) if isinstance(seen, dict) else None
        theirs, ours = as_array(their_value), as_array(our_value)
        if isinstance(our_value, bool):  # its label is the complaint itself
            if theirs is None or theirs.ndim or theirs != ours:
                return f"it should be that {label}." if our_value else f"{label}."
        elif theirs is None or ours is None:
            if found := _first_difference(their_value, our_value, tolerance):
                path, yours, wanted = found
                return f"{label}{path} should be {show(wanted)}; yours is {kind_of(yours)}."
        elif theirs.shape != ours.shape and max(theirs.ndim, ours.ndim) > 1:
            return f"{label} should have the shape {ours.shape}; yours has {theirs.shape}."
        elif theirs.shape != ours.shape or (wrong := differs(theirs, ours, tolerance)).any():
            if theirs.shape != ours.shape or ours.size <= 12:
                return f"{label} should be {show(our_value)}; yours is {show(their_value)}."
            at = tuple(np.argwhere(wrong)[0].tolist())
            return f"{label} should have {show(ours[at])} at {list(at)}; yours has {show(theirs[at])}."
    return None


def _one_result(their_value: Any, our_value: Any, ties: Any, tolerance: float) -> str | None:
    theirs, ours = as_array(their_value), as_array(our_value)
    if ours is None:
        if not (found := _first_difference(their_value, our_value, tolerance)):
            return None
        path, yours, wanted = found
        if path:
            return f"should have {show(wanted)} at {path}; yours has {show(yours)}."
        return f"should return {show(wanted)}; yours returns {kind_of(yours) if yours is None else show(yours)}."
    if theirs is None or theirs.shape != ours.shape:
        wanted = f"an array of shape {ours.shape}" if ours.ndim else f"the number {show(our_value)}"
        if ours.ndim == 1 and ours.size <= 12 and theirs is not None and theirs.ndim == 1:
            return f"should return {ours.size} items, {show(ours)}; yours returns {theirs.size}, {show(theirs)}."
        return f"should return {wanted}; yours returns {kind_of(their_value)}."
    wrong = differs(theirs, ours, tolerance)
    if ties is not None and np.asarray(our_value).dtype.kind == "i" and ours.shape == np.shape(ties)[:-1]:
        pairs = np.stack([theirs, ours], axis=-1)
        if np.isin(pairs, range(np.shape(ties)[-1])).all():
            worth = np.take_along_axis(np.asarray(ties), pairs.astype(int), axis=-1)
            wrong = differs(worth[..., 0], worth[..., 1], 1e-6)
    if not wrong.any():
        return None
    if ours.size <= 8:
        return f"should return {show(ours)}; yours returns {show(theirs)}."
    at = tuple(np.argwhere(wrong)[0].tolist())
    return f"should have {show(ours[at])} at {list(at)}; yours has {show(theirs[at])}."


class _Absent:
    def __str__(self) -> str:
        return "nothing"


def _first_difference(theirs: Any, ours: Any, tolerance: float, path: str = "") -> tuple[str, Any, Any] | None:
    """The first place at which they differ, written as `[3]['key']`, with what each has there."""
    absent = _Absent()
    if isinstance(ours, dict) and isinstance(theirs, dict):
        pairs = [(key, theirs.get(key, absent), ours.get(key, absent)) for key in ours | theirs]
    elif _is_sequence(ours) and _is_sequence(theirs):
        padded = ([*items, absent] for items in (theirs, ours))
        pairs = [(index, *pair) for index, pair in enumerate(zip(*padded))]
    elif isinstance(ours, Members) and isinstance(theirs, Members):
        same = (
            len(theirs.items) == len(ours.items)
            and _includes(theirs, ours, tolerance)
            and _includes(ours, theirs, tolerance)
        )
        return None if same else (path, theirs, ours)
    elif all(isinstance(value, int | float | np.number | np.bool_) for value in (theirs, ours)):
        return (path, theirs, ours) if differs(theirs, ours, tolerance) else None
    else:
        return None if type(theirs) is type(ours) and theirs == ours else (path, theirs, ours)
    found = (_first_difference(yours, wanted, tolerance, f"{path}[{show(key)}]") for key, yours, wanted in pairs)
    return next(filter(None, found), None)


def _includes(whole: Members, part: Members, tolerance: float) -> bool:
    exact = set(map(repr, whole.items))
    rest = (item for item in part.items if repr(item) not in exact)
    return all(any(not _first_difference(other, item, tolerance) for other in whole.items) for item in rest)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
