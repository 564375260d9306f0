"""Reads a notebook file into a program for each exercise. It runs in a guest, and runs no student code."""

import ast
import contextlib
import marshal
import platform
import re
from collections.abc import Mapping
from dataclasses import replace

from grader.intake import notebook, syntax
from grader.intake.modules import Modules
from grader.intake.names import names_of
from grader.intake.notebook import Cell
from grader.intake.plan import Parsed, Planner
from grader.intake.records import Lost, Outline, Program, Reading, Statement
from grader.intake.trivial import is_trivial, reads_its_arguments
from grader.intake.written import written_answers
from grader.results import Excerpt

MAX_LISTED = 12
MAX_OWN = 2000
DEFINITION = re.compile(r"^[ \t]{0,40}(?:def|class)[ \t]+(\w+)|^(\w+)[ \t]*(?::[^=\n]{0,99})?=", re.MULTILINE)
HEADER = re.compile(r"^[ \t]*(def|class) \w+[(:]", re.MULTILINE)
# What `release` adds to a notebook for the public checks. It is not the student's own, wherever it stands.
FROM_THE_KIT = re.compile(r"import grader\.kit$|grader\.kit\.\w+\(|(def )?find_the_kit\(")


def read(data: bytes, outline: Outline, helpers: Mapping[str, bytes] = {}, label: str = "") -> Reading:
    cells, modules = notebook.cells(data), Modules(helpers)
    if helpers or label:
        cells = [replace(c, source=modules.importing(c.source), label=label.format(c.number)) for c in cells]
    by_cell, errors = _parse_code(cells, outline)
    notes = [f"{cells[number - 1].place.capitalize()} {problem}" for number, problem in errors.items()]
    parsed = _parse(Cell(0, "code", outline.prelude), outline)
    lost: dict[str, Lost] = {}
    stubs: dict[str, Lost] = {}
    names, prose = set(), []
    for cell in cells:
        own, problem = by_cell.get(cell.number, []), errors.get(cell.number)
        if cell.kind != "code":
            problem = f"is a {'raw' if cell.kind == 'raw' else 'Markdown'} cell, so it never runs. Make it a code cell."
        defined = {first or second for first, second in DEFINITION.findall(cell.source)} if problem else set()
        for name in defined:
            # Prose quotes code, so it never hides the reason that a code cell gave.
            if cell.kind == "code" or name not in lost:
                source = Excerpt(cell.number, 1, cell.source[:20_000], cell.label)
                lost[name] = Lost(f"`{name}` is in {cell.place}, which {problem}", source)
        names |= defined.union(*(statement.names.binds for statement in own))
        for statement in own:
            if _is_stub(statement, outline):
                stubs |= {
                    name: Lost(f"`{name}` is still the stub.", statement.source, "trivial")
                    for name in statement.names.binds
                }
            else:
                parsed.append(statement)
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
    if asking := [parsed[number].source.place for number in sorted(needed) if "input" in parsed[number].names.reads]:
        notes.append(
            f"{asking[0].capitalize()} calls input(), which nobody answers in grading. It gave '', or 1 as a number."
        )
    theirs = [number for number, statement in enumerate(parsed) if not statement.from_the_lesson][:MAX_OWN]
    # The prelude imports Matplotlib for the experiments, and that takes longer than grading a whole notebook.
    wanted = {name for number in theirs for name in parsed[number].names.reads}
    theirs = [n for n in theirs if parsed[n].source.cell or not wanted.isdisjoint(parsed[n].names.binds)]
    titles = (line for cell in cells if cell.kind != "code" for line in cell.source[:200].split("\n") if line)
    used = {number: parsed[number] for number in sorted(needed.union(theirs))}

    def finished(name: str, program: Program) -> Program:
        own = [parsed[number] for number in program.statements]
        answer = [each.node for each in own if name in each.names.binds]
        imported = modules.statements_for({module for each in own for module in each.names.imports})
        trivial = len(answer) == 1 and is_trivial(answer[0])
        earnest = not trivial and any(map(reads_its_arguments, answer))
        return Program(imported + program.statements, program.uses, trivial, earnest=earnest)

    as_written = {name: finished(name, program) for name, program in as_written.items() if program != programs[name]}
    programs = {name: finished(name, program) for name, program in programs.items() if program.statements}
    notes += modules.problems
    return Reading(
        title=next(titles, "").strip("# "),
        names=names,
        statements={number: _compiled(statement, notes) for number, statement in (modules.parsed | used).items()},
        programs=programs,
        as_written=as_written,
        own=theirs,
        lost={name: stub for name, stub in stubs.items() if name not in programs} | lost,
        written=written_answers(prose, outline),
        notes=notes[:MAX_LISTED],
        skipped=_skipped([parsed[n] for n in range(len(parsed)) if n not in needed]),
        repeated=_repeated(parsed, outline),
    )


def _repeated(parsed: list[Parsed], outline: Outline) -> dict[str, list[str]]:
    places: dict[str, list[str]] = {name: [] for name in outline.exercises}
    for statement in parsed:
        if isinstance(statement.node, ast.FunctionDef | ast.ClassDef) and statement.node.name in places:
            places[statement.node.name].append(f"{statement.source.place}, line {statement.source.line}")
    return {name: found[-MAX_LISTED:] for name, found in places.items() if len(found) > 1}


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
        source = Excerpt(cell.number, line, text, cell.label)
        parsed.append(Parsed(node, source, names_of(node), supplied, place >= len(lasting)))
    return parsed


def _compiled(statement: Parsed, notes: list[str]) -> Statement:
    source, names = statement.source, statement.names
    try:
        code = syntax.compiled(statement.node, source.cell)
    except (SyntaxError, RecursionError) as error:  # such as `break` outside a loop, which parses
        line = getattr(error, "lineno", None) or source.line
        notes.append(f"There is a syntax error in {source.place}, on line {line}: {error.args[0]}.")
        raising = ast.parse("\n" * (line - 1) + f"raise SyntaxError({str(error.args[0])!r})").body[0]
        code = syntax.compiled(raising, source.cell)
    binds, imports = sorted(names.binds), sorted(names.imports)
    return Statement(source, marshal.dumps(code), binds, imports, statement.supplied, statement.module)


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
        f"{s.source.place}, line {s.source.line}: {s.source.text.strip().partition(chr(10))[0][:60]}"
        for s in statements
        if not (s.supplied or s.only_defines or "get_ipython" in s.names.reads)
        if any(isinstance(node, ast.Call | ast.While | ast.For | ast.Raise) for node in ast.walk(s.node))
    ]
    if len(places) > MAX_LISTED:
        places[MAX_LISTED:] = [f"and {len(places) - MAX_LISTED} more"]
    heading = "These top-level statements were skipped, at no cost in points, because no answer needs them:"
    return "\n    ".join([heading, *places]) if places else ""
