"""How many components to keep: the rules of ``core.rules``, side by side."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import rules
from mainaxis.core.request import checked_count
from mainaxis.document import Block, Heading, Paragraph, Table
from mainaxis.errors import InputError
from mainaxis.fit import spectrum_of
from mainaxis.messages import Note, say, translated
from mainaxis.names import component_names
from mainaxis.result import PCAResult
from mainaxis.stats.arguments import checked_level, checked_seed
from mainaxis.stats.labelled import Labelled, Statistic, Undefined
from mainaxis.stats.training import with_spectrum


@dataclass(frozen=True, repr=False)
class Choice(Statistic):
    """``choice["parallel"]`` is that rule's count: 0 if nothing stands out, None if undefined."""

    counts: Mapping[str, int | None]
    reasons: Mapping[str, Note]
    """Why a rule is undefined."""
    thresholds: Labelled
    """Each eigenvalue, and what "kaiser", "broken-stick" and "parallel" ask it to exceed."""
    share: float

    def __getitem__(self, rule: str) -> int | None:
        return self.counts[rule]

    def kept_by(self, rule: str) -> int:
        """Return the count that a fit would keep: never 0, and an error if it is undefined."""
        rules.rule_named(rule)
        if (count := self.counts[rule]) is None:
            raise Undefined(self.reasons[rule])
        return max(count, 1)

    def blocks(self, lang: str = "en") -> list[Block]:
        rows = [
            [
                say(f"stats.rule_{rule}", lang, share=self.share),
                f"{self.share:g}" if rule == "share" else rule,
                "–" if count is None else str(count),
            ]
            for rule, count in self.counts.items()
        ]
        header = [say("stats.rule", lang), "-k", say("stats.keeps", lang)]
        reasons = dict.fromkeys(translated(reason, lang) for reason in self.reasons.values())
        return [
            Heading(say("stats.how_many", lang)),
            Table(header, rows, align="llr"),
            *(Paragraph(reason, "note") for reason in reasons),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {"rules": dict(self.counts)}


def how_many(
    result: PCAResult, data: Any = None, *, share: float = 0.8, weights: Any = None
) -> Choice:
    """Return the number of components that each rule keeps.

    ``data`` is read only if the fit was cut short before it saw every eigenvalue.
    """
    if not 0 < share < 1:
        raise InputError(f"share is {share!r}. Give a number between 0 and 1, such as 0.8.")
    request = checked_count(float(share), len(result.mean), "")
    whole = with_spectrum(result, data, weights)
    spectrum = spectrum_of(whole)
    shares, n = spectrum.shares, spectrum.n_samples
    n = n if n and n >= 2 else None  # weights that add up to less are no frequencies
    chance = rules.chance_shares(spectrum) if n else np.full(len(shares), np.nan)
    average = np.full(len(shares), 1 / spectrum.n_columns)
    bars = {"kaiser": average, "broken-stick": rules.stick_shares(spectrum), "parallel": chance}
    counts: dict[str, int | None] = {"share": min(request.count_given(shares, 1.0), len(shares))}
    counts |= {rule: rules.count_above(shares, bar) for rule, bar in bars.items()}
    reasons = {} if n else dict.fromkeys(("parallel", "mle"), Note("stats.needs_n"))
    if n and n < spectrum.n_columns:
        reasons["mle"] = Note("stats.mle_needs_rows")
    counts["mle"] = None if "mle" in reasons else rules.minka(spectrum)
    thresholds = _as_eigenvalues(whole, {"eigenvalue": shares, **bars})
    return Choice(counts | dict.fromkeys(reasons), reasons, thresholds, share)


def parallel_analysis(
    result: PCAResult, data: Any = None, *, level: float = 0.95, seed: int = 0, weights: Any = None
) -> Any:
    """Return each eigenvalue beside the ``level`` quantile of those of unrelated columns."""
    if result.n_samples is None:
        raise Undefined(Note("stats.needs_n"))
    whole = with_spectrum(result, data, weights)
    spectrum = spectrum_of(whole)
    chance = rules.chance_shares(spectrum, checked_level(level), checked_seed(seed))
    table = _as_eigenvalues(whole, {"eigenvalue": spectrum.shares, "threshold": chance})
    kept = np.arange(len(chance)) < rules.count_above(spectrum.shares, chance)
    return replace(table, extra={"kept": kept}).as_fitted(result)


def _as_eigenvalues(whole: PCAResult, shares: Mapping[str, Floats]) -> Labelled:
    values = np.column_stack([*shares.values()]) * whole.total_variance
    return Labelled(values, component_names(len(values)), [*shares], "component", "#.5g")
