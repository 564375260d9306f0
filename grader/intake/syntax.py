"""A code cell's text to Python statements, with IPython's own syntax taken out and line numbers kept."""

import __future__

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator
from types import CodeType

from grader.intake import newer

CELL_MAGIC = re.compile(r"((?:[ \t]*(?:#.*)?\n)*)[ \t]*%%(\S+)(.*)")
OTHER_LANGUAGES = "bash sh shell cmd system sx ! script html HTML javascript js latex markdown svg perl ruby sql R"
LASTING = ("time", "capture", "prun", "debug", "cython")  # the cell magics whose definitions the notebook keeps
TIME = re.compile(r"^([ \t]*(?:[^=#\n]{1,99}=[ \t]*)?)%time[ \t]+", re.MULTILINE)
# Which GPU a run gets is the grader's choice.
ENV = re.compile(r"^([ \t]*)%(?:set_)?env[ \t]+(?!CUDA_)(\w+)[ \t=]+(.*)", re.MULTILINE)
AUTOMAGIC = re.compile(r"\A(\s*+)(?=(?:pip|conda|cd|ls|mkdir|run) [-\w./].*+\s*\Z)")  # a lone line needs no %
ALWAYS = "__builtins__ and "  # a statement that starts so is in every program: see names.DYNAMIC
DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def statements(source: str) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """Those whose effects last, and those that run apart from the notebook, as under %%timeit.

    Raises SyntaxError if the cell would not run in a notebook either.
    """
    with warnings.catch_warnings(action="ignore"):
        try:
            return list(_flattened(ast.parse(source).body)), []
        except (SyntaxError, ValueError):
            lasting, apart = _with_magics(source)
    return list(_flattened(lasting)), list(_flattened(apart))


def module_statements(source: str) -> list[ast.stmt]:
    """Those of a file that is imported, and so does not run what is meant for `__main__`."""
    with warnings.catch_warnings(action="ignore"):
        body = _parsed(source)
    return [part for node in body for part in ([node] if isinstance(node, ast.If) else _flattened([node]))]


def reparsed(text: str, line: int) -> ast.stmt | None:
    """The statement that `text_of` gave this text and line for, if the text can stand alone."""
    indented = text[:1].isspace()
    try:
        body = statements("if 1:\n" * indented + text)[0]
    except (SyntaxError, ValueError):
        return None
    if indented and body:
        body = getattr(body[0], "body", [])
    if not (found := [node for node in body if text_of(node, [])[0] == 1 + indented]):
        return None
    if isinstance(node := found[0], ast.Import | ast.ImportFrom):  # `statements` has split it by name
        node.names = [alias for part in found for alias in getattr(part, "names", ())]
    return ast.increment_lineno(node, line - 1 - indented)


def compiled(node: ast.stmt, cell: int) -> CodeType:
    """Annotations are not evaluated, so that a type from a missing library costs nothing."""
    flags = __future__.annotations.compiler_flag
    code: CodeType = compile(ast.Module([node], []), f"<cell {cell}>", "exec", flags, dont_inherit=True)
    return code


def text_of(node: ast.stmt, lines: list[str]) -> tuple[int, str]:
    """The first line's number and the whole lines of a statement, with its decorators."""
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return first, "\n".join(lines[first - 1 : node.end_lineno])


def key(text: str) -> str:
    """The same for two copies of a statement."""
    return " ".join(text.split())


def _with_magics(source: str) -> tuple[list[ast.stmt], list[ast.stmt]]:
    lasting = True
    while magic := CELL_MAGIC.match(source):
        body = source[magic.end() :]
        source, lasting = magic[1] + body, lasting and magic[2] in LASTING
        if magic[2] in OTHER_LANGUAGES.split():
            return [], []
        if magic[2] in ("writefile", "file"):
            writing = ast.parse(f"{ALWAYS}get_ipython().writefile({magic[3]!r}, {body[1:]!r})").body
            with contextlib.suppress(SyntaxError):
                return writing, _python(source) if ".py" in magic[3] else []
            return writing, []
    return (_python(source), []) if lasting else ([], _python(source))


def _python(source: str) -> list[ast.stmt]:
    from IPython.core.inputtransformer2 import TransformerManager

    source = AUTOMAGIC.sub(r"\1%", TIME.sub(r"\1", source))
    source = ENV.sub(lambda env: f"{env[1]}{ALWAYS}get_ipython().set_env({env[2]!r}, {env[3].strip()!r})", source)
    # The transformer drops blank lines at the top.
    blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
    source = "\n" * blank_lines + TransformerManager().transform_cell(source)
    return _parsed(source)


def _parsed(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except SyntaxError:
        return newer.parse(source).body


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
                # The guest's own display is left in place, since IPython's gives no handle without a shell.
                names = [n for n in names if (module, n.name, n.asname) != ("IPython.display", "display", None)]
                yield from (ast.copy_location(ast.ImportFrom(module, [name], level), node) for name in names)
            case _:
                yield node
