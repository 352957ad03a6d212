"""A document as HTML that loads nothing: mathematics is MathML, and pictures are inline SVG."""

from __future__ import annotations

import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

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
    printable,
    spans,
)
from mainaxis.document.text import plain

_LANGUAGE_TAGS = {"zh": "zh-Hans"}
_ROOM = 70  # A matrix that is more digits wide is set smaller.
_BEFORE_A_SIGN = "&#x0(?:0028|002C|003D|2248);"  # ( , = ≈
_STOPPED = r"<math>(?:(?!</math>).)*</math>[.,;:。，；：、）]"
# The style sheet draws the bar of x̄, since the font's is hardly more than a dot.
_BARRED = r'<mover><mrow>(<mi>\w</mi>)</mrow><mo stretchy="true">&#x000AF;</mo></mover>'


def page(document: Document, css: str, script: str) -> str:
    return "\n".join(
        [
            "<!DOCTYPE html>",
            f"<html{_language(document)}>",
            '<head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            '<link rel="icon" href="data:,">',  # Or a browser asks the server for one.
            f"<title>{_text(document.title)}</title>",
            f"<style>\n{_style('blocks')}{_style('page')}{css}</style></head>",
            f'<body><main class="mainaxis">\n{_body(document)}\n</main>',
            f"<script>\n{script}</script></body></html>\n" if script else "</body></html>\n",
        ]
    )


def fragment(document: Document) -> str:
    # The second and third classes keep a notebook's MathJax away from dollar signs in names.
    opening = f'<div class="mainaxis tex2jax_ignore mathjax_ignore"{_language(document)}>'
    return f"{opening}<style>\n{_style('blocks')}</style>\n{_body(document)}\n</div>"


def _language(document: Document) -> str:
    return _attribute("lang", _LANGUAGE_TAGS.get(document.lang, document.lang))


def _style(name: str) -> str:
    return Path(__file__).with_name(f"{name}.css").read_text("utf-8")


def _body(document: Document) -> str:
    parts = [f"<h1>{_text(document.title)}</h1>"] if document.title else []
    return "\n".join(parts + [_block(block) for block in document.blocks])


def _block(block: Block) -> str:
    match block:
        case Heading(line, level):
            return f"<h{level + 1}>{_line(line)}</h{level + 1}>"
        case Paragraph(line, role):
            return f"<p{_attribute('class', role)}>{_line(line)}</p>"
        case Bullets(items):
            return "<ul>" + "".join(f"<li>{_line(item)}</li>" for item in items) + "</ul>"
        case Table():
            return _table(block)
        case Formula(rows):
            lines = (
                f"<div>{_term(left)}</div><div>{' '.join(map(_term, terms))}</div>"
                for left, *terms in rows
            )
            return '<div class="formula">' + "\n".join(lines) + "</div>"
        case Listing(text):
            return "<pre>" + "\n".join(map(_text, text.splitlines())) + "</pre>"
        case Figure(svg, caption):
            if not svg:
                return ""
            drawing = svg[svg.index("<svg") :]  # Without the XML prologue that a file has.
            opening = f"<figure{_attribute('aria-label', plain(caption))}>"
            return f"{opening}{drawing}<figcaption>{_line(caption)}</figcaption></figure>"


def _table(table: Table) -> str:
    def row(cells: Sequence[Line], tag: str) -> str:
        entries = zip(cells, table.sides, strict=True)
        inner = "".join(f'<{tag} class="{side}">{_line(cell)}</{tag}>' for cell, side in entries)
        return f"<tr>{inner}</tr>\n"

    caption = f"<caption>{_line(table.caption)}</caption>" if table.caption else ""
    head = f"<thead>{row(table.header, 'th')}</thead>" if table.header else ""
    body = "".join(row(cells, "td") for cells in table.rows)
    opening = f'<div class="scroll"><table{_attribute("class", table.role)}>'
    return f"{opening}{caption}{head}<tbody>\n{body}</tbody></table></div>"


def _term(term: Math | Matrix) -> str:
    if isinstance(term, Math):
        return f'<math displaystyle="true">{_mathml(term)}</math>'
    rows = "".join(
        "<mtr>" + "".join(f"<mtd>{_mathml(cell)}</mtd>" for cell in row) + "</mtr>"
        for row in term.rows
    )
    # The style sheet draws the brackets: a browser stretches its own only with a maths font.
    table = f'<mrow class="{"bars" if term.bars else "brackets"}"><mtable>{rows}</mtable></mrow>'
    opening = f'<math displaystyle="true"{_attribute("class", "wide" * (term.width > _ROOM))}>'
    return f"{opening}{_mathml(term.before)}{table}{_mathml(term.after)}</math>"


def _mathml(math: Math) -> str:
    if not math.tex:
        return ""
    from latex2mathml.converter import convert

    whole = convert(math.tex.replace(r"\sum_", r"\sum\limits_"))
    inner = whole[whole.index(">") + 1 : whole.rindex("<")]
    # A browser tells a sign from an operator only by whether it comes first in its row.
    inner = re.sub(rf"({_BEFORE_A_SIGN}</mo><mo)(?=>&#x02212;)", r'\1 form="prefix"', inner)
    if math.text.startswith(("+ ", "− ")):
        inner = inner.replace("<mo>", '<mo form="infix">', 1)
    inner = re.sub(_BARRED, r'<mrow class="barred">\1</mrow>', inner)
    inner = inner.replace("<mi>&#x000B1;</mi>", "<mo>&#x000B1;</mo>")
    return inner.replace("<mi>&#x003A3;", '<mi mathvariant="normal">&#x003A3;')


def _line(line: Line) -> str:
    # A browser would otherwise start a line with the full stop that follows some mathematics.
    return re.sub(_STOPPED, r'<span class="whole">\g<0></span>', "".join(map(_span, spans(line))))


def _span(span: Span) -> str:
    match span:
        case Math():
            return f"<math>{_mathml(span)}</math>"
        case Strong(text):
            return f"<strong>{_text(text)}</strong>"
        case Link(text, target, download):
            attributes = _attribute("href", target) + _attribute("download", download)
            return f"<a{attributes}>{_text(text)}</a>"
    return _text(span)


def _attribute(name: str, value: str) -> str:
    return f' {name}="{_text(value)}"' if value else ""


def _text(text: str) -> str:
    return escape(printable(text))
