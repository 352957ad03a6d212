"""A text file, packed or not and in any encoding, as chunks of whole lines in UTF-8."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import IO

from mainaxis.errors import InputError, TooLargeError
from mainaxis.files import limits

HEAD_BYTES = 1 << 18  # the first chunk, from which the layout is found
CHUNK_BYTES = 4 << 20
TAIL_BYTES = 1 << 14  # the last chunk, in which a note below the table is looked for
_HEAD_LINES = 30  # wanted in the first chunk of a very wide file
_LINES_IN_A_CELL = 200

_PACKERS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ\0": "lzma"}
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5", "cp932", "cp949"),
    *(f"cp{page}" for page in range(1250, 1258)),
]


class Text:
    def __init__(self, path: Path, name: str, encoding: str | None, skip: int | None) -> None:
        self.path, self.name, self._skip = path, name, skip or 0
        self.encoding = encoding  # None until a byte that is not ASCII shows it
        self.share_read = 0.0

    def chunks(self) -> Iterator[tuple[bytes, bool]]:
        """Yield each chunk, and whether it is the last. No chunk ends inside a quoted cell."""
        held, is_first = b"", True
        for block in self._decoded():
            # What is held can go as it is, without a copy, if enough follows it to be the tail.
            stop = len(held) - max(0, TAIL_BYTES - len(block))
            is_ready = stop > 0 and (
                not is_first or (block and _is_enough_to_judge(held, self._skip))
            )
            if is_ready and (cut := _last_row_end(held, stop)):
                yield held[:cut], False
                held, is_first = held[cut:], False
            held += block
            if len(held) > limits.LINE_BYTES and _has_long_line(held):
                raise TooLargeError(
                    f"{self.name} has a line longer than the limit of {limits.LINE_BYTES >> 20} "
                    "MB. Check that it is a table with one row on each line."
                )
        yield held, True

    def _decoded(self) -> Iterator[bytes]:
        decoder = None
        offset = 0
        try:
            for block in self._unpacked():
                if self.encoding is None and not _is_plain(block):
                    self.encoding = _encoding_of(block, self.name)
                if decoder is None and self.encoding:
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                if decoder is None:
                    yield block
                else:
                    text = decoder.decode(block, final=not block)
                    yield (text if offset else text.removeprefix("\ufeff")).encode()
                offset += len(block)
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not {self.encoding} text near byte "
                f"{offset + getattr(error, 'start', 0):,}. Name its encoding with --encoding "
                "(such as gbk or cp1252), or save it as UTF-8."
            ) from None

    def _unpacked(self) -> Iterator[bytes]:
        """Yield the file's bytes, and then an empty block."""
        size = max(1, self.path.stat().st_size)
        with self.path.open("rb") as raw:
            start = raw.peek(8)
            packer = next((name for mark, name in _PACKERS.items() if start.startswith(mark)), None)
            stream: IO[bytes] = import_module(packer).open(raw) if packer else raw
            wanted = HEAD_BYTES
            while wanted:
                try:
                    block = _whole_lines(stream, wanted, can_seek=not packer)
                except Exception as error:  # each packer has errors of its own
                    raise InputError(
                        f"Cannot read {self.name}: {error}. It is damaged or incomplete; "
                        "get another copy."
                    ) from None
                self.share_read = raw.tell() / size
                yield block
                wanted = CHUNK_BYTES if block else 0


def _whole_lines(stream: IO[bytes], size: int, *, can_seek: bool) -> bytes:
    """Read on to a line's end, which splits no character and leaves nothing to carry over."""
    if not can_seek:
        return stream.read(size) + stream.readline(TAIL_BYTES)
    start = stream.seek(size, 1) - size  # looking ahead spares the copy that + makes
    size += len(stream.readline(TAIL_BYTES))
    stream.seek(start)
    return stream.read(size)


def _is_plain(data: bytes) -> bool:
    """Whether these bytes are ASCII text, which says nothing of the file's encoding."""
    return data.isascii() and b"\0" not in data


def _encoding_of(block: bytes, name: str) -> str:
    import chardet

    telling = b"".join(line for line in block.splitlines(True) if not _is_plain(line))
    found = chardet.detect(telling, prefer_superset=True, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise InputError(
            f"{name} is not a table that mainaxis reads: it has bytes that are not text. Give "
            "delimited text, an Excel workbook, Parquet or .npy, or name the --encoding."
        )
    return codecs.lookup(found["encoding"]).name


def _is_enough_to_judge(head: bytes, skip: int) -> bool:
    wanted = _HEAD_LINES if len(head) < 4 * CHUNK_BYTES else 3
    return max(head.count(b"\n"), head.count(b"\r")) > wanted + skip


def _has_long_line(data: bytes) -> bool:
    return max(map(len, data.splitlines())) > limits.LINE_BYTES


def _last_row_end(data: bytes, before: int) -> int:
    """Return the end of the last whole row of ``data[:before]``, or 0."""

    def line_end(stop: int) -> int:
        feed = data.rfind(b"\n", 0, stop) + 1
        # An old Mac's line ends in a return; one at the very end may be half of a Windows pair.
        return max(feed, data.rfind(b"\r", feed, max(0, stop - 1)) + 1)

    last = cut = line_end(before)
    quotes = data.count(b'"', 0, cut) if b'"' in data else 0
    for _ in range(_LINES_IN_A_CELL):
        if quotes % 2 == 0:
            break
        earlier = line_end(max(0, cut - 1))
        quotes -= data.count(b'"', earlier, cut)
        cut = earlier
    # A quote that nothing closes is an inch mark, or an error that the parser will report.
    return cut if quotes % 2 == 0 and cut else last
