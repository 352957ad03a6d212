"""One small model of a document, and its text, Markdown, LaTeX and HTML renderers.

Build a `Document` from blocks, and call one of its ``to_`` methods.

A ``str`` is always plain text: every renderer escapes it, so users' names can go in as they are.
Only `Math`, ``Figure.svg``, ``Link.target`` and a page's ``css`` and ``script`` are trusted; never
build them from users' text. Renderers are imported on first use, so plain text costs little.
"""

from mainaxis.document.maths import Formula, Math, Matrix
from mainaxis.document.model import (
    Block,
    Bullets,
    Document,
    Figure,
    Heading,
    Line,
    Link,
    Listing,
    Paragraph,
    Span,
    Strong,
    Table,
)
from mainaxis.document.phrases import phrase
from mainaxis.document.shorten import grid, shown

__all__ = [
    "Block",
    "Bullets",
    "Document",
    "Figure",
    "Formula",
    "Heading",
    "Line",
    "Link",
    "Listing",
    "Math",
    "Matrix",
    "Paragraph",
    "Span",
    "Strong",
    "Table",
    "grid",
    "phrase",
    "shown",
]
