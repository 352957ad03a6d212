"""Sentences from the catalogues, with mathematics and other spans in them."""

from __future__ import annotations

from string import Formatter
from typing import Any

from mainaxis.document.maths import Math
from mainaxis.document.model import Link, Span, Strong
from mainaxis.messages import spelt, template


def phrase(key: str, lang: str = "en", /, **values: Any) -> list[Span]:
    """Like `mainaxis.messages.say`, but a value may be a span, such as `Math` or `Strong`.

    In the entry, what stands between dollar signs is mathematics, written as `Math.of` reads it.
    A dollar sign in a value is only text.
    """
    line: list[Span] = []
    for position, stretch in enumerate(template(key, lang, values.get("count")).split("$")):
        filled = _filled(stretch, lang, values)
        if position % 2:
            line.append(Math.of(*(part for part in filled if isinstance(part, str | Math))))
        else:
            line += filled
    return line


def _filled(stretch: str, lang: str, values: dict[str, Any]) -> list[Span]:
    parts: list[Span] = []
    for literal, name, spec, _ in Formatter().parse(stretch):
        parts.append(literal)
        if name is not None:
            value = values[name]
            is_span = isinstance(value, Math | Strong | Link)
            parts.append(value if is_span else format(spelt(value, lang), spec or ""))
    return [part for part in parts if part]
