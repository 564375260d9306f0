"""Parses what a newer Python than the grader's allows, since Colab's is often ahead. Line numbers are kept."""

import ast
import re

SPELLINGS = {
    # Type parameters and aliases (3.12) matter only to annotations, which are never evaluated.
    r"^([ \t]*(?:def|class) +\w+)\[(?:[^][\n]|\[[^][\n]*\])*\]": r"\1",
    r"^([ \t]*)type +(\w+)(?:\[[^=\n]*\])? *=": r"\1\2 = lambda:",
    r"^([ \t]*except )( *[\w.]+(?:, *[\w.]+)+) *:": r"\1(\2):",  # 3.14
}
IN_CODE = re.compile(r"""#.*|(?:\b([bfr]{1,2}))?('''|\"""|'|")|!=|[][(){}:!]""", re.IGNORECASE)
IN_TEXT = re.compile(r"""\\N\{[\w -]+\}|\\[^{}]|[{}'"\n]""")
FIELD = "_field_{}_"


def parse(source: str) -> ast.Module:
    """From 3.12, an f-string's field may hold any quote, backslash, comment or line break.

    So a plain name stands in for each field while the rest is parsed, and the field is then put back.
    """
    for pattern, spelling in SPELLINGS.items():
        source = re.sub(pattern, spelling, source, flags=re.MULTILINE)
    fields = _Fields(source)
    tree: ast.Module = fields.visit(ast.parse(fields.code()))
    return tree


class _Fields(ast.NodeTransformer):
    def __init__(self, source: str) -> None:
        self.source, self.at = source, 0
        self.taken: dict[str, str] = {}

    def code(self, in_field: bool = False) -> str:
        """The source from here to the end, or to the end of the field's expression."""
        parts: list[str] = []
        depth = 0
        while found := IN_CODE.search(self.source, self.at):
            if in_field and not depth and found[0] in ("}", ":", "!"):
                return "".join([*parts, self._up_to(found.start())])
            parts.append(self._up_to(found.end()))
            depth += (found[0] in ("(", "[", "{")) - (found[0] in (")", "]", "}"))
            if found[2]:
                parts.append(self._string(found[2], "f" in (found[1] or "").lower()))
        return "".join([*parts, self._up_to(len(self.source))])

    def _string(self, quote: str, formatted: bool) -> str:
        parts: list[str] = []
        open_fields = breaks = 0
        while found := IN_TEXT.search(self.source, self.at):
            if self.source.startswith(quote, found.start()):
                # Empty strings on continued lines make up for the line breaks that went with the fields.
                return "".join([*parts, self._up_to(found.start() + len(quote)), '\\\n ""' * breaks])
            if found[0] == "\n" and len(quote) == 1:
                break
            doubled = not open_fields and self.source.startswith("{{", found.start())
            parts.append(self._up_to(found.end() + doubled))
            if found[0] == "}" and open_fields:
                open_fields -= 1
            elif found[0] == "{" and formatted and not doubled:
                field = self.code(in_field=True)
                expression, name = field.rstrip().removesuffix("="), FIELD.format(len(self.taken))
                self.taken[name] = expression
                shown = field[len(expression) :].replace("\n", "")  # the = of {x = }
                parts.append(name + shown if expression.strip() else "")
                open_fields, breaks = open_fields + 1, breaks + field.count("\n")
        return "".join(parts)  # it is not closed, as the parser will say

    def _up_to(self, end: int) -> str:
        text, self.at = self.source[self.at : end], end
        return text

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id not in self.taken:
            return node
        try:
            field: ast.AST = self.visit(ast.parse(f"({self.taken[node.id]}\n)", mode="eval").body)
        except SyntaxError as error:
            error.lineno = node.lineno
            raise
        for part in ast.walk(field):
            ast.copy_location(part, node)
        return field

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str):  # {x=} shows its own text
            node.value = re.sub(FIELD.format(r"\d+"), lambda name: self.taken.get(name[0], name[0]), node.value)
        return node
