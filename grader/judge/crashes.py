"""Explains an exception in the student's code: where it was raised, and its likely cause."""

import errno
import re
from collections.abc import Iterable, Mapping

from grader.intake.records import Lost
from grader.results import Excerpt, Failure
from grader.sandbox.host import Stopped
from grader.sandbox.protocol import Raised

LIMITS = {errno.EAGAIN: "processes", errno.EMFILE: "open_files", errno.EFBIG: "files"}
OLD_GYM = (
    "This is the old Gym API. In Gymnasium, env.reset() returns (state, info), and env.step(action) returns "
    "five values: (state, reward, terminated, truncated, info)."
)
NO_GPU = (
    "Your code asks for a GPU, and the grader runs this exercise on a CPU. Remove `.cuda()`, or choose the "
    "device with torch.cuda.is_available()."
)
OTHER_DEVICE = (
    "On a GPU, every tensor in a calculation has to be there. Make new ones with `device=` of a tensor that you were "
    "given, and call `.cpu()` before going to NumPy."
)
# Each pattern is searched for in Python's own words for the error, followed by the lines that it came through.
HINTS = {
    r"(?s)values to unpack.*\.(step|reset)\(|cannot unpack non-iterable.*\.(step|reset)\(": OLD_GYM,
    r"(?s)not \(\d+, \{\}\)|unhashable type: 'dict'|has no attribute 'seed'.*env\.seed": OLD_GYM,
    r"No module named 'gym'|name 'gym' is not defined": "The old `gym` package is not used here. " + OLD_GYM,
    r"device-side assert": "An index was out of range.",
    r"(?i)\A[^\n]*(\bcuda\b|nvidia driver)": NO_GPU,
    r"^ModuleNotFoundError": (
        "That library is not installed for grading, and no file of that name was handed in. "
        "The notebook lists the libraries that are."
    ),
    r"(?s)^NotImplementedError.*\nraise NotImplementedError[^\n]*\Z": (
        "The stub's `raise NotImplementedError` is still there: finish the function."
    ),
    r"(?i)^OverflowError|contain NaN": (
        "A number overflowed, or 0 was divided by 0. exp(x) overflows for x above about 709, and is 0 far below 0."
    ),
    r"^SystemExit": "exit() ends the whole program. Use `return` to leave a function.",
    r"^PermissionError": (
        "The sandbox refused this. Graded code cannot use the network, signal processes, or touch files "
        "outside its own folder."
    ),
    # With no lines after it, the error is in the grader's own call.
    r"^TypeError: \w+\(\) (takes|missing|got an unexp).*$": "Keep each function's parameters as the stub has them.",
}


def limit_behind(error: Raised) -> str | None:
    if error.kind == "MemoryError" or error.errno == errno.ENOMEM:
        return "memory"
    return "threads" if "can't start new thread" in error.text else LIMITS.get(error.errno or 0)


def headline(error: Raised) -> str:
    """The error in one line, without what differs from run to run."""
    text = re.sub(r"(?<= at )0x[0-9a-f]+|\S*rlgrade-\w{8}\b", "...", " ".join(error.text[:500].split()))
    return f"{error.kind[:60]}: {text}".removesuffix(": ")


def outline(error: Raised) -> str:
    """The error's text without its names and numbers. Two writings of one mistake have the same."""
    return re.sub(r"'[^']*'|\"[^\"]*\"|\([^()]*\)|\[[^][]*\]|\d+", "", error.text[:200])[:40]


def lines_at(places: Iterable[tuple[int, int]], code: Iterable[Excerpt]) -> tuple[Excerpt, ...]:
    """The student's own lines among these cells and lines, one Excerpt each."""
    lines = {
        (part.cell, number): Excerpt(part.cell, number, text.strip()[:160], part.label)
        for part in code
        for number, text in enumerate(part.text.split("\n"), part.line)
    }
    return tuple(lines[place] for place in dict.fromkeys(places) if place in lines)


def explain(
    error: Raised, code: Iterable[Excerpt] = (), lost: Mapping[str, Lost] = {}, on_gpu: bool = False
) -> Failure:
    trace = lines_at(error.frames[-4:], code)
    report = "\n".join([headline(error), *(line.text for line in trace)])
    hints = [hint for pattern, hint in HINTS.items() if re.search(pattern, report)][:1]
    hints = [OTHER_DEVICE] if on_gpu and hints == [NO_GPU] else hints
    missing = error.name and (lost.get(error.name) or lost.get("*"))
    if missing:
        hints.insert(0, missing.reason)
    elif not hints and error.kind in ("IndexError", "TypeError", "KeyError") and _keeps_whole_reset(code):
        hints = [OLD_GYM]
    of_a_library = error.library or bool(missing and missing.cause == "library")
    return Failure(
        "library" if of_a_library else "crash",
        detail=f"Your code raised {headline(error)}",
        error=error.kind[:60],
        trace=trace,
        hint="\n".join(hints),
    )


def explain_stop(stop: Stopped) -> Failure:
    return Failure("limit", detail=f"Your code {stop}.", error=stop.cause, hint=stop.advice)


def _keeps_whole_reset(code: Iterable[Excerpt]) -> bool:
    lines = (line for part in code for line in part.text.split("\n"))
    return any(re.match(r"\s*(?!_\b)\w+\s*=\s*\w+\.reset\([^()]*\)\s*(#|$)", line[:200]) for line in lines)
