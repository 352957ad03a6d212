"""A document as LaTeX. Chinese needs ``xelatex`` and the ``ctex`` package."""

from __future__ import annotations

import re
from collections.abc import Iterable

from mainaxis.document.maths import TEX_SIGNS, Formula, Math, aligned_tex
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

_ROOM = 72  # Digits that fit on a line of displayed mathematics.
_ESCAPES = str.maketrans(
    {sign: rf"\ensuremath{{{tex}}}" for sign, tex in TEX_SIGNS.items() if sign != "…"}
    | {sign: "\\" + sign for sign in "#$%&_{}"}
    # In braces, so that the start of a row or an item is not read as an option of the last command.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)
_PREAMBLE = r"""\usepackage[a4paper,margin=2.4cm]{geometry}
\usepackage{amsmath,booktabs,graphicx}
\setcounter{MaxMatrixCols}{30}
\setcounter{secnumdepth}{0}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\setlength{\emergencystretch}{3em}
\setlength{\jot}{5pt}
\allowdisplaybreaks[1]
% Shrinks whatever is wider than the page.
\newsavebox{\fitted}
\newcommand{\fit}[2][1]{\sbox{\fitted}{#2}\ifdim\wd\fitted>#1\linewidth
  \resizebox{#1\linewidth}{!}{\usebox{\fitted}}\else\usebox{\fitted}\fi}"""

# TeX's own fonts lack these scripts and subscripts, and would silently make grams of μg. Each is
# set in the first of its fonts that is installed.
_SCRIPTS = {
    "foreign": ("[\u0370-\u052f\u2070-\u209f]+", ["DejaVu Serif", "Times New Roman"]),
    "hangul": (
        "[\u1100-\u11ff\u3130-\u318f\uac00-\ud7af]+",
        ["UnBatang", "Noto Serif CJK KR", "Malgun Gothic", "AppleMyungjo", "WenQuanYi Micro Hei"],
    ),
}


def render(document: Document) -> str:
    parts = [_centred(rf"\LARGE\bfseries {_line(document.title)}")] if document.title else []
    body = "\n\n".join(filter(None, parts + [_block(block) for block in document.blocks]))
    # After an empty line, a display would start a paragraph of its own, with a gap above.
    body = body.replace("\n\n\\begin{align*}", "\n\\begin{align*}")
    head = ["% !TeX program = xelatex", r"\documentclass[11pt]{article}"]
    if re.search("[\u2e80-\u9fff\uff00-\uffef]", body):
        head.append(r"\usepackage[UTF8,scheme=plain]{ctex}")
    head += [_font_switch(script) for script in _SCRIPTS if rf"{{\{script} " in body]
    if document.lang == "zh":
        head.append(r"\linespread{1.25}")
    return "\n".join([*head, _PREAMBLE, r"\begin{document}", "", body, "", r"\end{document}", ""])


def _font_switch(script: str) -> str:
    font = rf"\let\{script}font\relax"
    for name in reversed(_SCRIPTS[script][1]):
        chosen = rf"\newfontfamily\{script}font{{{name}}}[Scale=MatchLowercase]"
        font = rf"\IfFontExistsTF{{{name}}}{{{chosen}}}" + f"\n  {{{font}}}"
    # Without its tokens between characters, ctex cannot switch to the Chinese font.
    switch = rf"\DeclareRobustCommand\{script}{{\XeTeXinterchartokenstate=0 \{script}font}}"
    return "\n".join([r"\usepackage{fontspec}", font, switch])


def _block(block: Block) -> str:
    match block:
        case Heading(line, level):
            return rf"\{'sub' * level}section{{{_line(line)}}}"
        case Paragraph(line, role):
            return rf"{{\small {_line(line)}\par}}" if role == "note" else _line(line)
        case Bullets(items):
            lines = [rf"\item {_line(item)}" for item in items]
            return _environment("itemize", lines) if items else ""
        case Table():
            return _table(block)
        case Formula():
            return _formula(block)
        case Listing(text):
            return _environment(
                "quote", [rf"\texttt{{{_span(row)}}}\par" for row in text.splitlines()]
            )
        case Figure(_, caption, path):
            # TeX cannot quote every file name, and cannot read SVG.
            if not re.fullmatch(r"(?i)[\w /.:+(),'=-]+\.(pdf|png|jpe?g)", path):
                return ""
            picture = rf"\includegraphics[width=0.62\linewidth]{{{path}}}"
            return _centred(picture + r"\\*", rf"\small {_line(caption)}")


def _table(table: Table) -> str:
    def row(cells: Iterable[Line]) -> str:
        return " & ".join(map(_line, cells)) + r" \\"

    head = [row(table.header), r"\midrule"] if table.header else []
    lines = [r"\toprule", *head, *map(row, table.rows), r"\bottomrule"]
    return _centred(
        *([rf"{{\small {_line(table.caption)}}}\\*[4pt]"] if table.caption else []),
        r"\linespread{1}\selectfont\renewcommand{\arraystretch}{1.3}",
        r"\fit{" + _environment("tabular", lines, f"{{{table.sides}}}") + "}",
    )


def _formula(formula: Formula) -> str:
    lines = []
    for left, right, width in aligned_tex(formula, _ROOM):
        if width > _ROOM:
            right = rf"\fit[0.85]{{$\displaystyle {{}}{right}$}}"
        lines.append(f"{left} &{right}".strip())
    return _environment("align*", [" \\\\\n".join(lines)])


def _centred(*lines: str) -> str:
    return _environment("center", lines)


def _environment(name: str, lines: Iterable[str], argument: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{argument}", *lines, rf"\end{{{name}}}"])


def _line(line: Line) -> str:
    return "".join(map(_span, spans(line)))


def _span(span: Span) -> str:
    if isinstance(span, Math):
        return f"${span.tex}$"
    text = printable(span if isinstance(span, str) else span.text).translate(_ESCAPES)
    text = re.sub("-(?=-)", "-{}", text)  # Two hyphens would become a dash.
    for script, (letters, _) in _SCRIPTS.items():
        text = re.sub(letters, rf"{{\\{script} \g<0>}}", text)
    return rf"\textbf{{{text}}}" if isinstance(span, Strong) else text
