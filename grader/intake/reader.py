"""Reads a notebook file into a program for each exercise. It runs in a guest, and runs no student code."""

import __future__

import ast
import contextlib
import marshal
import platform
import re

from grader.intake import notebook, syntax
from grader.intake.names import names_of
from grader.intake.notebook import Cell
from grader.intake.plan import Parsed, Planner
from grader.intake.records import Lost, Outline, Reading, Statement
from grader.intake.written import written_answers
from grader.results import Excerpt

MAX_LISTED = 12
MAX_OWN = 2000
DEFINITION = re.compile(r"^[ \t]{0,40}(?:def|class)[ \t]+(\w+)|^(\w+)[ \t]*(?::[^=\n]{0,99})?=", re.MULTILINE)
HEADER = re.compile(r"^[ \t]*(def|class) \w+[(:]", re.MULTILINE)
# What `release` adds to a notebook for the public checks. It is not the student's own, wherever it stands.
FROM_THE_KIT = re.compile(r"import grader\.kit$|grader\.kit\.\w+\(|(def )?find_the_kit\(")


def read(data: bytes, outline: Outline) -> Reading:
    cells = notebook.cells(data)
    by_cell, errors = _parse_code(cells, outline)
    notes = [f"Cell {number} {problem}" for number, problem in errors.items()]
    parsed = _parse(Cell(0, "code", outline.prelude), outline)
    lost: dict[str, Lost] = {}
    names, prose = set(), []
    for cell in cells:
        own, problem = by_cell.get(cell.number, []), errors.get(cell.number)
        if cell.kind != "code":
            problem = f"is a {'raw' if cell.kind == 'raw' else 'Markdown'} cell, so it never runs. Make it a code cell."
        defined = {first or second for first, second in DEFINITION.findall(cell.source)} if problem else set()
        for name in defined:
            # Prose quotes code, so it never hides the reason that a code cell gave.
            if cell.kind == "code" or name not in lost:
                source = Excerpt(cell.number, 1, cell.source[:20_000])
                lost[name] = Lost(f"`{name}` is in cell {cell.number}, which {problem}", source)
        names |= defined.union(*(statement.names.binds for statement in own))
        parsed += [statement for statement in own if not _is_stub(statement, outline)]
        is_code = cell.kind == "code" and (cell.source in outline.trials or HEADER.search(cell.source))
        if not (is_code or defined.intersection(outline.exercises) or any(statement.supplied for statement in own)):
            prose.append(cell)

    # Code that runs apart from the notebook counts only where nothing else defines the name.
    lasting = {name for each in parsed if not (each.apart or each.from_the_lesson) for name in each.names.binds}
    parsed = [each for each in parsed if not (each.apart and lasting & (each.names.binds | each.names.alters))]
    planner = Planner(parsed, outline.exercises)
    programs = {name: planner.program(name) for name in outline.exercises}
    as_written = {name: planner.program(name, as_written=True) for name in outline.exercises}
    needed = {number for program in programs.values() for number in program.statements}
    if asking := [parsed[number].source.cell for number in sorted(needed) if "input" in parsed[number].names.reads]:
        notes.append(f"Cell {asking[0]} calls input(), which nobody answers in grading. It gave '', or 1 as a number.")
    theirs = [number for number, statement in enumerate(parsed) if not statement.from_the_lesson][:MAX_OWN]
    # The prelude imports Matplotlib for the experiments, and that takes longer than grading a whole notebook.
    wanted = {name for number in theirs for name in parsed[number].names.reads}
    theirs = [n for n in theirs if parsed[n].source.cell or not wanted.isdisjoint(parsed[n].names.binds)]
    titles = (line for cell in cells if cell.kind != "code" for line in cell.source[:200].split("\n") if line)
    return Reading(
        title=next(titles, "").strip("# "),
        names=names,
        statements={number: _compiled(parsed[number], notes) for number in sorted(needed.union(theirs))},
        programs={name: program for name, program in programs.items() if program.statements},
        as_written={name: program for name, program in as_written.items() if program != programs[name]},
        own=theirs,
        lost=lost,
        written=written_answers(prose, outline),
        notes=notes[:MAX_LISTED],
        skipped=_skipped([parsed[n] for n in range(len(parsed)) if n not in needed]),
    )


