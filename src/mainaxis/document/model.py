"""What a document is made of: spans within a line, and blocks down the page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from mainaxis.document.maths import Formula, Math


class Strong(NamedTuple):
    text: str


class Link(NamedTuple):
    """A link in HTML, and its text elsewhere. ``download`` names the file that a data URL holds."""

    text: str
    target: str
    download: str = ""


Span: TypeAlias = str | Math | Strong | Link
Line: TypeAlias = Span | list[Span]


class Heading(NamedTuple):
    """Level 1 is a section, just below the document's title; level 2 is a subsection."""

    line: Line
    level: Literal[1, 2] = 1


class Paragraph(NamedTuple):
    """``role`` is its class in HTML, where ``note`` is set smaller and paler."""

    line: Line
    role: str = ""


class Bullets(NamedTuple):
    items: Sequence[Line]


class Table(NamedTuple):
    """``align`` has an ``l`` or ``r`` for each column; its last letter serves those that remain.

    An empty ``header`` is left out. ``role`` is the table's class in HTML.
    """

    header: Sequence[Line]
    rows: Sequence[Sequence[Line]]
    caption: Line = ""
    align: str = "lr"
    role: str = ""

    @property
    def sides(self) -> str:
        """One letter for each column."""
        count = len(self.header or (self.rows[0] if self.rows else ()))
        return self.align.ljust(count, self.align[-1])[:count]


class Listing(NamedTuple):
    """Lines shown as they are, such as a command."""

    text: str


class Figure(NamedTuple):
    """HTML embeds ``svg``. Markdown and LaTeX show the file ``path``, if there is one."""

    svg: str
    caption: Line = ""
    path: str = ""


Block: TypeAlias = Heading | Paragraph | Bullets | Table | Formula | Listing | Figure


class Document(NamedTuple):
    """An empty ``title`` is left out."""

    title: str
    blocks: Sequence[Block]
    lang: str = "en"

    def to_text(self, width: int = 80) -> str:
        """Return text for a terminal ``width`` cells wide, without a final newline."""
        from mainaxis.document.text import render

        return render(self, width)

    def to_markdown(self) -> str:
        """Return GitHub-flavoured Markdown, with mathematics between dollar signs."""
        from mainaxis.document.markdown import render

        return render(self)

    def to_latex(self) -> str:
        """Return a whole LaTeX document, for ``xelatex``."""
        from mainaxis.document.latex import render

        return render(self)

    def to_html(self, css: str = "", script: str = "") -> str:
        """Return a whole page that needs no network, with extra ``css`` and ``script``."""
        from mainaxis.document.html import page

        return page(self, css, script)

    def to_html_fragment(self) -> str:
        """Return one element whose styles reach nothing outside it, as a notebook needs."""
        from mainaxis.document.html import fragment

        return fragment(self)


def spans(line: Line) -> list[Span]:
    return line if isinstance(line, list) else [line]


def printable(text: str) -> str:
    """Return ``text`` on one line, with whatever could steer a terminal or reorder it spelt out."""
    if text.isprintable():
        return text
    return "".join(sign if sign.isprintable() else _spelt_out(sign) for sign in text)


def _spelt_out(sign: str) -> str:
    if sign in "\u00a0\u3000\u200c\u200d":  # Spaces and joiners that ordinary writing needs.
        return sign
    return " " if sign.isspace() else sign.encode("unicode_escape").decode()
