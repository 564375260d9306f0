"""Reads the helper .py files that a notebook imports. It runs in a guest, and runs none of their code.

Their statements are loaded one by one, before the notebook's own and just like them. So one that fails or hangs
is passed over, and feedback can name a line in a helper file.
"""

import ast
import contextlib
import re
import sys
from collections.abc import Iterable, Mapping
from importlib.machinery import PathFinder
from importlib.util import decode_source, resolve_name

from grader.intake import syntax
from grader.intake.names import names_of
from grader.intake.plan import Parsed
from grader.results import Excerpt

FIRST_NUMBER = -(10**6)  # of their statements, which must come before the notebook's 0
RUN = re.compile(r"(?m)^%run +(?:-\w+ +)*['\"]?(?:\./)?([\w/]+)(?:\.py)?['\"]? *$")


class Modules:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        """Of the `files` that an import could mean, it gets the first."""
        self.files, self.paths = files, list(files)
        self.parsed: dict[int, Parsed] = {}
        self.problems: list[str] = []
        self._needed: dict[str, set[int]] = {}  # by module: its statements, and those of the helpers that it imports

    def importing(self, source: str) -> str:
        """A cell's text, with an import in place of each `%run` of a helper file."""

        def instead(run: re.Match[str]) -> str:
            module = run[1].replace("/", ".")
            return f"from {module} import *" if self._path_of(module) else run[0]

        return RUN.sub(instead, source)

    def statements_for(self, imports: Iterable[str]) -> list[int]:
        """The numbers of the statements that these imports would run, in the order in which to run them."""
        numbers: set[int] = set()
        for name in sorted(imports) if self.files else ():
            parts = name.split(".")
            for end in range(1, len(parts) + 1):
                numbers |= self._load(".".join(parts[:end]))
        return sorted(numbers)

    def _path_of(self, module: str) -> str | None:
        """The file may be in any folder, since notebooks add folders to sys.path. An installed library comes first."""
        stem, top = module.replace(".", "/"), module.partition(".")[0]
        found = (path for path in self.paths if f"/{path}".endswith((f"/{stem}.py", f"/{stem}/__init__.py")))
        if not (path := next(found, None)) or top in (*sys.stdlib_module_names, "grader", "__main__"):
            return None
        return None if PathFinder.find_spec(top, [at for at in sys.path if at.endswith("-packages")]) else path

    def _load(self, module: str) -> set[int]:
        if module in self._needed:
            return self._needed[module]
        numbers = self._needed[module] = set[int]()
        if not (path := self._path_of(module)):
            return numbers
        try:
            text = decode_source(self.files[path])
            nodes = syntax.module_statements(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self.problems.append(f"The file {path} cannot be read as Python: {error}.")
            return numbers
        package = module if path.endswith("__init__.py") else module.rpartition(".")[0]
        lines, cell = text.split("\n"), -1 - self.paths.index(path)
        for node in nodes:
            _make_imports_absolute(node, package)
            names = names_of(node)
            numbers.update(self.statements_for(names.imports))
            numbers.add(number := FIRST_NUMBER + len(self.parsed))
            source = Excerpt(cell, *syntax.text_of(node, lines), label=path)
            self.parsed[number] = Parsed(node, source, names, supplied=False, module=module)
        return numbers


def _make_imports_absolute(statement: ast.stmt, package: str) -> None:
    for node in ast.walk(statement):
        if isinstance(node, ast.ImportFrom) and node.level:
            with contextlib.suppress(ImportError):  # it would fail for the student too
                node.module, node.level = resolve_name("." * node.level + (node.module or ""), package), 0
