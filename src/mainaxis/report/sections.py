"""The report's sections, in their order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version

import numpy as np
from matplotlib.axes import Axes

from mainaxis import plot
from mainaxis.document import (
    Block,
    Bullets,
    Figure,
    Heading,
    Listing,
    Paragraph,
    Strong,
    Table,
    phrase,
)
from mainaxis.messages import say, translated
from mainaxis.plot.cloud import MOST_GROUPS
from mainaxis.plot.pictures.loadings import are_correlations, is_spectrum
from mainaxis.report.download import scores_link
from mainaxis.report.findings import about_components, findings, why_so_many
from mainaxis.report.study import Components, Study
from mainaxis.report.tables import STRONG, cornered, loadings_table, variables_table
from mainaxis.result import PCAResult
from mainaxis.summary import basis_sentence, variance_table

_FEWEST_LISTED = 10  # components
_LOWEST_KMO = 6
_ALL_RANKS, _SOME_RANKS = 250, 30


def sections(study: Study, command: str, lang: str) -> list[Block]:
    statistics = study.statistics
    extras = (statistics.variables, statistics.supplementary, statistics.intervals)
    return [
        *_findings(study, lang),
        *_second_opinion(study, lang),
        *_reading(study, lang),
        *_suitability(study, lang),
        *_how_many(study.main, lang),
        *_loadings(study.kept, lang),
        *_pictures(study, lang),
        *(block for extra in extras if extra for block in extra.blocks(lang)),
        *_rotation(study, lang),
        *_ranking(study, lang),
        *_outliers(study, lang),
        *_method(study, command, lang),
    ]


def _figure(ax: Axes, key: str, lang: str) -> Figure:
    return Figure(plot.svg(ax), say(f"report.figure_{key}", lang))


def _findings(study: Study, lang: str) -> Iterator[Block]:
    kept, n = study.kept, study.kept.n_samples
    basis = say("report.standardised" if kept.scaled else "report.as_measured", lang)
    kind = "matrix" if study.rows is None else "weighted" if study.is_weighted else "rows"
    sizes = {"rows": f"{n or 0:,.15g}", "count": len(kept.mean), "basis": basis}
    yield Paragraph(say(f"report.of_{kind}", lang, **sizes), "subtitle")
    yield Heading(say("report.findings", lang))
    if study.dominant is not None:
        lead = Strong(say("report.dominant", lang, **study.dominant.values))
        yield Paragraph(phrase("report.dominant_advice", lang, lead=lead), "caution")
    if not kept.centered:
        yield Paragraph(say("report.uncentred", lang), "caution")
    yield Bullets(findings(study, lang))


def _second_opinion(study: Study, lang: str) -> Iterator[Block]:
    if (other := study.standardised) is None:
        return
    yield Heading(say("report.if_standardised", lang), 2)
    yield Bullets([*about_components(other, lang)])
    if other.cloud.is_equal:
        yield _figure(plot.biplot(other.drawn, other.cloud, lang=lang), "standardised", lang)
    yield Paragraph(say("report.back_to_unscaled", lang), "note")


def _reading(study: Study, lang: str) -> Iterator[Block]:
    result = study.analysis.result
    notes = [translated(note, lang) for note in result.notes if note is not study.dominant]
    if study.is_weighted:
        notes.append(say("report.weighted", lang))
    yield Heading(say("report.reading" if study.analysis.inputs else "report.data", lang))
    yield Bullets(notes) if notes else Paragraph(say("report.nothing_assumed", lang))
    # A given correlation matrix would have nothing to show but ones.
    if result.centered and (study.rows is not None or not np.allclose(result.column_deviations, 1)):
        yield variables_table(result, study.rows is not None, lang)


def _suitability(study: Study, lang: str) -> Iterator[Block]:
    kmo = study.suitability.kmo
    for block in study.suitability.blocks(lang):
        if isinstance(block, Table) and kmo is not None and len(block.rows) > 2 * _LOWEST_KMO:
            each, names = kmo.per_variable, study.kept.columns
            lowest = np.argsort(each.values)[:_LOWEST_KMO]
            some = replace(each, values=each.values[lowest], rows=[names[at] for at in lowest])
            block = some.table(say("report.lowest_kmo", lang, count=_LOWEST_KMO))
        yield cornered(block, "plot.variable", lang)


def _how_many(components: Components, lang: str) -> Iterator[Block]:
    heading, *rules = components.choice.blocks(lang)
    kept = components.kept
    count = say("report.kept", lang, count=kept.n_components, possible=kept.n_possible)
    yield heading
    yield Paragraph(say("report.pair", lang, first=count, second=why_so_many(components, lang)))
    total = components.whole.n_components
    shown = min(total, max(_FEWEST_LISTED, kept.n_components))
    if total > 1:
        yield _figure(plot.scree(kept, components.choice, lang=lang), "scree", lang)
    yield cornered(variance_table(components.whole.keep(shown), lang), "plot.component", lang)
    if shown < total:
        yield Paragraph(say("plot.first_components", lang, shown=shown, total=total), "note")
    yield from rules


def _loadings(kept: PCAResult, lang: str) -> Iterator[Block]:
    meaning = say(f"report.loadings_{'scaled' if are_correlations(kept) else 'unscaled'}", lang)
    yield Heading(say("report.loadings", lang))
    yield Paragraph(say("report.loadings_text", lang, meaning=meaning, strong=STRONG))
    yield loadings_table(kept, kept.loadings[:, : kept.rank], kept.component_names, lang)


def _pictures(study: Study, lang: str) -> Iterator[Block]:
    drawn, cloud, p = study.main.drawn, study.main.cloud, len(study.kept.mean)
    has_plane, as_lines = drawn.n_components > 1, is_spectrum(drawn)
    yield Heading(say("report.pictures", lang))
    if study.rows is not None:
        yield Paragraph(
            say("report.hover_remote" if cloud.density else "report.hover", lang), "note screen"
        )
        if p == 2:
            yield _figure(plot.projection(drawn, study.rows, lang=lang), "projection", lang)
        yield _figure(
            plot.scores(drawn, cloud, lang=lang), "scores" if has_plane else "by_row", lang
        )
        if cloud.is_equal and not as_lines:
            yield _figure(plot.biplot(drawn, cloud, lang=lang, n_labels=0), "biplot", lang)
    if has_plane and not as_lines:
        yield _figure(plot.correlation_circle(drawn, lang=lang), "circle", lang)
    if as_lines or (p > 1 and study.dominant is None):  # else just one cell would have a colour
        yield _figure(plot.loadings(drawn, lang=lang), "lines" if as_lines else "heat", lang)
    if study.groups is not None:
        heading, means, _, shares = study.groups.blocks(lang)
        assert isinstance(heading, Heading)
        yield from (heading._replace(level=2), cornered(means, "report.group", lang), shares)
    elif cloud.has_more_groups:
        yield Paragraph(say("report.too_many_groups", lang, most=MOST_GROUPS), "note")


def _rotation(study: Study, lang: str) -> Iterator[Block]:
    if (rotation := study.statistics.rotation) is None:
        return
    heading, method, unsorted, *rest = rotation.blocks(lang)
    assert isinstance(unsorted, Table)
    table = loadings_table(study.kept, rotation.loadings.values, rotation.names, lang)
    caption = unsorted.caption
    if table.caption:
        caption = say("report.captioned", lang, title=caption, note=table.caption)
    yield from (heading, method, table._replace(caption=caption), *rest)
    if len(rotation.names) > 1:
        yield _figure(plot.loadings(rotation, lang=lang), "rotated", lang)


def _ranking(study: Study, lang: str) -> Iterator[Block]:
    statistics = study.statistics
    if ranking := statistics.ranking:
        yield from ranking.blocks(
            lang, _SOME_RANKS if len(ranking.ranks) > _ALL_RANKS else _ALL_RANKS
        )
    elif statistics.no_ranking:
        yield Heading(say("stats.ranking", lang))
        yield Paragraph(translated(statistics.no_ranking, lang))


def _outliers(study: Study, lang: str) -> Iterator[Block]:
    statistics = study.statistics
    if outliers := statistics.outliers:
        heading, *figures = outliers.blocks(lang)
        yield heading
        yield Paragraph(say("report.distances" if outliers.limits.q else "report.distance", lang))
        yield _figure(plot.outliers(study.kept, study.distances, lang=lang), "outliers", lang)
        yield from figures
    elif statistics.no_limits:
        yield Heading(say("stats.unusual", lang))
        yield Paragraph(translated(statistics.no_limits, lang))


def _method(study: Study, command: str, lang: str) -> Iterator[Block]:
    conventions = [basis_sentence(study.kept, lang)]
    conventions += [say(f"report.rule_{key}", lang) for key in ("words", "sign")]
    if (rows := study.rows) is not None and not study.is_labelled:
        way = "from_1" if rows.table else "by_index" if "numbers" in rows.given else "from_0"
        conventions.append(say(f"report.numbered_{way}", lang))
    if study.kept.whiten:
        conventions.append(say("report.whitened", lang))
    if study.rows is not None:
        yield Heading(say("report.scores", lang))
        yield scores_link(study, study.rows, lang)
    yield Heading(say("report.method", lang))
    yield Bullets(conventions)
    yield Paragraph(say("report.made_by", lang, version=version("mainaxis")))
    yield Listing(command)
