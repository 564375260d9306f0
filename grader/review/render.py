"""Students' Markdown and notebooks as HTML that can run nothing and fetch nothing. Equations become MathML."""

import html
import re
from base64 import b64encode
from functools import cache, lru_cache
from typing import Any

import msgspec
import nh3
from latex2mathml.converter import convert
from nbconvert import TemplateExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode, from_dict
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from grader.intake.copies import PICTURES, Output, unpacked

MATHML = """math mi mn mo mrow ms mspace mtext mfrac msqrt mroot mstyle mpadded mphantom msub msup msubsup munder mover
munderover mtable mtr mtd menclose"""
MATH_ATTRIBUTES = """display displaystyle mathvariant stretchy fence form separator accent lspace rspace movablelimits
linethickness columnalign minsize maxsize"""
# A link would be a way to have the marker's browser fetch something, so only its text is kept.
TAGS = nh3.ALLOWED_TAGS - {"a", "area", "map"} | {*MATHML.split()}
ATTRIBUTES = {
    **{tag: {*MATH_ATTRIBUTES.split()} for tag in MATHML.split()},
    **{tag: {"colspan", "rowspan"} for tag in ("td", "th")},
    "mspace": {"width"},
    "img": {"src", "alt"},
    "ol": {"start"},
}
# The converter lacks `aligned` and `\arg`, and would raise a prime that is raised already.
RESPELT = {
    r"(\\(?:begin|end))\{aligned\}": r"\1{align*}",
    r"\\(arg(?:max|min)?)(?![a-z])": r"\\operatorname{\1}",
    "'": "′",
}


class _Renderer(IPythonRenderer):
    def block_math(self, body: str) -> str:
        return _math(body, "block")

    def latex_environment(self, name: str, body: str) -> str:
        return _math(rf"\begin{{{name}}}{body}\end{{{name}}}", "block")

    def inline_math(self, body: str) -> str:
        return _math(body, "inline")

    def image(self, text: str, url: str, title: str | None = None) -> str:
        bundle = self.attachments.get(url.removeprefix("attachment:"), {})
        source = next((f"data:{kind};base64,{data}" for kind, data in bundle.items()), url)
        if not source.startswith("data:image/"):
            return "<em>[picture]</em>"
        return f'<img src="{html.escape(source)}" alt="picture">'


class _Prose(_Renderer):
    """In an answer, `Q<max and r>0` is not a tag, and nothing that was written may go unseen."""

    def inline_html(self, html: str) -> str:
        return "<br>" if re.fullmatch(r"<br ?/?>", html) else self.escape_html(html)

    def block_html(self, html: str) -> str:
        return f"<p>{self.escape_html(html)}</p>"


def _math(latex: str, display: str) -> str:
    plain = latex
    for pattern, spelling in RESPELT.items():
        plain = re.sub(pattern, spelling, plain)
    try:
        return str(convert(plain, display=display))
    except Exception:  # it has many, for LaTeX that is not right
        return f"<code>{html.escape(latex)}</code>"


def _clean(text: str, classes: bool = False) -> str:
    def only_embedded(tag: str, attribute: str, value: str) -> str | None:
        return value if attribute != "src" or value.startswith("data:image/") else None

    attributes = {**ATTRIBUTES, "*": {"class"}} if classes else ATTRIBUTES
    return nh3.clean(text, tags=TAGS, attributes=attributes, attribute_filter=only_embedded, url_schemes={"data"})


@cache
def _prose() -> MarkdownWithMath:
    return MarkdownWithMath(renderer=_Prose(exclude_anchor_links=True))


def markdown(texts: list[str]) -> list[str]:
    return [_clean(_prose().render(text)) for text in texts]


@cache
def _exporter() -> TemplateExporter:
    """HTMLExporter's template, without its second pass over the page, which takes most of its time."""
    exporter = TemplateExporter(template_name="basic", template_file="index.html.j2")
    # Text cells come as HTML already, since nbconvert's own filter leaves equations to a script.
    exporter.register_filter("markdown2html", lambda source: source)
    exporter.register_filter("strip_files_prefix", lambda source: source)
    exporter.register_filter("highlight_code", lambda source, metadata: _highlighted(source))
    return exporter


@lru_cache(maxsize=512)  # most cells are the same in every notebook
def _highlighted(source: str) -> str:
    return str(highlight(source, PythonLexer(), HtmlFormatter()))


def notebooks(packed_texts: bytes, packed_outputs: bytes) -> list[tuple[str, str]]:
    """The name of each file in a kept copy, and its HTML."""
    outputs = msgspec.msgpack.decode(packed_outputs, type=list[Output])
    copy, pages = unpacked(packed_texts), []
    for file, text in enumerate(copy.texts):
        theirs: dict[int, list[Output]] = {}
        for output in outputs:
            theirs.setdefault(output.cell if output.file == file else -1, []).append(output)
        page = _page([_cell(number, *cell, theirs.get(number, [])) for number, cell in enumerate(text.cells)])
        pages.append((text.name, f"<p>{html.escape(text.problem)}</p>" if text.problem else page))
    for name, source in (copy.helpers or {}).items():
        pages.append((name, f"<pre>{html.escape(source.decode('utf-8-sig', errors='replace'))}</pre>"))
    return pages


def _page(cells: list[dict[str, Any]]) -> str:
    metadata = {"language_info": {"name": "python"}}
    node: NotebookNode = from_dict({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})
    page = _clean(_exporter().from_notebook_node(node)[0], classes=True)
    return re.sub(r"<h3>(?=Question (\d+))", r'<h3 id="question-\1">', page)  # for the marking page to open at


def _cell(number: int, kind: str, source: str, outputs: list[Output]) -> dict[str, Any]:
    """A code cell's prompt is its number, as the feedback gives it."""
    if kind == "markdown":
        attachments = {o.attachment: {o.media_type: b64encode(o.data).decode()} for o in outputs if o.attachment}
        return {"cell_type": "markdown", "metadata": {}, "source": _lesson(source, attachments)}
    if kind != "code":
        return {"cell_type": "markdown", "metadata": {}, "source": f"<pre>{html.escape(source)}</pre>"}
    shown = [{"output_type": "display_data", "metadata": {}, "data": _bundle(o)} for o in outputs if not o.attachment]
    return {"cell_type": "code", "metadata": {}, "source": source, "execution_count": number + 1, "outputs": shown}


def _lesson(source: str, attachments: dict[str, dict[str, str]]) -> str:
    renderer = _Renderer(escape=False, attachments=attachments, exclude_anchor_links=True)
    return _clean(MarkdownWithMath(renderer=renderer).render(source))


def _bundle(output: Output) -> dict[str, str]:
    kind = output.media_type
    if kind in (*PICTURES, "image/svg+xml"):  # as an image, an SVG can neither run nor fetch
        return {"text/html": f'<img alt="output" src="data:{kind};base64,{b64encode(output.data).decode()}">'}
    text = output.data.decode()
    if kind == "text/plain":
        return {kind: text}
    return {"text/html": _clean(text) if kind == "text/html" else _lesson(text, {})}


def warm() -> None:
    """Pays for the templates and lexers before the first notebook is asked for."""
    _page([_cell(0, "code", "x = 1", []), _cell(1, "markdown", "$x$", [])])
