"""A code cell's text to Python statements, with IPython's own syntax taken out and line numbers kept."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator

OTHER_LANGUAGES = "bash sh shell cmd system sx ! script html HTML javascript js latex markdown svg perl ruby sql R"
DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def statements(source: str) -> list[ast.stmt]:
    """Raises SyntaxError if the cell would not run in a notebook either."""
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError):
            tree = _parsed(_without_magics(source))
    return list(_flattened(tree.body))


def text_of(node: ast.stmt, lines: list[str]) -> tuple[int, str]:
    """The first line's number and the whole lines of a statement, with its decorators."""
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return first, "\n".join(lines[first - 1 : node.end_lineno])


def key(text: str) -> str:
    """The same for two copies of a statement."""
    return " ".join(text.split())


def _parsed(source: str) -> ast.Module:
    """Python 3.12 allows f-strings that 3.11 does not. One in a print is no reason to lose an answer."""
    lines = source.split("\n")
    while True:
        try:
            return ast.parse("\n".join(lines))
        except SyntaxError as error:
            at = min((error.lineno or 1), len(lines)) - 1
            line = re.fullmatch(r"(\s*)print\(.*\)\s*", lines[at])
            if sys.version_info >= (3, 12) or "f-string" not in error.msg or not line:
                raise
            lines[at] = f"{line[1]}pass"


def _without_magics(source: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    while magic := re.match(r"((?:[ \t]*(?:#.*)?\n)*)[ \t]*%%(\S+)(.*)", source):
        body = source[magic.end() :]
        if magic[2] in ("writefile", "file") and (words := magic[3].split()):
            # A module of helpers. Naming __builtins__ has it always run: see names.DYNAMIC.
            mode = "a" if len(words) > 1 else "w"
            return f"open({words[-1]!r}, {mode!r}).write({body[1:]!r}) and __builtins__"
        source = "" if magic[2] in OTHER_LANGUAGES.split() else magic[1] + body
    source = re.sub(r"(?m)^([ \t]*(?:[\w, ]+=[ \t]*)?)%time[ \t]+", r"\1", source)
    # The transformer drops blank lines at the top.
    blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
    python: str = TransformerManager().transform_cell(source)
    return "\n" * blank_lines + python


def _flattened(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Splits statements whose parts should succeed, fail or be skipped apart."""
    for node in body:
        match node:
            case ast.If(test=ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), body=inner):
                yield from _flattened(inner)
            case ast.Try(body=inner) | ast.With(body=inner):
                # Its definitions also stand alone first, so that they outlast whatever else the block does.
                yield from _flattened([part for part in inner if isinstance(part, DEFINITIONS)])
                yield node
            case ast.Import(names):
                yield from (ast.copy_location(ast.Import([name]), node) for name in names)
            case ast.ImportFrom(module, names, level):
                yield from (ast.copy_location(ast.ImportFrom(module, [name], level), node) for name in names)
            case _:
                yield node
