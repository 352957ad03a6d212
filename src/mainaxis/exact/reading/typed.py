"""Points as people type them: ``2,4; 3,3``, ``(2,4) (3,3)``, ``[[2,4],[3,3]]``, ``[2 4; 3 3]``."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from mainaxis.errors import InputError
from mainaxis.exact import limits
from mainaxis.exact.reading.points import is_triangle
from mainaxis.exact.reading.spelling import (
    CLOSING,
    EXAMPLE,
    NUMBER,
    PLAIN,
    is_number,
    parse_number,
    pointed,
    quoted,
)

_TOKEN = re.compile(
    rf"(?P<number>{NUMBER}(?![^\s,;()\[\]{{}}]))"
    r"|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<comma>,)|(?P<end>[;\n])"
    r"|(?P<stray>[^\s,;()\[\]{}]+)"
)
# The innermost brackets, with the mark of a transposed vector if they have one.
_POINT = re.compile(r"([(\[{][^()\[\]{}]*+[)\]}])(ᵀ|\^?T|['′])?")
_SEVERAL = rf"{NUMBER}(?:[,; ]++{NUMBER})++"
_IN_BRACKETS = re.compile(rf"[(\[{{] *+{_SEVERAL}[,; ]*+[)\]}}]")
# A list, a point, or a row that a person has ended: a spreadsheet has no space in 2,4;3,3.
_TYPED_START = re.compile(
    rf"\s*+(?:[\[{{][\s(\[{{]*+{NUMBER}|\( *+{_SEVERAL}|{NUMBER}(?:[, ]++{NUMBER})++ *+;\s)"
)


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def is_points(text: str) -> bool:
    """Whether the text of a file is typed points. Anything else is for the reader of tables."""
    plain = text.translate(PLAIN).strip()
    return ("\n" not in plain and not _is_header(plain)) or _is_typed(plain)


def is_table(text: str) -> bool:
    """Whether typed ``text`` was pasted from a spreadsheet, and has more than plain numbers."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) < 2 or _is_typed(text.translate(PLAIN)):
        return False
    if _is_header(lines[0].translate(PLAIN)):
        return True
    has_tabs = any("\t" in line.strip() and ",\t" not in line for line in lines)
    fields = (field.translate(PLAIN).strip() for line in lines for field in line.split("\t"))
    return has_tabs and not all(map(is_number, fields))


def parse_rows(text: str, *, triangle: bool = False) -> list[list[Fraction]]:
    """Return the rows of ``text``. They are equally long or, if ``triangle``, may grow by one."""
    rows = list(_rows(text))
    if not rows:
        raise InputError(f"There are no numbers in the data. {EXAMPLE}")
    rows = _split_at_spaces(text, rows)
    numbers = [[token for token in row if token.kind == "number"] for row in rows]
    lengths = [len(row) for row in numbers]
    if not (triangle and is_triangle(numbers)):
        usual = max(dict.fromkeys(lengths), key=lengths.count)
        for position, row in enumerate(numbers, 1):
            if len(row) != usual:
                other = lengths.index(usual) + 1
                found = f"{len(row)} number{'s' * (len(row) > 1)}"
                problem = f"Row {position} has {found}, but row {other} has {usual}."
                raise pointed(text, row[0].start, problem, "Every row needs as many.")
    return [
        [parse_number(token.text, f"Row {i}, number {j},") for j, token in enumerate(row, 1)]
        for i, row in enumerate(numbers, 1)
    ]


def _is_typed(plain: str) -> bool:
    """Whether it starts as no table does, or has a line of nothing but points.

    The reader of tables must not see such a line: to an accountant, (2,4) is −2.4.
    """
    rests = (_IN_BRACKETS.subn("", line) for line in plain.split("\n"))
    only_points = (count and not rest.strip(" ,;.[]ᵀ") for rest, count in rests)
    return bool(_TYPED_START.match(plain)) or any(only_points)


def _is_header(plain: str) -> bool:
    kinds = {found.lastgroup for found in _TOKEN.finditer(plain)}
    return "stray" in kinds and "number" not in kinds


