"""Numbers, arrays and calls as feedback shows them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from grader.envs import TabularEnv
from grader.sandbox.props import Lookup, Script, Stream
from grader.sandbox.wire import Members, Opaque


def show(value: Any, depth: int = 0) -> str:
    if isinstance(value, np.ndarray) and value.size > 60:
        return f"<an array of shape {value.shape}>"
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Lookup | Stream | Script):
        return "<a function>"
    if isinstance(value, Opaque):
        return f"<a {value.kind}>"
    if isinstance(value, str | bytes):
        return ascii(value[:80])
    if isinstance(value, Members):
        return f"{{{show(value.items, depth)[1:-1]}}}" if value.items else "set()"
    if isinstance(value, list | tuple):
        items = [show(item, depth + 1) for item in value[: 12 if depth < 3 else 0]]
        text = ", ".join(items + ["..."] * (len(items) < len(value)))[:400]
        return f"({text})" if isinstance(value, tuple) else f"[{text}]"
    if isinstance(value, dict):
        pairs = [f"{show(key, 2)}: {show(value[key], depth + 1)}" for key in list(value)[: 6 if depth < 3 else 0]]
        return "{" + ", ".join(pairs + ["..."] * (len(pairs) < len(value)))[:400] + "}"
    return f"{value + 0:.5g}" if isinstance(value, float) else str(value)[:100]


def settings(args: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={show(value)}" for name, value in args.items() if not isinstance(value, TabularEnv))


def legend(args: Mapping[str, Any]) -> str:
    """What the functions among the arguments give, so that a student can work the case by hand."""
    sentences = []
    for name, value in args.items():
        if isinstance(value, Lookup) and not isinstance(value.values[0], list):
            sentences.append(f"Here `{name}` gives {show((value.values * 3)[:5])[1:-1]}, ... for 0, 1, 2, ...")
        elif isinstance(value, Script):
            sentences.append(f"Here `{name}` picks {show(value.actions)[1:-1]} in turn.")
        elif isinstance(value, Stream) and isinstance(value.values[0][0], float):
            calls = (f"{name}({key}) gives {show(row[:5])[1:-1]}" for key, row in enumerate(value.values[:5]))
            sentences.append(f"Call by call, {'; '.join(calls)}.")
    return " ".join(sentences)


def kind_of(value: Any) -> str:
    """What came back, for when it is the wrong sort of thing."""
    if value is None:
        return "None (is a `return` missing?)"
    if isinstance(value, dict):
        return "a dict"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, list | tuple):
        array = as_array(value)
        return f"a {type(value).__name__} of " + (f"{len(value)} items" if array is None else f"shape {array.shape}")
    return f"the float {value!r}" if isinstance(value, float) else show(value)


def as_array(value: Any) -> np.ndarray | None:
    """`value` as an array of floats, if it is a number or any regular nest of them."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None
