"""The operators, names and wrappings that expressions.py tries. Nothing here knows any exercise.

A rank is 1 for the commonest kinds of slip, and up to 6 for the rarest. In a template, X is the expression and Y is
a variable of the student's.
"""

import ast
from typing import Any

from grader.rewrite.scope import ARRAYS, NUMBERS
from grader.rewrite.watching import Sort

ARITHMETIC = [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Pow, ast.MatMult, ast.Mod]
OPERATORS: list[list[Any]] = [
    ARITHMETIC,
    [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq],
    [ast.In, ast.NotIn],
    [ast.Is, ast.IsNot],
    [ast.And, ast.Or],
    [ast.BitAnd, ast.BitOr],
    [ast.Not, ast.Invert, ast.USub],
]
ALIKE = [  # names that get mixed up
    "max min argmax argmin mean sum",
    "count_nonzero sum",
    "amax amin mean",
    "maximum minimum",
    "std var",
    "log log10 log2 log1p exp sqrt",
    "zeros ones empty",
    "zeros_like ones_like empty_like",
    "floor ceil round rint",
    "rand randn random normal uniform standard_normal",
    "randint integers",
    "any all",
    "int float bool",
    "int64 float32 float64 uint8 int8 int32 long float bool double",
    "array asarray",
    "append appendleft extend",
    "pop popleft",
    "cumsum cumprod",
    "sort argsort",
    "values indices",
    "cat stack",
    "ReLU Tanh Sigmoid Identity",
    "relu tanh sigmoid",
    "mse_loss huber_loss l1_loss",
    "clip_grad_norm_ clip_grad_value_",
    "observation_space action_space",
    "FloatTensor LongTensor BoolTensor",
    "no_grad enable_grad",
]
REDUCTIONS = {"max", "min", "argmax", "argmin", "mean", "sum", "std", "var", "norm", "cumsum", "any", "all", "cat"}
MAKERS = {"zeros", "ones", "full", "empty", "array", "asarray", "zeros_like", "empty_like", "full_like"}

# For a value of each sort, by rank. "; " parts the templates, and N is NumPy.
WRAPS: dict[Sort, dict[float, str]] = {
    "flag": {2: "not X", 3: "True; False"},
    "int": {
        2: "X + 1; X - 1",
        3: "not X",
        4: "-X; 1 - X; max(X, 1); 2 * X; X ** 2; 0; 1; X + 2; X - 2; float(X); range(X)",
    },
    "float": {
        3: "-X; abs(X); 1 - X; int(X); 0",
        4: "X ** 2; N.sqrt(X); 2 * X; X / 2; 1 / X; X + 1; X - 1; N.log(X); 1",
    },
    "list": {3: "X[::-1]; X[1:]; X[:-1]; list(X); N.array(X, dtype=float)", 4: "X[0]; X[-1]; len(X); sum(X); max(X)"},
    "array": {
        2.5: "X.copy(); X - X.max(); abs(X); X[::-1]; X.astype(float); X.astype(int)",
        3.5: "-X; X / X.sum(); X[:, None]; X[1:]; X[:-1]; X + 1; X - 1; X.max(); X.sum(); X.mean(); X.argmax()",
        4.5: "X ** 2; N.sqrt(X); 2 * X; X / 2; 1 - X; X[0]; N.maximum(X, 1); X.clip(0, 1); N.floor(X); N.exp(X)",
    },
    "table": {
        2.5: "X.copy(); X.T; abs(X); X.astype(float); X.astype(int)",
        3.5: "X.max(-1); X.sum(-1); X.sum(0); X.mean(0); X.argmax(-1); X.ravel(); X[..., None]; X.max(); -X",
        4.5: "X ** 2; X + 1; N.maximum(X, 1); X / X.sum(-1, keepdims=True); N.floor(X); X.clip(0, 1)",
    },
    "tensor": {
        2.5: "X.detach(); X.clone(); X.squeeze(-1); X.unsqueeze(-1); X.float()",
        3.5: "~X; 1 - X; -X; X.long(); X.bool(); X.mean(); X.relu(); X.flatten(); X.unsqueeze(0); X + 1; X - 1",
        4.5: "X ** 2; X.abs(); X.flip(1); X.max(1)[0]; 0 * X",
    },
    "other": {4: "list(X)[::-1]; X[0]"},
}
# The same with one of the student's variables: the sorts of X, the sorts of Y, the rank and the templates.
VALUES = NUMBERS | ARRAYS - {"list"}
JOINS: list[tuple[frozenset[Sort], frozenset[Sort], float, str]] = [
    (frozenset({"flag"}), frozenset({"flag"}), 2.5, "X or Y; X and not Y; X and Y; X or not Y"),
    (VALUES - {"int"}, frozenset({"flag"}), 3, "X * (not Y)"),
    (VALUES - {"int"}, frozenset({"float"}), 3.5, "Y * X"),
    (VALUES - {"int"}, frozenset({"float"}), 4.5, "X / Y; X + Y; X - Y; N.maximum(X, Y); N.minimum(X, Y)"),
    (VALUES - {"int"}, frozenset({"int"}), 5, "X / Y; X * Y; X ** Y"),
    (frozenset({"int"}), frozenset({"int"}), 5, "X + Y; X - Y; X % Y; X * Y; min(X, Y)"),
    (frozenset({"array", "table", "list"}), frozenset({"int"}), 4, "X[Y]"),
    (frozenset({"array", "table", "float"}), frozenset({"array"}), 5, "X - Y; X * Y; X + Y; X / Y"),
    (frozenset({"tensor"}), frozenset({"tensor"}), 4.5, "X * ~Y; X * Y; X + Y; X - Y; X | Y"),
]
