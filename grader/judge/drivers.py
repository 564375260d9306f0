"""Drivers: the apparatus for an answer that takes or returns objects, such as a network or a buffer.

A driver is a function in an assignment's drivers.py. It gets the answer and plain arguments, puts the
answer to use, and returns plain data. The whole file is sent to the guest, so it must hold no answers.
"""

import ast
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.judge.words import show

FILE = "drivers.py"


@dataclass(frozen=True)
class Driver:
    source: str
    name: str
    scene: str  # its docstring, in which {name} stands for an argument
    parameters: list[str]

    def title(self, args: dict[str, Any]) -> str:
        return self.scene.format(**{name: show(value) for name, value in args.items()})


class Drivers:
    """The functions of the drivers.py that is beside the caller, as attributes."""

    def __init__(self) -> None:
        path = Path(sys._getframe(1).f_code.co_filename).with_name(FILE)
        source = path.read_text(encoding="utf-8-sig")
        for node in ast.parse(source, path).body:
            if isinstance(node, ast.FunctionDef):
                scene = " ".join((ast.get_docstring(node) or "").split())
                setattr(self, node.name, Driver(source, node.name, scene, [arg.arg for arg in node.args.args]))