def _plain(text: str) -> str:
    """Return ``text``, equally long, with a semicolon or a new line only where a row ends."""
    if found := re.search(r"(?<=\d)。(?=\d)", text):
        raise pointed(text, found.start(), "This full stop is inside a number.", "Write 2.5.")
    plain = re.sub(r"(?<=[)\]}])\.(?=\s*\Z)", " ", text.translate(PLAIN))

    def one_row(point: re.Match[str]) -> str:
        inside = point[1].replace("\n", " ")
        if ";" in inside and re.search(r",|[0-9.] +[-+0-9.]", inside):
            problem = "These brackets hold several rows, or numbers with decimal commas."
            raise pointed(text, point.start(), problem, "Write one point in each, as in (2.5, 4).")
        return inside.replace(";", ",").ljust(len(point[0]))

    if len(_POINT.findall(plain)) > 1:
        return _POINT.sub(one_row, plain)
    lines = [*filter(None, (line.strip(" ;()[]{}") for line in plain.split("\n")))]
    if len(lines) > 1 and any(";" in line for line in lines):
        if all(is_number(cell.strip()) for line in lines for cell in line.split(";")):
            return plain.replace(";", " ")  # A row on each line, as in 2;4.
        if all(";" in line for line in lines) and not any(" " in line for line in lines):
            raise pointed(
                text,
                plain.index(";"),
                "This semicolon may separate points, or numbers with decimal commas.",
                "Put each point in brackets or on a line of its own, and write 2.5, not 2,5.",
            )
    return plain


def _rows(text: str) -> Iterator[list[_Token]]:
    """Yield the numbers of each row, with the commas between them."""
    row: list[_Token] = []
    opened: list[_Token] = []
    count = 0
    for found in _TOKEN.finditer(_plain(text) + "\n"):
        token = _Token(found.lastgroup or "", found[0], found.start())
        if token.kind == "stray":
            word = quoted(text[token.start : found.end()])
            raise pointed(text, token.start, f"{word} is not a number such as 3, 0.5 or 7/2.")
        if token.kind == "number":
            _check_leading_zero(text, row, token)
            row.append(token)
            if (count := count + 1) > limits.SAMPLES * limits.VARIABLES:
                raise limits.refusal(
                    f"A worked solution takes at most {limits.SAMPLES:,} samples of "
                    f"{limits.VARIABLES} variables, and there are more numbers than that."
                )
        elif token.kind == "comma":
            if row and row[-1].kind == "comma":
                raise pointed(text, token.start, "A number is missing between two commas.")
            row += [token] if row else []
        else:
            _match_brackets(text, opened, token)
            if row:
                yield row[:-1] if row[-1].kind == "comma" else row
            row = []
    if opened:
        raise pointed(text, opened[-1].start, "This bracket is never closed.")


def _match_brackets(text: str, opened: list[_Token], token: _Token) -> None:
    if token.kind == "open":
        opened.append(token)
    elif token.kind == "close" and (not opened or CLOSING[opened.pop().text] != token.text):
        raise pointed(text, token.start, "This bracket closes none of its kind.")


def _check_leading_zero(text: str, row: list[_Token], token: _Token) -> None:
    if row and row[-1][::2] == ("comma", token.start - 1) and re.match("0[0-9]", token.text):
        raise pointed(
            text,
            row[-1].start,
            "This comma seems to be inside a number.",
            "Commas separate numbers: write 1000 for 1,000, and 2.05 for 2,05.",
        )


def _split_at_spaces(text: str, rows: list[list[_Token]]) -> list[list[_Token]]:
    """Read ``2,4 3,3 4,2`` as three points. With other separators too, it could be 2.4 and 3.3."""
    for row in rows:
        gaps = [i for i in range(1, len(row)) if row[i - 1].kind == row[i].kind == "number"]
        if gaps and any(token.kind == "comma" for token in row):
            if len(rows) == 1:
                return [row[a:b] for a, b in zip([0, *gaps], [*gaps, len(row)], strict=True)]
            raise pointed(
                text,
                row[gaps[0]].start,
                "This row separates its numbers both by commas and by spaces.",
                "Use one or the other, and write decimals with a point: 2.5, not 2,5.",
            )
    return rows
