"""What one statement in a function reads, binds and changes, as far as its text shows.

A name is a variable's, or `.x` for the attribute x of any object.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

Function = ast.FunctionDef | ast.AsyncFunctionDef
OUTSIDE = "<outside>"  # a change to it always matters

# Methods that change their object even where their value is used. Any that is called for no value may too.
CHANGING = re.compile(r"step|reset|pop\w*|setdefault|send|\w*[^_]_")
SHOWING = re.compile(
    r"(render|close|show|save|plot|log|write|flush|print|dump|draw|display|refresh|finish|watch)\w*|to_\w+|tofile"
    r"|set_(desc|postfix)\w*|add_(scalar|histogram|text|graph|image)s?|info|debug|warning|item|numpy"
)
# Library functions that change an argument, and calls that change something that no name shows.
IN_PLACE = re.compile(r"at|shuffle|copyto|put\w*|place|fill_diagonal|heap\w+|insort\w*|next|setattr|\w*[^_]_")
ALWAYS = re.compile(r"backward|__init__|\w*seed|set_grad_enabled|exec|_?exit|quit|abort|(xavier|kaiming)_\w+")
COPYING = re.compile(r"copy|deepcopy|clone|array|tolist|astype|len|range|open|(zeros|ones|full|empty)(_like)?")


@dataclass
class Effects:
    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # in place
    shares: set[str] = field(default_factory=set)  # what it binds may be part of these
    calls: list[ast.Call] = field(default_factory=list)  # of the student's own functions


def effects_of(statement: ast.stmt, modules: set[str], own: Mapping[str, object]) -> Effects:
    """For a compound statement, those of its header alone."""
    found = Effects()
    for node in _header(statement):
        match node:
            case ast.Name(name, ast.Load()):
                found.reads.add(name)
            case ast.Name(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                found.binds.add(name)
            case ast.alias(name, alias):
                found.binds.add(alias or name.partition(".")[0])
            case ast.Attribute(attr=name, ctx=ast.Load()):
                found.reads.add(f".{name}")
            case ast.Attribute(ast.Name("self"), name):
                found.binds.add(f".{name}")
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                found.changes |= roots(node)
            case ast.Return() | ast.Raise() | ast.Yield() | ast.YieldFrom():
                found.changes.add(OUTSIDE)
            case ast.Call() if called(node) in own:
                found.calls.append(node)
            case ast.Call():
                for_no_value = isinstance(statement, ast.Expr) and statement.value is node
                found.changes |= _changed_by(node, for_no_value, modules)
    match statement:
        case ast.AugAssign(target):
            found.reads |= roots(target)
            found.changes |= roots(target)
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) | ast.For(iter=value):
            found.shares = roots(value) - modules
    return found


def called(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def roots(node: ast.AST) -> set[str]:
    """The names whose objects the expression's value may be, or be a part of."""
    match node:
        case ast.Name(name):
            return {name}
        case ast.Attribute(ast.Name("self"), name):
            return {f".{name}"}
        case ast.Attribute(value) | ast.Subscript(value) | ast.Starred(value):
            return roots(value)
        case ast.Call(func, args) if not COPYING.fullmatch(called(node)):
            return set().union(*map(roots, [*args, *([func.value] if isinstance(func, ast.Attribute) else [])]))
        case ast.Tuple(parts) | ast.List(parts) | ast.BoolOp(values=parts):
            return set().union(*map(roots, parts))
        case ast.IfExp(body=one, orelse=other):
            return roots(one) | roots(other)
    return set()


def _changed_by(call: ast.Call, for_no_value: bool, modules: set[str]) -> set[str]:
    name, out = called(call), [keyword.value for keyword in call.keywords if keyword.arg == "out"]
    if ALWAYS.fullmatch(name):
        return {OUTSIDE}
    if out:
        return roots(out[0])
    if isinstance(call.func, ast.Attribute) and (objects := roots(call.func.value) - modules):
        changing = CHANGING.fullmatch(name) or (for_no_value and not SHOWING.fullmatch(name))
        return objects if changing else set()
    if IN_PLACE.fullmatch(name) and call.args:
        return roots(call.args[0])
    return {name} if for_no_value and isinstance(call.func, ast.Name) and name not in modules else set()


def _header(statement: ast.stmt) -> Iterator[ast.AST]:
    waiting: list[ast.AST] = [statement]
    while waiting:
        yield (node := waiting.pop())
        waiting += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.stmt))
