"""Explains an exception in the student's code: where it was raised, and its likely cause."""

import errno
import re
from collections.abc import Iterable, Mapping

from grader.intake.records import Lost
from grader.results import Excerpt
from grader.sandbox.protocol import Raised

RAISED = "Your code raised"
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
# Each pattern is searched for in the error, followed by the lines that it came through.
HINTS = {
    r"(?s)values to unpack.*\.(step|reset)\(|cannot unpack non-iterable.*\.(step|reset)\(": OLD_GYM,
    r"(?s)not \(\d+, \{\}\)|unhashable type: 'dict'|has no attribute 'seed'.*env\.seed": OLD_GYM,
    r"No module named 'gym'|name 'gym' is not defined": "The old `gym` package is not used here. " + OLD_GYM,
    r"device-side assert": "An index was out of range.",
    r"(?i)\bcuda\b|nvidia driver": NO_GPU,
    r"^ModuleNotFoundError": "That library is not installed for grading. The notebook lists the ones that are.",
    r"^NotImplementedError": "The stub's `raise NotImplementedError` is still there: finish the function.",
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


def explain(error: Raised, code: Iterable[Excerpt], lost: Mapping[str, Lost], on_gpu: bool = False) -> str:
    lines = {(part.cell, n): text for part in code for n, text in enumerate(part.text.split("\n"), part.line)}
    trace = [
        f"    cell {cell}, line {line}: {lines[cell, line].strip()[:160]}"
        for cell, line in dict.fromkeys(error.frames[-4:])
        if cell and (cell, line) in lines
    ]
    report = "\n".join([headline(error), *trace])
    causes = [hint for pattern, hint in HINTS.items() if re.search(pattern, report)][:1]
    causes = [OTHER_DEVICE] if on_gpu and causes == [NO_GPU] else causes
    if (name := re.match(r"NameError: name '(\w+)'", report)) and name[1] in lost:
        causes.insert(0, lost[name[1]].reason)
    elif not causes and _keeps_whole_reset(lines.values()) and error.kind in ("IndexError", "TypeError", "KeyError"):
        causes = [OLD_GYM]
    return "\n".join([f"{RAISED} {report}", *causes])


def _keeps_whole_reset(lines: Iterable[str]) -> bool:
    return any(re.match(r"\s*\w+\s*=\s*\w+\.reset\([^()]*\)\s*(#|$)", line[:200]) for line in lines)
