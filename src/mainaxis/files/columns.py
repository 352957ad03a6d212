"""The names of columns: made unique, and found from a name, a position or a range of either."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from mainaxis.errors import InputError
from mainaxis.files.cells import tidy
from mainaxis.files.options import Selection
from mainaxis.messages import Note
from mainaxis.names import variable_name

_NAMES_SHOWN = 12
_NAMES_COMPARED = 5_000
_COMMAS_IN_A_NAME = 8


class Names:
    """The names of a file's columns. A name wins over a position, which counts from 1."""

    def __init__(self, names: Sequence[str], file: str) -> None:
        self._names, self._file = names, file
        self._exact = {name: at for at, name in enumerate(names)}

    def find(self, name: str) -> int | None:
        """Return the column with this name, or the only one that differs in case or spacing."""
        if (position := self._exact.get(tidy(name))) is not None:
            return position
        return self._loose.get(_loosened(name))

    def one(self, item: str | int) -> int:
        if not isinstance(item, str) and self._exact.get(str(item)) is None:
            if not -len(self._names) <= item < len(self._names):
                raise InputError(
                    f"{self._file} has no column {item}: it has {len(self._names):,}, from 0."
                )
            return int(item) % len(self._names)
        positions = self._item(str(item))
        if len(positions) != 1:
            raise InputError(f"{item!r} names {len(positions)} columns where one is wanted.")
        return positions[0]

    def several(self, selection: Selection) -> list[int]:
        if not isinstance(selection, str):
            return list(dict.fromkeys(map(self._named, selection)))
        parts, positions = re.split("([,，])", selection), []
        start = 0
        while start < len(parts):
            # A name may hold commas itself, so the longest run of parts that is one is taken.
            ends = range(min(len(parts), start + 2 * _COMMAS_IN_A_NAME + 1), start, -2)
            end = next(e for e in ends if e == start + 1 or self._is_name(parts[start:e]))
            if item := "".join(parts[start:end]).strip():
                positions += self._item(item)
            start = end + 1
        return list(dict.fromkeys(positions))

    def _named(self, item: str | int) -> int:
        """In a sequence, "3" is a name, and only 3 is a position."""
        if isinstance(item, str) and self.find(item) is None:
            raise self._no_such(item)
        return self.one(item)

    def _no_such(self, name: str) -> InputError:
        advice = suggestion(name, self._names, "columns")
        return InputError(f"{self._file} has no column {name!r}. {advice}")

    def _is_name(self, parts: list[str]) -> bool:
        return self.find("".join(parts)) is not None

    def _item(self, item: str) -> list[int]:
        if (position := self.find(item)) is not None:
            return [position]
        text, count = item.strip(), len(self._names)
        if span := re.fullmatch(r"(\d{1,9})(?:(-)(\d{0,9}))?", text):
            first = int(span[1])
            last = int(span[3] or count) if span[2] else first
            if not 1 <= first <= last <= count:
                raise InputError(
                    f"{self._file} has no column {text}: positions run upwards from 1 to {count:,}."
                )
            return list(range(first - 1, last))
        start, stop = map(self.find, text.partition(":")[::2])
        if ":" in text and start is not None and stop is not None and start <= stop:
            return list(range(start, stop + 1))
        raise self._no_such(text)

    @cached_property
    def _loose(self) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        for position, name in enumerate(self._names):
            key = _loosened(name)
            found[key] = None if key in found else position
        return found


def unique_names(names: list[str], notes: list[str]) -> list[str]:
    """Name a column that has no name by its position, and tell repeated names apart."""
    taken, seen, result, renamed = set(names), Counter[str](), [], []
    for position, name in enumerate(names):
        unique = base = name or variable_name(position)
        seen[base] += 1
        if seen[base] > 1 or (not name and base in taken):
            while unique in taken:
                unique = f"{base}_{max(2, seen[base])}"
                seen[base] += unique in taken
            renamed += [unique] if name else []
        taken.add(unique)
        result.append(unique)
    if renamed:
        notes.append(Note("reading.renamed", columns=renamed))
    return result


def closest(word: str, choices: Sequence[str]) -> str | None:
    from difflib import get_close_matches

    folded = {choice.casefold(): choice for choice in choices[:_NAMES_COMPARED]}
    return next((folded[near] for near in get_close_matches(word.casefold(), folded, 1)), None)


def suggestion(word: str, choices: Sequence[str], plural: str) -> str:
    if near := closest(word, choices):
        return f"Did you mean {near!r}?"
    more = ", ..." if len(choices) > _NAMES_SHOWN else "."
    return f"Its {plural} are {', '.join(map(repr, choices[:_NAMES_SHOWN]))}{more}"


def _loosened(name: str) -> str:
    text = unicodedata.normalize("NFKC", name).casefold().removeprefix("'")  # as we write "'=a"
    # "Sepal.Length" is "sepal_length", but "1.5" is not "15", nor "1-5" the range.
    return re.sub(r"[\s_]+|(?<!\d)[.-]|[.-](?!\d)", "", text) or text
