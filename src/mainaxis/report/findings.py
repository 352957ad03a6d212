"""The findings in plain sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from mainaxis import stats
from mainaxis.arrays import Floats
from mainaxis.document import Line, Strong, phrase
from mainaxis.messages import say, template
from mainaxis.names import component_name
from mainaxis.plot.choices import largest
from mainaxis.plot.lettering import percent, shortened
from mainaxis.plot.pictures.loadings import is_spectrum
from mainaxis.report.study import Components, Study
from mainaxis.result import PCAResult
from mainaxis.stats.variables import correlations_of

_MOST_DESCRIBED, _MOST_NAMED, _MOST_PEAKS = 5, 6, 4
_DRIVING = 0.6  # of a component's largest loading; half of it will do for a close correlation
_CLOSE = 0.7
_POORLY_EXPLAINED = 0.3  # communality
_MANY_DROPPED = 0.1  # of the rows
_MANY_FILLED = 0.05  # of the values
_FAR_OVER = 4  # times a limit
_SEPARATED = 0.25  # of a component's variance, between the groups


def findings(study: Study, lang: str) -> list[Line]:
    return [
        *about_components(study.main, lang),
        *_poorly_explained(study, lang),
        *_about_groups(study, lang),
        *_about_rotation(study, lang),
        *_about_ranking(study, lang),
        *_about_outliers(study, lang),
        *_cautions(study, lang),
    ]


def about_components(components: Components, lang: str) -> Iterator[Line]:
    kept, drawn = components.kept, components.drawn
    share = _share_in_words(kept.explained_ratio.sum(), lang)
    explained = Strong(say("report.explained", lang, count=kept.n_components, share=share))
    yield phrase("report.pair", lang, first=explained, second=why_so_many(components, lang))
    for at in range(min(drawn.n_components, _MOST_DESCRIBED)):
        share = percent(drawn.explained_ratio[at])
        key = "report.component" if at < kept.n_components else "report.spare_component"
        drivers = _drivers(drawn, drawn.loadings[:, at], drawn.loadings[:, at], lang)
        yield phrase(key, lang, name=Strong(component_name(at)), share=share, drivers=drivers)


def _share_in_words(share: float, lang: str) -> str:
    text = percent(share)
    return say("command.over", lang, share=text[1:]) if text.startswith(">") else text


def why_so_many(components: Components, lang: str) -> str:
    rule, wanted, count = components.rule, components.wanted, components.kept.n_components
    if components.whole.n_components == 1:
        return say("report.by_necessity", lang)
    if rule is not None:
        key = f"report.by_{rule}"
        if not components.choice[rule]:
            key = "report.by_default" if rule == "parallel" else "report.by_rule_none"
        return say(key, lang, count=count, rule=rule)
    if isinstance(wanted, float):
        return say("report.by_share", lang, share=f"{100 * wanted:g}%")
    advice = components.choice["parallel"]
    if advice is None or advice == count:
        return say("report.by_request" if advice is None else "report.by_request_agreed", lang)
    return say("report.by_request_against", lang, advice=advice)


def _drivers(result: PCAResult, weights: Floats, covariances: Floats, lang: str) -> str:
    """Say which variables a component rises and falls with.

    Only after an oblique rotation do its loadings, ``weights``, differ from its ``covariances``
    with the variables. They can then have opposite signs, and neither verb would be true.
    """
    sizes, names = np.abs(weights) * (np.sign(weights) == np.sign(covariances)), result.columns
    is_close = np.abs(correlations_of(result, covariances[:, None]))[:, 0] >= _CLOSE
    drives = sizes >= np.where(is_close, _DRIVING / 2, _DRIVING) * sizes.max()
    strong = largest(sizes * drives, int(np.count_nonzero(drives)))
    prefix = "report.with"
    if is_spectrum(result) and len(strong) > 1:
        strong, prefix = np.array(_peaks(sizes)), "report.near"
    rising, falling = (
        _joined([names[at] for at in strong if weights[at] * sign > 0], lang) for sign in (1, -1)
    )
    key = "both" if rising and falling else "rising" if rising else "falling"
    return say(f"{prefix}_{key}", lang, rising=rising, falling=falling)


def _peaks(sizes: Floats) -> list[int]:
    """In a spectrum the neighbours of a strong variable say nothing new."""
    left, reach = sizes.copy(), max(3, len(sizes) // 12)
    peaks: list[int] = []
    while len(peaks) < _MOST_PEAKS and left.max() >= _DRIVING / 2 * sizes.max():
        peaks.append(at := int(left.argmax()))
        left[max(0, at - reach) : at + reach + 1] = 0
    return peaks


def _joined(names: Sequence[str], lang: str) -> str:
    shown = [shortened(name, 60) for name in names[: _MOST_NAMED + 1]]
    if len(names) > _MOST_NAMED + 1:
        some = template("common.comma", lang).join(shown[:-1])
        return say("report.and_others", lang, some=some, more=len(names) - _MOST_NAMED)
    if len(shown) < 2:
        return "".join(shown)
    return say("report.and", lang, some=shown[:-1], last=shown[-1])


def _poorly_explained(study: Study, lang: str) -> Iterator[Line]:
    kept = study.kept
    communalities = stats.Variables(kept).communalities.values
    poor, names = np.flatnonzero(communalities < _POORLY_EXPLAINED), kept.columns
    if len(poor):
        worst = _joined([names[at] for at in poor[np.argsort(communalities[poor])]], lang)
        key = "report.poor_one_kept" if kept.n_components == 1 else "report.poor"
        yield say(key, lang, names=worst, share=f"{_POORLY_EXPLAINED:.0%}")


def _about_groups(study: Study, lang: str) -> Iterator[Line]:
    groups = study.groups
    if groups is None or study.rows is None or np.isnan(groups.eta2.values).all():
        return
    at = int(np.nanargmax(groups.eta2.values))
    share, means, column = groups.eta2.values[at], groups.means.values[:, at], study.rows.group
    subject = say("report.groups_of" if column else "report.the_groups", lang, column=column)
    yield say(
        "report.groups_apart" if share >= _SEPARATED else "report.groups_mixed",
        lang,
        count=study.main.drawn.n_components,
        groups=subject,
        name=component_name(at),
        share=percent(share),
        high=shortened(groups.names[int(means.argmax())]),
        low=shortened(groups.names[int(means.argmin())]),
    )


def _about_rotation(study: Study, lang: str) -> Iterator[Line]:
    rotation = study.statistics.rotation
    if rotation is None or len(rotation.names) < 2:
        return
    pattern, structure = rotation.loadings.values, rotation.structure.values
    for at, name in enumerate(rotation.names[:_MOST_DESCRIBED]):
        yield phrase(
            "report.component" if at else "report.rotated_component",
            lang,
            method=rotation.method,
            name=Strong(name),
            share=percent(rotation.explained_ratio[at]),
            drivers=_drivers(study.kept, pattern[:, at], structure[:, at], lang),
        )


def _row(study: Study, name: str, lang: str) -> str:
    return name if study.is_labelled else say("plot.a_row", lang, number=name)


def _about_ranking(study: Study, lang: str) -> Iterator[Line]:
    if (ranking := study.statistics.ranking) is None:
        return
    *best, worst = (
        _row(study, ranking.name_of(at), lang) for at in ranking.shown_rows() if at is not None
    )
    line = say("report.ranked", lang, best=_joined(best[:3], lang), worst=worst)
    doubt = say("report.ranks_doubtful", lang) if ranking.recipe.doubtful.any() else ""
    yield say("report.pair", lang, first=line, second=doubt).strip()


def _about_outliers(study: Study, lang: str) -> Iterator[Line]:
    found = study.statistics.outliers
    if found is None:
        return
    level = f"{100 * found.limits.level:g}%"
    if not len(found.positions):
        yield say("report.no_outliers", lang, level=level)
        return
    worst = [
        say("report.blamed", lang, row=shortened(_row(study, row, lang)), variable=shortened(blame))
        for row, blame in zip(found.worst.row_names[:3], found.worst["blame"], strict=False)
    ]
    expected = found.n_rows * (1 - found.limits.level)
    # Three standard deviations of a count that chance alone decides.
    is_excess = max(found.n_t2, found.n_q) > expected + 3 * expected**0.5
    t2, q = found.worst.values[0]
    factor = np.fmax(t2 / found.limits.t2_training, q / (found.limits.q or np.inf))
    verdict = "many_over" if is_excess else "few_over"
    # Among very many rows, chance alone takes one far past a limit.
    if factor >= max(_FAR_OVER, np.log(found.n_rows)):
        verdict = "far_over"
    yield say(
        "report.pair",
        lang,
        first=say("report.outliers", lang, count=len(worst), rows=_joined(worst, lang)),
        second=say(f"report.{verdict}", lang, count=len(worst), level=level, factor=factor),
    )


def _cautions(study: Study, lang: str) -> Iterator[Line]:
    dropped = study.note("fit.dropped")
    if dropped is not None and dropped.values["count"] > _MANY_DROPPED * study.n_rows:
        yield say("report.many_dropped", lang, count=dropped.values["count"], rows=study.n_rows)
    filled = study.note("stats.imputed")
    if filled is not None and filled.values["share"] > _MANY_FILLED:
        yield say("report.many_filled", lang, share=percent(filled.values["share"]))
    kmo, bartlett = study.suitability.kmo, study.suitability.bartlett
    if bartlett is not None and bartlett.p_value >= 0.05:
        yield say("report.uncorrelated", lang)
    elif kmo is not None and round(kmo.overall, 3) < 0.5:
        yield say("report.low_kmo", lang, value=kmo.overall)
