import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.intake import newer


@pytest.mark.parametrize(
    "source, value",
    [
        ('x = f"{d["n"]:.{d["n"]}f} {{}} {d["n"]!r:>3}"', "2.00 {}   2"),
        ('x = f"{"\\n".join(["a", "}"])}"', "a\n}"),
        ('x = f"{f"{f"{1 != 2}"}"}" "{d}"', "True{d}"),
        ('x = f"{d["n"] = }"', 'd["n"] = 2'),
        ("x = rf'\\{d['n']}' f'\\N{DIGIT ONE}'  # it's", "\\21"),
        ('x = f"{1 +  # one "\n    1}"', "2"),
        ('x = f"""{"""a"""}"\n{ {1: 2}[1] }"""', 'a"\n2'),
        ("type Row[T] = list[T]\ndef f[T: (int, list[int])](a): return a\nclass C[T]: pass\nx = f(3)", 3),
        ("try: d[0]\nexcept KeyError, IndexError: x = 4", 4),
    ],
)
def test_newer_syntax_means_the_same_and_keeps_its_lines(source, value):
    tree, names = newer.parse(source + "\nlast = 1"), {"d": {"n": 2}}
    exec(compile(tree, "cell", "exec"), names)
    assert names["x"] == value
    assert tree.body[-1].lineno == source.count("\n") + 2


@pytest.mark.parametrize("line", ['f"{d["n"]"', 'f"{1 +}"', 'f"{}"', "'open", "if x"])
def test_an_error_is_still_an_error_on_its_own_line(line):
    with pytest.raises(SyntaxError) as error:
        newer.parse(f'f"{{d["n"]}}"\n{line}\nlast = 1')
    assert error.value.lineno == 2


@given(st.lists(st.sampled_from(["{a}", "{a!r:>{b}}", "{{", "}}", "{a=}", "{a['k']}", "#", "\\\\", '\\"', "'", ":"])))
def test_what_this_python_can_parse_is_unchanged(pieces):
    source = 'f"' + "".join(pieces) + '"'
    assert ast.dump(newer.parse(source)) == ast.dump(ast.parse(source))
