"""What every step needs: the working, the language, the symbols, and tables of numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from mainaxis.document import Line, Math, Paragraph, Span, Table, phrase, shown
from mainaxis.document.model import spans
from mainaxis.exact.real import Rows, Vector
from mainaxis.exact.steps.notation import SHORT, Notation, in_decimals
from mainaxis.exact.steps.typeset import indexed, is_rounded, padded
from mainaxis.exact.working import Working

_ALL_SHOWN, _SOME_SHOWN = 20, 12  # Samples.
_BESIDE = 4  # Up to this many columns, there is room for decimals beside the exact values.


class Column(NamedTuple):
    """Numbers in one form, or in two side by side. ``second`` heads the second, if it is exact."""

    head: Line
    forms: Sequence[Sequence[Math]]
    second: str = "decimal"


class Writer(Notation):
    def __init__(self, working: Working, lang: str) -> None:
        super().__init__(decimals=working.points.in_decimals)
        self.working, self.lang = working, lang
        self.symbol = "R" if working.scale else "Σ"
        self.divisor = f"n − {working.ddof}" if working.ddof else "n"
        self.variables = self.numbered("x")

    def numbered(self, symbol: str) -> list[Math]:
        return [Math.of(indexed(symbol, j)) for j in range(self.working.p)]

    def words(self, key: str, **values: Any) -> list[Span]:
        """In an entry, ``{M}`` is the matrix that is analysed and ``{divisor}`` is n − 1 or n."""
        return phrase(f"explain.{key}", self.lang, M=self.symbol, divisor=self.divisor, **values)

    def paragraph(self, *keys: str, **values: Any) -> Paragraph:
        """Return one paragraph of the entries ``keys``. Empty keys are skipped."""
        line: list[Span] = []
        for key in filter(None, keys):
            line += (self.words("space") if line else []) + self.words(key, **values)
        return Paragraph(line)

    def by_sample(
        self,
        heads: Sequence[Math],
        values: Callable[[list[int]], Rows],
        caption: str,
        digits: int = SHORT,
    ) -> Table:
        """Return a table with a row for each sample. ``values`` gives those that are shown."""
        n, labels = self.working.n, self.working.points.labels
        positions = shown(n, _SOME_SHOWN if n > _ALL_SHOWN else n, tail=3)
        present = [i for i in positions if i is not None]
        columns = self.columns(heads, [*zip(*values(present), strict=True)], digits)
        names = [labels[i] if labels else str(i + 1) for i in present]
        table, title = self.table(self.words("sample"), names, columns), self.words(caption)
        rows = list(table.rows)
        if None in positions:
            rows.insert(positions.index(None), ["⋮"] * len(table.header))
            title += self.words("shortened", shown=len(present), n=n)
        return table._replace(rows=rows, caption=title)

    def columns(
        self, heads: Sequence[Math], values: Sequence[Vector], digits: int = SHORT
    ) -> list[Column]:
        """Return columns that are exact where they are short, with decimals beside if they fit."""
        forms = [self.forms(each, digits) for each in values]
        if len(forms) > _BESIDE:
            are_exact = not any(is_rounded(each[0]) for each in forms)
            forms = [f[:1] for f in forms] if are_exact else [[in_decimals(v)] for v in values]
        return [*map(Column, heads, forms)]

    def table(self, corner: Line, names: Sequence[Line], columns: Sequence[Column]) -> Table:
        header, cells = [corner], [names]
        for head, (first, *others), second in columns:
            header.append([*spans(head), " ", Math.of("≈")] if is_rounded(first) else head)
            header += [Math.of("≈") if is_rounded(form) else self.words(second) for form in others]
            cells += map(padded, (first, *others))
        return Table(header, list(zip(*cells, strict=True)))
