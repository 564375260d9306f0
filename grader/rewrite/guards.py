"""Rewrites a function so that its side code cannot make it fail, or so that its loops cannot run for ever.

The new code calls the names in HOOKS, which the editor puts among the builtins.
"""

import ast
from collections.abc import Callable, Iterator

from grader.rewrite.trees import blocks_of, made

LEFT_OUT, OPTIONAL, TICK, SEEN, NUMPY = HOOKS = ("__left_out__", "__optional__", "__tick__", "__seen__", "__numpy__")
STEP = "__step__"  # what the last env.step() gave
GUARD = f"try:\n    X\nexcept Exception:\n    {LEFT_OUT}()"


def guard(tree: ast.AST, side: set[ast.stmt]) -> None:
    """Lets each piece of side code fail, and the code go on."""
    for block, index in _outermost(tree, side.__contains__):
        block[index] = made(GUARD, block[index], X=block[index])
    for node in ast.walk(tree):
        # A log file or a progress bar may be held open around the whole algorithm.
        for item in node.items if isinstance(node, ast.With) else ():
            if item.optional_vars:
                item.context_expr = made(f"{OPTIONAL}(lambda: X)", node, X=item.context_expr)


def drop(tree: ast.AST, unwanted: Callable[[ast.stmt], bool]) -> list[ast.stmt]:
    """Takes statements out, and returns them."""
    dropped = []
    for block, index in _outermost(tree, unwanted):
        dropped.append(block[index])
        block[index] = made("pass", block[index])
    return dropped


def meter(tree: ast.AST) -> None:
    """Has each turn of a loop and each call of a function use a unit of fuel, and keeps what env.step() gives."""
    for node in list(ast.walk(tree)):
        match node:
            case ast.Assign([ast.Tuple()] as targets, ast.Call(ast.Attribute(attr="step"))):
                node.targets = [ast.copy_location(ast.Name(STEP, ast.Store()), node), *targets]
        if isinstance(node, ast.For | ast.While | ast.FunctionDef):
            node.body.insert(0, made(f"{TICK}();", node))


def is_hook(statement: ast.AST) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name(name))):
            return name in HOOKS
    return False


def _outermost(node: ast.AST, wanted: Callable[[ast.stmt], bool]) -> Iterator[tuple[list[ast.stmt], int]]:
    for holder, name in blocks_of(node):
        for index, statement in enumerate(block := getattr(holder, name)):
            if wanted(statement):
                yield block, index
            else:
                yield from _outermost(statement, wanted)