def _parse_code(cells: list[Cell], outline: Outline) -> tuple[dict[int, list[Parsed]], dict[int, str]]:
    """By cell number: the statements of the cells that matter, and what is wrong with those that do not parse."""
    code = [cell for cell in cells if cell.kind == "code"]
    parsed, errors = {}, {}
    for cell in code:
        try:
            parsed[cell.number] = [] if cell.source in outline.trials else _parse(cell, outline)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            errors[cell.number] = _syntax_error(cell, error)
    # The lesson's self-checks and experiments are most of the code, and it is rare that anything reads what they set.
    wanted = {*outline.exercises, *(name for own in parsed.values() for each in own for name in each.names.reads)}
    trials = [cell for cell in code if cell.source in outline.trials]
    if any(wanted.intersection(outline.trials[cell.source]) for cell in trials):
        parsed |= {cell.number: _parse(cell, outline) for cell in trials}
    return parsed, errors


def _parse(cell: Cell, outline: Outline) -> list[Parsed]:
    lines = cell.source.split("\n")
    parsed = []
    lasting, apart = syntax.statements(cell.source)
    for place, node in enumerate(lasting + apart):
        line, text = syntax.text_of(node, lines)
        # Statements that share a line are told apart by their own text.
        if node.col_offset and line == node.end_lineno:
            with contextlib.suppress(ValueError):  # an f-string that this Python cannot write
                text = ast.unparse(node)
        supplied = not cell.number or syntax.key(text) in outline.statements or bool(FROM_THE_KIT.match(text))
        parsed.append(Parsed(node, Excerpt(cell.number, line, text), names_of(node), supplied, place >= len(lasting)))
    return parsed


def _compiled(statement: Parsed, notes: list[str]) -> Statement:
    """Annotations are not evaluated, so that a type from a missing library costs nothing."""
    file, flags = f"<cell {statement.source.cell}>", __future__.annotations.compiler_flag
    try:
        code = compile(ast.Module([statement.node], []), file, "exec", flags, dont_inherit=True)
    except (SyntaxError, RecursionError) as error:  # such as `break` outside a loop, which parses
        line = getattr(error, "lineno", None) or statement.source.line
        notes.append(f"Cell {statement.source.cell} has a syntax error on line {line}: {error.args[0]}.")
        code = compile("\n" * (line - 1) + f"raise SyntaxError({str(error.args[0])!r})", file, "exec")
    names = statement.names
    return Statement(
        statement.source, marshal.dumps(code), sorted(names.binds), sorted(names.imports), statement.supplied
    )


def _is_stub(statement: Parsed, outline: Outline) -> bool:
    """An untouched stub is no answer, so it does not replace one that the student put above it."""
    match statement.node:
        case ast.FunctionDef(name, body=[*before, ast.Raise(ast.expr() as error)]) if name in outline.exercises:
            unfinished = "NotImplementedError" in names_of(error).reads
            return unfinished and (statement.supplied or not any(map(_is_code, before)))
        case ast.ClassDef(name) if name in outline.exercises:
            return statement.supplied
    return False


def _is_code(node: ast.stmt) -> bool:
    return not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _syntax_error(cell: Cell, error: Exception) -> str:
    if not isinstance(error, SyntaxError) or not error.lineno:
        return "has a syntax error: Python cannot read it."
    text = "".join(cell.source.split("\n")[error.lineno - 1 : error.lineno]).strip()[:120]
    return (
        f"has a syntax error on line {error.lineno}, for Python {platform.python_version()}: {error.msg}.\n    {text}"
    )


def _skipped(statements: list[Parsed]) -> str:
    """A note on the student's own statements that would have done something."""
    places = [
        f"cell {s.source.cell}, line {s.source.line}: {s.source.text.strip().partition(chr(10))[0][:60]}"
        for s in statements
        if not (s.supplied or s.only_defines or "get_ipython" in s.names.reads)
        if any(isinstance(node, ast.Call | ast.While | ast.For | ast.Raise) for node in ast.walk(s.node))
    ]
    if len(places) > MAX_LISTED:
        places[MAX_LISTED:] = [f"and {len(places) - MAX_LISTED} more"]
    heading = "These top-level statements were skipped, at no cost in points, because no answer needs them:"
    return "\n    ".join([heading, *places]) if places else ""
