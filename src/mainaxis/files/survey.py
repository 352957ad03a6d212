"""What a pass saw of all the rows, in bounded memory, to judge a long table as a short one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from mainaxis.arrays import Array
from mainaxis.files.sheet import Piece

_RUN = 50  # consecutive rows, so that a counter still counts
_MOST_RUNS, _MOST_CELLS = 50, 500_000
_GOLDEN = (5**0.5 - 1) / 2  # its multiples, modulo 1, stay evenly spread however many there are


class Survey:
    """It counts the gaps of the analysed columns, and samples the ``watched`` ones evenly."""

    def __init__(self, watched: Sequence[int], part: int = 0) -> None:
        """``part`` tells apart the surveys of files that are read at the same time."""
        self.watched, self._part = watched, part
        self.height = 0
        self.gaps: Array = np.zeros(1, np.int64)  # in each analysed column
        self.notes: list[str] = []
        self._runs: dict[tuple[int, int], list[tuple[str, ...]]] = {}
        self._most = min(_MOST_RUNS, 2 + _MOST_CELLS // (_RUN * len(watched) + 1))
        self._worst_rank = 1.0

    def add(self, piece: Piece, width: int, positions: Sequence[int]) -> None:
        """The piece has ``width`` analysed columns, and the watched ones at ``positions``."""
        start, self.height = self.height, self.height + len(piece.lines)
        gaps = (
            np.zeros(width, np.int64) if piece.is_complete else np.isnan(piece.values).sum(axis=0)
        )
        self.gaps = self.gaps + gaps[:width]
        runs = np.arange(start // _RUN, -(-self.height // _RUN) if positions else 0)
        for run in runs[_rank((self._part, runs)) <= self._worst_rank].tolist():
            rows = slice(max(0, run * _RUN - start), (run + 1) * _RUN - start)
            cells = zip(*(piece.cells(at, rows) for at in positions), strict=True)
            self._runs.setdefault((self._part, run), []).extend(cells)
        self._thin()

    def merge(self, later: Survey) -> Survey:
        merged = Survey(self.watched)
        merged.height, merged.gaps = self.height + later.height, self.gaps + later.gaps
        merged.notes, merged._runs = self.notes + later.notes, self._runs | later._runs
        merged._thin()
        return merged

    def sample(self) -> dict[int, Sequence[str]]:
        """Return cells from all over each watched column, in their order."""
        rows = (row for key in sorted(self._runs) for row in self._runs[key])
        return dict(zip(self.watched, zip(*rows, strict=True), strict=False))

    def _thin(self) -> None:
        if len(self._runs) > self._most:
            self._runs = {
                key: self._runs[key] for key in sorted(self._runs, key=_rank)[: self._most]
            }
            self._worst_rank = max(map(_rank, self._runs))


def _rank(key: tuple[int, Any]) -> Any:
    """The runs of lowest rank are kept."""
    part, run = key
    return (part * 1009 + run) * _GOLDEN % 1
