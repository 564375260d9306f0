import ast

import pytest

from grader.intake.names import names_of
from grader.intake.plan import Parsed, Planner
from grader.results import Excerpt


def kept(source):
    nodes = ast.parse(source).body
    parsed = [Parsed(node, Excerpt(1, node.lineno, ""), names_of(node), False) for node in nodes]
    return [nodes[number] for number in Planner(parsed, ["answer"]).program("answer").statements]


def result(nodes):
    namespace = {}
    exec(compile(ast.Module(nodes, []), "notebook", "exec"), namespace)
    return namespace["answer"]()


@pytest.mark.parametrize(
    "setup",
    [
        "X = 1\nX += 1",
        "X = []\nfor i in range(3): X.append(i)",
        "X = {}\nX['a'] = 1",
        "X = [[0]]\nrow = X[0]\nrow[0] = 5",
        "X = [[0]]\nfor row in X: row.append(1)",
        "X = [2, 1]\ndef tidy(items): items.sort()\ntidy(X)",
        "def setup():\n    global X\n    X = 4\ndef main(): setup()\nmain()",
        "X = []\ndef register(f): X.append(f.__name__)\n@register\ndef plugin(): pass",
        "X = []\nclass Plugin:\n    X.append(1)",
        "X = []\nclass Plugin:\n    def __init__(self): X.append(1)\nPlugin()",
        "class C:\n    x = 1\nC.x = 2\nX = C.x",
        "class C:\n    x = 1\n    @classmethod\n    def bump(cls): cls.x += 1\nC.bump()\nX = C.x",
        "class C:\n    x = 1\ndef bump(c): c.x += 1\nbump(C)\nX = C.x",
        "def f(): pass\nf.x = 3\nX = f.x",
        "def f(): pass\ndef setup(): f.x = 3\nsetup()\nX = f.x",
        "from math import *\nX = pi",
        "globals()['X'] = 1",
        "exec('X = 1')",
        "Y = 2\nX = eval('Y')",
        "try:\n    import not_installed as X\nexcept ImportError:\n    X = None",
        "print(X := 3)",
        "[X := n for n in range(3)]",
        "N = 3\nX = [n * N for n in range(N)]",
        "D = 2\ndef f(D=D): return D\nX = f()",
        "match (1, 2):\n    case (_, X): pass",
        "match {'a': 1}:\n    case {**X}: pass",
        "import contextlib\nwith contextlib.nullcontext(7) as X: pass",
        "def f(): return 1\ndef f(old=f): return old() + 1\nX = f()",
        "def f(): return 1\nX = f()\ndef f(): return 2",
    ],
)
def test_the_answer_is_as_if_everything_had_run(setup):
    source = f"{setup}\ndef answer(): return X"
    assert result(kept(source)) == result(ast.parse(source).body)


@pytest.mark.parametrize(
    "experiment",
    [
        "while True: pass",
        "for s in range(10**9): total = s * GAMMA",
        "results = [answer() for _ in range(10**9)]",
        "def compare(): answer(); TABLE.clear()\ncompare()",
        "for seed in range(10**9): TABLE = [seed]; answer()",
        "import matplotlib.pyplot as plt\nplt.plot([GAMMA])",
        "answer = answer()",
        "print(math.pi)",
    ],
)
def test_experiments_are_left_out(experiment):
    source = "import math\nGAMMA = 0.9\nTABLE = [1]\ndef answer():\n    s = math.e\n    return s * GAMMA * TABLE[0]\n"
    assert len(kept(source + experiment)) == 4
