"""From a call of ``mainaxis.report`` to its page."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields, replace
from inspect import signature
from typing import Any

from mainaxis.analysis.fitting import Analysis, analyse_data, analyse_files
from mainaxis.analysis.options import FitOptions, Wanted
from mainaxis.errors import InputError
from mainaxis.files.atomic import check_output
from mainaxis.files.options import ReadOptions, TableFile
from mainaxis.messages import say
from mainaxis.report import report
from mainaxis.report.page import write_page
from mainaxis.report.paths import check_page_name, shareable
from mainaxis.report.study import Study, whole_fit
from mainaxis.result import PCAResult
from mainaxis.rows import Rows, is_path, reading_of
from mainaxis.sources.selection import listed
from mainaxis.sources.tables import is_frame
from mainaxis.stats.arguments import checked_level


def answer(arguments: dict[str, Any]) -> PCAResult:
    """``arguments`` are all those of ``report``, by name."""
    path, lang = arguments["path"], arguments["lang"]
    fitting, wanted = FitOptions(**_own(FitOptions, arguments)), Wanted(**_own(Wanted, arguments))
    lower, aside = listed(wanted.lower_is_better), [*map(str, listed(wanted.supplementary))]
    wanted = replace(wanted, lower_is_better=lower, supplementary=aside)
    checked_level(wanted.level)
    wanted.check(has_rows=not fitting.matrix)
    check_output(path)
    check_page_name(path)
    say("report.findings", lang)  # an unknown language is refused before the work
    study = Study(_analysis(arguments, whole_fit(fitting), wanted), fitting, wanted)
    write_page(study, path, _as_written(arguments), arguments["title"], lang)
    return study.kept


def _own(record: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    return {own.name: arguments[own.name] for own in fields(record) if own.name in arguments}


def _analysis(arguments: dict[str, Any], fitting: FitOptions, wanted: Wanted) -> Analysis:
    data, columns = arguments["data"], arguments["columns"]
    labels, groups, weights = (arguments[role] for role in ("labels", "groups", "weights"))
    if isinstance(data, Iterator | PCAResult):
        raise InputError(
            "A report reads the rows several times. Pass a path, a frame or an array, not "
            f"{'a result' if isinstance(data, PCAResult) else 'an iterator'}."
        )
    if is_path(data):
        if not (weights is None or isinstance(weights, str)):
            raise InputError("For a file, weights must be the name of one of its columns.")
        reading = wanted.reading(reading_of(data, columns, labels, groups, weights))
        analysis = analyse_files(listed(data), reading, fitting)
        data = analysis.table
    else:
        aside = [labels, groups, *listed(wanted.supplementary)]
        analysed = _without(data, aside) if columns is None and is_frame(data) else data
        analysis = analyse_data(analysed, fitting, columns, weights)
    if fitting.matrix:
        return analysis
    return replace(analysis, rows=Rows(analysis.result, data, labels, groups, weights))


def _without(frame: Any, roles: list[Any]) -> Any:
    """Columns that have another role are not analysed, even if they are numbers."""
    if not (names := [role for role in roles if isinstance(role, str)]):
        return frame
    import narwhals.stable.v2 as nw

    return nw.from_native(frame).drop(names, strict=False).to_native()


def _as_written(arguments: dict[str, Any]) -> str:
    parameters = signature(report).parameters
    shown = [_literal(name, arguments[name]) for name in ("data", "path")]
    for name, parameter in [*parameters.items()][2:]:
        value = arguments[name]
        if type(value) is not type(parameter.default) or value != parameter.default:
            shown.append(f"{name}={_literal(name, value)}")
    return f"mainaxis.report({', '.join(shown)})"


def _literal(name: str, value: Any) -> str:
    """Return ``value`` as Python, or just its name if it holds data."""
    if name in ("data", "path") and is_path(value):
        files = listed(value)
        written = ", ".join(map(_file_literal, files, shareable(*files)))
        return f"[{written}]" if isinstance(value, list | tuple) else written
    if name in ("columns", "lower_is_better", "supplementary"):
        return repr([each if isinstance(each, int) else str(each) for each in listed(value)])
    return repr(value) if isinstance(value, str | int | float) else name


def _file_literal(file: Any, path: str) -> str:
    if not isinstance(file, TableFile):
        return repr(path)
    usual = vars(ReadOptions())
    options = [f"{key}={own!r}" for key, own in vars(file.options).items() if own != usual[key]]
    return f"mainaxis.TableFile({', '.join([repr(path), *options])})"
