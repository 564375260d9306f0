"""Makes faulty and trivial answers from a reference, for marks.py. It shares no code with the search for edits."""

import ast
import copy
import inspect
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grader.course.exercise import Exercise

OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult, ast.Or: ast.And}
COMPARISONS = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.Lt, ast.Eq: ast.NotEq}
NAMES = {"max": "min", "argmax": "argmin", "mean": "sum", "sum": "mean", "zeros": "ones", "min": "max"}


@dataclass(frozen=True)
class Fault:
    """One node of the reference, by its place in `ast.walk`, and the field of it that is changed."""

    node: int
    field: str
    value: object
    line: int


def bare(source: str) -> str:
    """Without annotations, which never run."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return ast.unparse(tree) + "\n"


def faults(source: str, rng: random.Random) -> list[Fault]:
    """Slips of one operator, constant, name or term, in random order."""
    nodes = list(ast.walk(ast.parse(source)))
    variables = sorted({node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)})
    found = []
    for number, node in enumerate(nodes):
        changes: list[tuple[str, object]] = []
        match node:
            case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in OPERATORS:
                changes.append(("op", OPERATORS[type(op)]()))
            case ast.Compare(ops=[comparison]) if type(comparison) in COMPARISONS:
                changes.append(("ops", [COMPARISONS[type(comparison)]()]))
            case ast.Constant(bool(value)):
                changes.append(("value", not value))
            case ast.Constant(int(number_) | float(number_)):
                changes.append(("value", number_ + 1))
            case ast.Attribute(attr=name) if name in NAMES:
                changes.append(("attr", NAMES[name]))
            case ast.Name(name, ast.Load()) if name in variables and len(variables) > 1:
                changes.append(("id", rng.choice([other for other in variables if other != name])))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            changes.append(("left", ast.Constant(1)))  # a factor is forgotten
        found += [Fault(number, field, value, getattr(node, "lineno", 0)) for field, value in changes]
    rng.shuffle(found)
    return found


def with_faults(source: str, chosen: Sequence[Fault]) -> str:
    """Each statement keeps its line."""
    nodes = list(ast.walk(tree := ast.parse(source)))
    for fault in chosen:
        setattr(nodes[fault.node], fault.field, copy.deepcopy(fault.value))
    return ast.unparse(tree)


def trivial_answers(exercise: Exercise) -> Iterator[str]:
    """Answers that do nothing, or return a constant or an argument."""
    if inspect.isclass(exercise.reference):
        yield f"class {exercise.name}:\n    def __init__(self, *args, **kwargs):\n        pass"
        return
    names = list(inspect.signature(exercise.reference).parameters)
    header = f"def {exercise.name}({', '.join(f'{name}=None' for name in names)}):\n    return "
    results = ["None", "0", "1", "0.0, 0.0", f"np.zeros_like({names[0]})", f"[0.0] * len({names[0]})", *names]
    yield from (header + result for result in results)
