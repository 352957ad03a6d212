"""Control limits for Hotelling's T² and for Q."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from mainaxis.document import Block, Paragraph, Table
from mainaxis.errors import InputError
from mainaxis.messages import Note, say
from mainaxis.result import PCAResult
from mainaxis.stats.arguments import checked_level
from mainaxis.stats.labelled import Statistic, Undefined, number
from mainaxis.stats.passes import safe_unit
from mainaxis.stats.training import with_spectrum

Q_METHODS = ("held-out", "jackson-mudholkar", "box")
# A residual under this share of the data's spread is rounding, and raises no alarm.
_LEAST_RESIDUAL = 1e-7


@dataclass(frozen=True, repr=False)
class Limits(Statistic):
    """A share ``level`` of ordinary rows stays under each limit."""

    level: float
    t2_training: float
    """For the rows that were fitted, which have pulled the mean and the axes towards themselves."""
    t2_new: float
    q: float | None = None
    """None if the components leave no residual."""
    residual_unit: float | None = None
    """Residuals are divided by this before they are squared, if Q would else be out of range."""

    def as_mapping(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def tally(self, n_rows: int, n_t2: int, n_q: int) -> Note:
        """Return a sentence that sets the numbers of alarms against chance."""
        key = "stats.alarms_t2" if self.q is None else "stats.alarms"
        return Note(key, rows=n_rows, t2=n_t2, q=n_q, expected=n_rows * (1 - self.level))

    def blocks(self, lang: str = "en") -> list[Block]:
        rows = [
            [say(f"stats.limit_{name}", lang), number(value, "#.5g")]
            for name, value in self.as_mapping().items()
            if name != "level"
        ]
        table = Table([], rows, say("stats.limits", lang, level=f"{100 * self.level:g}%"))
        no_q = [Paragraph(say("stats.no_residual", lang), "note")] if self.q is None else []
        return [table, *no_q]

    def to_dict(self) -> dict[str, Any]:
        return {"limits": {"q": None} | self.as_mapping()}


def control_limits(
    result: PCAResult,
    data: Any = None,
    *,
    level: float = 0.95,
    q_method: str = "held-out",
    weights: Any = None,
) -> Limits:
    """Return the limits of T² and Q. ``data`` is what was fitted, and should be ordinary.

    "held-out" calibrates Q on the residuals of rows that were kept out of a refit. The formulas
    "jackson-mudholkar" and "box" need no data, and are too tight unless rows are plentiful.
    """
    level = checked_level(level)
    if q_method not in Q_METHODS:
        raise InputError(f"q_method is {q_method!r}. Choose from {', '.join(Q_METHODS)}.")
    t2_training, t2_new = _t2_limits(result, level)
    if not has_residual(result):
        return Limits(level, t2_training, t2_new)
    if q_method != "held-out":
        q = _q_by_formula(with_spectrum(result, data, weights), level, q_method)
    elif result.plan.route == "matrix":
        raise InputError(
            "A given matrix has no rows to calibrate the limit of Q on. Choose "
            'q_method="jackson-mudholkar", or fit the rows themselves with pca.'
        )
    elif data is None:
        raise InputError(
            "The limit of Q is calibrated on the rows that were fitted. Pass them as data or, "
            'if there are none, choose q_method="jackson-mudholkar".'
        )
    else:
        from mainaxis.stats.held_out import held_out_limit

        q = held_out_limit(result, data, weights, level)
    rounding = 4 * result.rounding * math.hypot(*result.mean / result.scale)
    least = max(_LEAST_RESIDUAL, 4 * result.rounding) * result.total_deviation + rounding
    unit = safe_unit(result)
    q = max(q, (least / unit) ** 2)
    return Limits(level, t2_training, t2_new, q, None if unit == 1 else unit)


def with_limits(result: PCAResult, data: Any = None, **options: Any) -> PCAResult:
    """Return ``result`` with its ``control_limits``, which ``monitor`` uses and ``save`` keeps."""
    return replace(result, limits=control_limits(result, data, **options).as_mapping())


def limits_of(result: PCAResult) -> Limits:
    if not {"level", "t2_training", "t2_new"} <= set(result.limits):
        raise InputError(
            "This result has no control limits. Set them first: "
            "result = mainaxis.stats.with_limits(result, training_data)."
        )
    known = result.limits
    return Limits(**{each.name: known[each.name] for each in fields(Limits) if each.name in known})


def has_residual(result: PCAResult) -> bool:
    return result.rank < len(result.mean)


def _t2_limits(result: PCAResult, level: float) -> tuple[float, float]:
    """Tracy, Young and Mason (1992): a beta distribution for fitted rows, and F for new ones."""
    from scipy import special

    k, n = result.rank, result.n_samples
    if n is None:  # a given matrix is taken as the truth
        return (float(special.chdtri(k, 1 - level)),) * 2
    freedom, divisor = n - result.centered, n - result.ddof
    if freedom <= k:
        raise Undefined(Note("stats.limits_need_rows", rows=f"{n:,.15g}", kept=k))
    training = divisor * freedom / n * special.betaincinv(k / 2, (freedom - k) / 2, level)
    spare = freedom - k + 1
    new = divisor * (1 + result.centered / n) * k / spare * special.fdtri(k, spare, level)
    return float(training), float(new)


def _q_by_formula(whole: PCAResult, level: float, method: str) -> float:
    from scipy import special

    left = whole.deviations[whole.rank :]
    if not left.any():
        return 0.0
    unit = (float(left[0]) / safe_unit(whole)) ** 2
    first, second, third = (np.sum((left / left[0]) ** power) for power in (2, 4, 6))
    if method == "box":
        return float(unit * second / first * special.chdtri(first**2 / second, 1 - level))
    h = 1 - 2 * first * third / (3 * second**2)
    if h <= 0:
        raise Undefined(Note("stats.jackson_mudholkar"))
    base = (
        special.ndtri(level) * h * (2 * second) ** 0.5 / first + 1 + second * h * (h - 1) / first**2
    )
    return float(unit * first * base ** (1 / h))
