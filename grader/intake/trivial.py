"""Tells an answer that works nothing out: it returns constants or its arguments, whatever tests choose among them."""

import ast

# Calls that only copy, convert or measure a value, or fill an array with one.
IDLE_CALLS = frozenset(
    """
    int float bool list tuple dict len print array asarray tensor as_tensor from_numpy copy deepcopy clone detach
    tolist astype long size shape zeros ones full empty zeros_like ones_like full_like empty_like super __init__ get
    """.split()  # noqa: SIM905
)
WORK = (ast.For, ast.While, ast.AugAssign, ast.Compare, ast.BoolOp)


def is_trivial(definition: ast.stmt) -> bool:
    match definition:
        case ast.FunctionDef(decorator_list=[]) | ast.ClassDef(decorator_list=[]):
            return all(map(_is_idle, definition.body))
        case ast.Assign(value=ast.Lambda(body=body)):
            return _is_idle(body)
    return False


def reads_its_arguments(definition: ast.stmt) -> bool:
    """A sign of a real attempt: no parameter goes unused."""
    nodes = list(ast.walk(definition))
    read = {node.id for node in nodes if isinstance(node, ast.Name)}
    return all(node.arg in read for node in nodes if isinstance(node, ast.arg))


def _is_idle(node: ast.AST) -> bool:
    match node:
        case ast.If(body=body, orelse=orelse):
            return all(map(_is_idle, [*body, *orelse]))
        case ast.IfExp(body=chosen, orelse=other):
            return _is_idle(chosen) and _is_idle(other)
        case ast.FunctionDef(body=body):
            return all(map(_is_idle, body))
        case ast.Call(func=ast.Name(name) | ast.Attribute(attr=name)) if name not in IDLE_CALLS:
            return False
        case ast.BinOp(ast.List() | ast.Tuple() as items, ast.Mult()):
            return _is_idle(items)
        case ast.BinOp(value, ast.Mult(), ast.Constant(0 | 1)) | ast.BinOp(value, ast.Add(), ast.Constant(0)):
            return _is_idle(value)
        case ast.BinOp(ast.Constant(0), ast.Mult()):
            return True
        case ast.comprehension(iter=ast.Call(ast.Name("range"))):
            return True
        case ast.Subscript(ctx=ast.Store()) | ast.BinOp():
            return False
    return not isinstance(node, WORK) and all(map(_is_idle, ast.iter_child_nodes(node)))
