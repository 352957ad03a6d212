"""Consecutive rows of a table, with their labels and their places in the file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mainaxis.arrays import Array, Floats


@dataclass(frozen=True)
class Block:
    values: Floats  # rows x analysed columns, NaN for a gap
    labels: Array | None  # strings
    groups: Array | None  # strings; empty for a row with no group
    weights: Floats | None
    is_complete: bool  # whether it has no gap, in its values or its weights
    share_read: float  # of its file
    place: Callable[[int, int | None], str]  # names a row, and an analysed column, in the file


def joined(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    starts = np.cumsum([0] + [len(block.values) for block in blocks])
    places = [block.place for block in blocks]

    def whole(parts: list[Array | None]) -> Array | None:
        return None if parts[0] is None else np.concatenate([p for p in parts if p is not None])

    def place(row: int, column: int | None) -> str:
        at = int(np.searchsorted(starts, row, side="right")) - 1
        return places[at](row - int(starts[at]), column)

    return Block(
        np.concatenate([block.values for block in blocks]),
        whole([block.labels for block in blocks]),
        whole([block.groups for block in blocks]),
        whole([block.weights for block in blocks]),
        all(block.is_complete for block in blocks),
        blocks[-1].share_read,
        place,
    )


def at_least(height: int, blocks: Iterable[Block]) -> Iterator[Block]:
    """Join blocks until each, but for the last, has ``height`` rows."""
    waiting: list[Block] = []
    count = 0
    for block in blocks:
        waiting.append(block)
        count += len(block.values)
        if count >= height:
            ready, waiting, count = joined(waiting), [], 0
            yield ready
    if waiting:
        yield joined(waiting)
