"""A document as GitHub-flavoured Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterable
from urllib.parse import quote

from mainaxis.document.maths import Formula, Math, aligned_tex
from mainaxis.document.model import (
    Block,
    Bullets,
    Document,
    Figure,
    Heading,
    Line,
    Listing,
    Paragraph,
    Span,
    Strong,
    Table,
    printable,
    spans,
)

_ROOM = 80  # Digits that fit on a line of displayed mathematics.


def render(document: Document) -> str:
    parts = [f"# {_line(document.title)}"] if document.title else []
    parts += [_block(block) for block in document.blocks]
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(line, level):
            return f"{'#' * (level + 1)} {_line(line)}"
        case Paragraph(line, _):
            return _opening(line)
        case Bullets(items):
            return "\n".join(f"- {_opening(item)}" for item in items)
        case Table(header, rows, caption):
            lines = [
                _row(map(_line, header or [""] * len(block.sides))),
                _row(":--" if side == "l" else "--:" for side in block.sides),
                *(_row(map(_line, row)) for row in rows),
            ]
            return (f"{_opening(caption)}\n\n" if caption else "") + "\n".join(lines)
        case Formula():
            lines = [f"{left} &{right}".strip() for left, right, _ in aligned_tex(block, _ROOM)]
            return "$$\n\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}\n$$"
        case Listing(text):
            fence = "```" + max(re.findall("`*", text))
            return "\n".join([fence, *map(printable, text.splitlines()), fence])
        case Figure(_, caption, path):
            return f"![]({quote(path)})\n\n{_opening(caption)}".strip() if path else ""


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _opening(line: Line) -> str:
    """Render a line that starts a block, where it must not be taken for a list or a rule."""
    return re.sub(r"^(\d+(?=[.)])|(?=[-+=]))", r"\1\\", _line(line).lstrip())


def _line(line: Line) -> str:
    return "".join(map(_span, spans(line)))


def _span(span: Span) -> str:
    match span:
        case Math(_, tex):
            return f"${tex.strip()}$"
        case Strong(text):
            return f"**{_escaped(text.strip())}**"
    return _escaped(span if isinstance(span, str) else span.text)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#|$&~@]|:(?=/)|(?<=www)\.", r"\\\g<0>", printable(text))
