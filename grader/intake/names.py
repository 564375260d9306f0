"""What a top-level statement does with the notebook's global names."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field

# Code that mentions one of these can reach names that its text does not show. "*" is a star import.
DYNAMIC = frozenset({"*", "exec", "eval", "globals", "locals", "vars", "setattr", "__builtins__", "__main__"})
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LEAVES = (ast.Constant, ast.expr_context, ast.operator)


@dataclass
class Names:
    binds: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)  # modules, also those that its functions import
    alters: set[str] = field(default_factory=set)  # as x.a = ... or x[i] = ...
    alters_later: set[str] = field(default_factory=set)  # when a function that it defines is called
    reads: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # -> attributes used


def changed_by(source: str) -> list[str]:
    names = names_of(ast.parse(source))
    return sorted(names.binds | names.alters | names.alters_later)


def names_of(statement: ast.AST) -> Names:
    found = Names()
    declared: set[str] = set()
    waiting = [statement]
    while waiting:
        node = waiting.pop()
        children: list[ast.AST] | None = None
        # A class pattern that captures is slow, and these are most of a tree.
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Load):
                found.reads[node.id]
            else:
                found.binds.add(node.id)
            continue
        if isinstance(node, LEAVES):
            continue
        match node:
            case ast.Call(func=ast.Name(name)):
                found.reads[name].add("__call__")
            case ast.Attribute(ast.Name(name), attribute, ast.Load()):
                found.reads[name].add(attribute)
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                found.alters.update(_root(node))
            case ast.AugAssign(target=ast.Name(name)):
                found.reads[name]
            case ast.alias("*"):
                found.reads["*"]
            case ast.alias(name, alias):
                found.binds.add(alias or name.partition(".")[0])
            case ast.Import(aliases):
                found.imports.update(alias.name for alias in aliases)
            case ast.ImportFrom(str(module), aliases):
                found.imports.update([module, *(f"{module}.{alias.name}" for alias in aliases)])
            case ast.Global(names):
                declared.update(names)
            case (
                ast.arg(name)
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                found.binds.add(name)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda() | ast.ClassDef():
                children = _enter(node, found)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                _merge(names_of(ast.Tuple(list(ast.iter_child_nodes(node)))), found)  # type: ignore[arg-type]
                children = [
                    node.generators[0].iter,
                    *(n.target for n in ast.walk(node) if isinstance(n, ast.NamedExpr)),
                ]
        waiting += ast.iter_child_nodes(node) if children is None else children
    found.binds -= declared
    found.alters_later |= declared
    return found


def is_inert(node: ast.AST) -> bool:
    """Whether what the statement binds has no contents that other statements could change."""
    match node:
        case ast.ClassDef(body=body):
            return all(is_inert(part) and not isinstance(part, ast.Assign) for part in body) and not any(
                getattr(part, "decorator_list", None) for part in body
            )
        case (
            ast.Assign([ast.Name() | ast.Tuple([ast.Name(), *_])], value)
            | ast.AnnAssign(ast.Name(), value=value)
            | ast.Expr(value)
        ):
            fixed = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp, ast.operator, ast.unaryop, ast.Load)
            return not value or isinstance(value, ast.Lambda) or all(isinstance(n, fixed) for n in ast.walk(value))
    return isinstance(node, (*FUNCTIONS, ast.Import, ast.ImportFrom, ast.Pass))


def _enter(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef, outer: Names) -> list[ast.AST]:
    """Adds what a new scope takes from outside it. Returns the parts that are evaluated outside."""
    body = [node.body] if isinstance(node, ast.Lambda) else node.body
    if not isinstance(node, ast.Lambda):
        outer.binds.add(node.name)
    if isinstance(node, ast.ClassDef):
        inner = names_of(ast.Module(node.body, []))
        inner.binds.clear()  # methods do not see a class's names
        _merge(inner, outer)
        return [*node.decorator_list, *node.bases, *node.keywords]
    spec = node.args
    given = (*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs, spec.kwarg)
    # Annotations are left out: they are never evaluated.
    parameters = [ast.arg(parameter.arg) for parameter in given if parameter]
    _merge(names_of(ast.Module([*parameters, *body], [])), outer)  # type: ignore[list-item]
    return [*getattr(node, "decorator_list", ()), *spec.defaults, *filter(None, spec.kw_defaults)]


def _merge(inner: Names, outer: Names) -> None:
    for name in inner.reads.keys() - inner.binds:
        outer.reads[name] |= inner.reads[name]
    outer.imports |= inner.imports
    outer.alters_later |= (inner.alters | inner.alters_later) - inner.binds


def _root(node: ast.AST) -> list[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []
