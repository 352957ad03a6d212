"""Formulas put together from pieces. A piece knows whether it is rounded, and so does the whole."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from mainaxis.document import Math, Matrix, shown
from mainaxis.document.maths import subscript, superscript

Term = TypeVar("Term", Math, Matrix)


def is_rounded(terms: Iterable[Math | Matrix]) -> bool:
    return any(term.is_rounded for term in terms)


def is_plain(*numbers: Math) -> bool:
    """Whether these are bare decimals, with no need of others beside them."""
    return all(number.text.lstrip("−").replace(".", "").isdigit() for number in numbers)


def after(start: Math | str, term: Term) -> Term:
    if isinstance(term, Math):
        return Math.of(start, term)
    return term._replace(before=Math.of(start, term.before))


def equal(*terms: Term) -> list[Term]:
    """Return one side of an equation. Only here is the choice made between = and ≈."""
    first, *others = terms
    return [after("≈ " if is_rounded(terms) else "= ", first), *others]


def indexed(symbol: str, *positions: int) -> str:
    """Return ``symbol`` with subscripts, counted from 1 for ``positions`` counted from 0."""
    comma = "," if max(positions) >= 9 else ""
    return symbol + comma.join(subscript(position + 1) for position in positions)


def power(symbol: str, exponent: int) -> str:
    return symbol + superscript(exponent) if exponent > 1 else symbol * exponent


def fraction(above: Math | str, below: Math | str) -> Math:
    top, bottom = Math.of(above), Math.of(below)
    products = " ×/" if bottom.text.startswith("√") else " ×/√"  # 1/√2, but 1/(5√2).
    text = f"{whole(top, ' /').text}/{whole(bottom, products).text}"
    tex, width = rf"\frac{{{top.tex}}}{{{bottom.tex}}}", max(top.width, bottom.width) + 0.5
    return Math(text, tex, width, is_rounded((top, bottom)))


def quotient(above: Math, below: Math) -> Math:
    """Like `fraction`, but one fraction is not stacked on another."""
    if "frac" not in above.tex + below.tex:
        return fraction(above, below)
    # On one line, 2 ÷ 10/3 would be 1/15.
    return Math.of(whole(operand(above), "/"), " ÷ ", whole(operand(below), "/"))


def root(square: Math | str) -> Math:
    inside = whole(Math.of(square), " /−×")
    return Math(f"√{inside.text}", rf"\sqrt{{{inside.tex}}}", inside.width + 1.5, inside.is_rounded)


def bracketed(*parts: Math | str) -> Math:
    inside = Math.of(*parts)
    left, right = (r"\left(", r"\right)") if "frac" in inside.tex else "()"
    return Math.of(Math("(", left), inside, Math(")", right))


def operand(number: Math) -> Math:
    """Return ``number`` as it must stand after an operator."""
    return bracketed(number) if number.text[0] == "−" or _has(number.text, " ") else number


def whole(piece: Math, signs: str) -> Math:
    """Bracket ``piece`` in plain text if it has one of ``signs``. Typeset, it needs none."""
    return piece._replace(text=f"({piece.text})") if _has(piece.text, signs) else piece


def squared(number: Math) -> Math:
    return Math.of(number if is_plain(number) and number.text[0] != "−" else bracketed(number), "²")


def times(first: Math, second: Math) -> Math:
    return Math.of(operand(first), " × ", operand(second))


def joined(parts: Iterable[Math | str], separator: str = " ") -> Math:
    return Math.of(*[each for part in parts for each in (separator, part)][1:])


def summed(count: int, term: Callable[[int], Math], limit: int = 9) -> list[Math]:
    """Return the terms of a sum, each but the first with its plus. A long sum shows its ends."""
    terms = [Math.of("⋯") if i is None else term(i) for i in shown_in_sum(count, limit)]
    return [terms[0], *(Math.of("+ ", operand(t) if t.text[0] == "−" else t) for t in terms[1:])]


def shown_in_sum(count: int, limit: int) -> list[int | None]:
    return shown(count, limit if count <= limit else min(limit, 5), tail=1)


def padded(entries: Sequence[Math]) -> Sequence[Math]:
    """Give exact decimals the same number of places, so that their points line up."""
    if is_rounded(entries) or not is_plain(*entries):
        return entries
    parts = [entry.text.partition(".") for entry in entries]
    places = max(len(decimals) for _, _, decimals in parts)
    return [Math.of(f"{a}.{b:0<{places}}" if places else a) for a, _, b in parts]


def _has(text: str, signs: str) -> bool:
    """Whether any of ``signs`` stands in ``text`` outside all brackets."""
    depth = 0
    for sign in text:
        depth += (sign == "(") - (sign == ")")
        if not depth and sign in signs:
            return True
    return False
