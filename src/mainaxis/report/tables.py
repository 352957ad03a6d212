"""The report's own tables, and what it changes in those of the statistics."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from mainaxis import stats
from mainaxis.arrays import Floats
from mainaxis.document import Block, Line, Strong, Table, grid
from mainaxis.messages import say
from mainaxis.plot.pictures.loadings import are_correlations, by_component, left_out
from mainaxis.result import PCAResult
from mainaxis.stats.labelled import number
from mainaxis.stats.variables import correlations_of

STRONG = 0.5  # a standardised loading
_MOST_VARIABLES, _SOME_VARIABLES = 40, 20
_MOST_COLUMNS = 8
_FIGURES = re.compile(r"[-+\d.,e%*\[\]()–… ]+")


def variables_table(result: PCAResult, with_means: bool, lang: str) -> Table:
    figures = {"fit.mean": result.mean} if with_means else {}
    figures["fit.deviation"] = result.column_deviations
    columns = [*figures.values()]
    return grid(
        result.columns,
        [say(key, lang) for key in figures],
        lambda i, j: _like(columns[j][i], result.column_deviations[i]),
        corner=say("plot.variable", lang),
        caption=say("report.analysed", lang),
        max_rows=_MOST_VARIABLES if len(result.mean) <= _MOST_VARIABLES else 10,
    )


def loadings_table(kept: PCAResult, whole: Floats, names: Sequence[str], lang: str) -> Table:
    """Sort ``whole``, the loadings of ``kept`` or of its rotation, and add the communalities."""
    loadings, p = whole[:, :_MOST_COLUMNS], len(whole)
    order = by_component(loadings, p if p <= _MOST_VARIABLES else _SOME_VARIABLES)
    is_strong = np.abs(correlations_of(kept, loadings)) >= STRONG
    spreads, in_thousandths = kept.column_deviations, are_correlations(kept)
    if spreads.max() < 20 * spreads[order].min():  # the same decimals throughout, if they will do
        spreads = np.full(p, spreads.max())

    def cell(row: int, column: int) -> Line:
        value = loadings[row, column]
        text = number(value, "z.3f") if in_thousandths else _like(value, spreads[row])
        return Strong(text) if is_strong[row, column] else text

    variables, communalities = kept.columns, stats.Variables(kept).communalities.values
    columns = range(loadings.shape[1])
    header = [say("plot.variable", lang), *names[: len(columns)], say("stats.communality", lang)]
    rows: list[list[Line]] = [
        [variables[row], *(cell(row, at) for at in columns), number(communalities[row], ".3f")]
        for row in order
    ]
    notes = left_out((len(order), len(columns)), (p, whole.shape[1]), lang)
    return Table(header, rows, " ".join(notes))


def _like(value: float, spread: float) -> str:
    """Write ``value`` to the place of the third digit of ``spread``."""
    if not 1e-6 <= spread < 1e15 or abs(value) >= 1e15:
        return number(value, "z.6g")
    return number(value, f"z,.{max(0, 2 - int(np.floor(np.log10(spread))))}f")


def cornered(block: Block, key: str, lang: str) -> Block:
    """A column is sorted by its heading, so the names' column needs one too."""
    if isinstance(block, Table) and block.header and not block.header[0]:
        return block._replace(header=[say(key, lang), *block.header[1:]])
    return block


def with_true_minus(block: Block) -> Block:
    """Numbers in tables get the sign that they have in the pictures. Names keep their hyphens."""
    if not isinstance(block, Table):
        return block
    sides = block.sides
    rows = [
        [_signed(cell) if side == "r" else cell for cell, side in zip(row, sides, strict=True)]
        for row in block.rows
    ]
    return block._replace(rows=rows)


def _signed(cell: Line) -> Line:
    if isinstance(cell, Strong):
        return Strong(cell.text.replace("-", "−"))
    return cell.replace("-", "−") if isinstance(cell, str) and _FIGURES.fullmatch(cell) else cell
