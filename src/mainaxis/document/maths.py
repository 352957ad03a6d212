"""Mathematics, held both as the text a terminal shows and as TeX."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

TEX_SIGNS = {
    "−": "-",
    "×": r"\times ",
    "÷": r"\div ",
    "·": r"\cdot ",
    "±": r"\pm ",
    "≈": r"\approx ",
    "≠": r"\ne ",
    "≤": r"\le ",
    "≥": r"\ge ",
    "…": r"\dots ",
    "⋯": r"\cdots ",
    "⋮": r"\vdots ",
    "‖": r"\Vert ",
    "∑": r"\sum ",
    "Σ": r"\Sigma ",
    "λ": r"\lambda ",
    "σ": r"\sigma ",
    "χ": r"\chi ",
}
_LOWERED = dict(zip("0123456789ijkp,", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₚ,", strict=True))
_RAISED = dict(zip("0123456789-T", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀ", strict=True))
_LEVEL = str.maketrans({sign: plain for s in (_LOWERED, _RAISED) for plain, sign in s.items()})
_TEX_RULES = (
    (r"(\w)\u0304", r"\\bar{\1}"),
    (r"(\w)\u0302", r"\\hat{\1}"),
    (r"\bdet\b", r"\\mathrm{det}"),
    (r"\btr ", r"\\mathrm{tr}\\,"),
    (r"\^\{T\}", r"^{\\mathsf{T}}"),
    (r"%", r"\\%"),
)


def subscript(number: object) -> str:
    """Return ``number`` in Unicode subscripts, as `Math.of` reads them."""
    return "".join(_LOWERED[digit] for digit in str(number))


def superscript(number: object) -> str:
    """Return ``number`` in Unicode superscripts, as `Math.of` reads them."""
    return "".join(_RAISED[digit] for digit in str(number))


class Math(NamedTuple):
    """A piece of mathematics. ``size`` is its typeset width in digits, where the text misleads.

    ``is_rounded``: it holds a rounded number, as does then whatever is made of it.
    """

    text: str
    tex: str
    size: float | None = None
    is_rounded: bool = False

    @classmethod
    def of(cls, *parts: str | Math) -> Math:
        """Join ``parts``. A string is mathematics written in Unicode, such as ``"λ₁ = aᵀΣa"``."""
        pieces = [cls(part, _tex(part)) if isinstance(part, str) else part for part in parts]
        return cls(
            "".join(piece.text for piece in pieces),
            "".join(piece.tex for piece in pieces),
            sum(piece.width for piece in pieces),
            any(piece.is_rounded for piece in pieces),
        )

    def rounded(self, is_so: bool = True) -> Math:
        return self._replace(is_rounded=self.is_rounded or is_so)

    @property
    def width(self) -> float:
        if self.size is not None:
            return self.size
        return len(self.text) - 0.35 * self.text.count(" ")


class Matrix(NamedTuple):
    """A matrix or, with ``bars``, a determinant; ``before`` and ``after`` never part from it."""

    rows: Sequence[Sequence[Math]]
    before: Math = Math("", "")
    after: Math = Math("", "")
    bars: bool = False

    @property
    def is_rounded(self) -> bool:
        return self.before.is_rounded or any(cell.is_rounded for row in self.rows for cell in row)

    @property
    def tex(self) -> str:
        kind = "vmatrix" if self.bars else "bmatrix"
        tall = any("frac" in cell.tex for row in self.rows for cell in row)
        body = (r" \\[4pt] " if tall else r" \\ ").join(
            " & ".join(cell.tex for cell in row) for row in self.rows
        )
        return rf"{self.before.tex}\begin{{{kind}}} {body} \end{{{kind}}}{self.after.tex}"

    @property
    def width(self) -> float:
        columns = zip(*self.rows, strict=True)
        cells = sum(max(cell.width for cell in column) + 2 for column in columns)
        return self.before.width + cells + self.after.width


class Formula(NamedTuple):
    """Displayed equations. Each row is a left side and then terms, and may break before any term.

    The rows are aligned after their left sides, so the first term should start with the relation.
    """

    rows: Sequence[Sequence[Math | Matrix]]


def broken(widths: Sequence[float], room: float) -> Iterator[slice]:
    """Split items of the given ``widths`` into runs that fit ``room``, each of at least one."""
    start, used = 0, 0.0
    for position, width in enumerate(widths):
        if position > start and used + width > room:
            yield slice(start, position)
            start, used = position, 0.0
        used += width
    yield slice(start, len(widths))


def aligned_tex(formula: Formula, room: float) -> Iterator[tuple[str, str, float]]:
    """Yield the left side, the right side and the width of each line of ``formula``."""
    margin = max(row[0].width for row in formula.rows)
    for left, *terms in formula.rows:
        widths = [term.width + 1 for term in terms]
        for run in broken(widths, room - margin):
            right = " ".join(term.tex for term in terms[run])
            indent = r"\quad {}" if run.start and right.startswith(("+", "-")) else ""
            yield "" if run.start else left.tex, indent + right, margin + sum(widths[run])


def _tex(text: str) -> str:
    for signs, mark in (("₀-₉ᵢⱼₖₚ", "_"), ("⁰¹²³⁴-⁹⁻ᵀ", "^")):
        # A comma between two subscripts is part of them, as in s₁,₁₂.
        run = f"[{signs}]+(?:,[{signs}]+)?"
        pieces = re.split(f"({run})", text)
        pieces[1::2] = [f"{mark}{{{piece.translate(_LEVEL)}}}" for piece in pieces[1::2]]
        text = "".join(pieces)
    for pattern, replacement in _TEX_RULES:
        text = re.sub(pattern, replacement, text)
    return "".join(TEX_SIGNS.get(sign, sign) for sign in text)
