"""Names and shares, as short as a picture needs them."""

from __future__ import annotations

from mainaxis.document.model import printable
from mainaxis.document.text import cells


def shortened(name: object, width: int = 32) -> str:
    """Return ``name`` on one line of at most ``width`` cells, with its middle left out."""
    text = printable(str(name))
    if cells(text) <= width:
        return text
    head, tail = text[: width * 2 // 3], text[-(width // 3) :]
    while cells(head + tail) >= width:
        head, tail = (head[:-1], tail) if len(head) > 2 * len(tail) else (head, tail[1:])
    # Whole words read better, where they do not cost too much.
    head = head[: head.rindex(" ") + 1] if " " in head[len(head) // 2 :] else head
    tail = tail[tail.index(" ") :] if " " in tail[:-2] else tail
    return f"{head}…{tail}"


def as_label(name: str) -> str:
    """Shorten a name, and break a long one at the space nearest to its middle."""
    text = shortened(name, 40 if " " in name else 28)
    spaces = [at for at, sign in enumerate(text) if sign == " "]
    if cells(text) <= 18 or not spaces:
        return text
    at = min(spaces, key=lambda space: abs(2 * space - len(text)))
    return f"{text[:at]}\n{text[at + 1 :]}"


def percent(share: float) -> str:
    """Rounding must not say "all" or "none" of a share that is neither."""
    text = f"{share:.1%}"
    if text in ("0.0%", "100.0%") and 1e-12 < share < 1 - 1e-12:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return text
