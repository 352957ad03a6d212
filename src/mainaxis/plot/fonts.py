"""Text as it is written, in a font that has its characters."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font

# Sans-serif faces with simplified Chinese forms, tried before any other font.
_PREFERRED = (
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "SimHei",
    "Noto Sans CJK JP",
)
_fallbacks: dict[str, FT2Font] = {}  # the fonts that have been needed so far, by family


class MissingFontWarning(UserWarning):
    """No installed font has some character of a picture."""


def as_text(text: str) -> dict[str, Any]:
    """Return the properties under which matplotlib shows ``text`` as it is written."""
    properties: dict[str, Any] = {"parse_math": False, "usetex": False}
    if not text.isascii():
        usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
        lacking = sorted({sign for sign in text if ord(sign) > 127 and not _has(usual, sign)})
        found = {sign: _family_with(sign) for sign in lacking if sign.isprintable()}
        if None in found.values():
            warnings.warn(
                "No installed font has some characters of this picture, so they show as boxes. "
                "For Chinese, install Noto Sans CJK or WenQuanYi Micro Hei (on Debian and "
                "Ubuntu: apt install fonts-wqy-microhei); for other scripts, their Noto font.",
                MissingFontWarning,
                stacklevel=1,
            )
        families = [family for family in _fallbacks if family in found.values()]
        properties["fontfamily"] = [*rcParams["font.family"], *families]
    return properties


def _has(font: FT2Font, sign: str) -> bool:
    return font.get_char_index(ord(sign)) != 0


@cache
def _family_with(sign: str) -> str | None:
    for family, font in _fallbacks.items():
        if _has(font, sign):
            return family
    for entry in _installed():
        with suppress(OSError, RuntimeError):  # removed since it was listed, or unreadable
            if _has(font := FT2Font(entry.fname), sign):
                _fallbacks[entry.name] = font
                return entry.name
    return None


def _installed() -> Iterator[font_manager.FontEntry]:
    """Matplotlib lists the fonts once and for all, so one installed since has to be looked for."""
    manager = font_manager.fontManager
    yield from _by_preference(manager.ttflist)
    for path in sorted(set(_system_fonts()) - {entry.fname for entry in manager.ttflist}):
        with suppress(OSError, RuntimeError, NotImplementedError):
            manager.addfont(path)
    yield from _by_preference(manager.ttflist)


@cache
def _system_fonts() -> list[str]:
    return font_manager.findSystemFonts()


def _by_preference(entries: list[font_manager.FontEntry]) -> list[font_manager.FontEntry]:
    rank = {name: position for position, name in enumerate(_PREFERRED)}
    # The Last Resort font has every character, each drawn as a box.
    real = [
        e
        for e in entries
        if e.style == "normal" and "lastresort" not in e.name.replace(" ", "").lower()
    ]
    return sorted(real, key=lambda e: (rank.get(e.name, len(rank)), e.name, e.fname))
