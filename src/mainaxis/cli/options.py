"""Options that several commands share, each declared once."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from typing import Any, TypeAlias

import click
from click.core import ParameterSource

from mainaxis.analysis.options import FitOptions, Wanted
from mainaxis.cli.console import FORMATS
from mainaxis.files.options import ReadOptions
from mainaxis.fit import NComponents
from mainaxis.messages import LANGUAGES

Command: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Command], Command]


def together(options: Sequence[Decorator]) -> Decorator:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def gathered(keyword: str, record: Any, options: Sequence[Decorator]) -> Decorator:
    """Declare ``options``, and pass those that are fields of the dataclass ``record`` as one."""

    def gathering(command: Command) -> Command:
        @wraps(command)
        def gather(**values: Any) -> Any:
            names = [field.name for field in fields(record) if field.name in values]
            own = record(**{name: values.pop(name) for name in names})
            return command(**values, **{keyword: own})

        return gather

    return together([*options, gathering])


def is_given(name: str) -> bool:
    """Whether the user typed the option that has this keyword."""
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def one_of(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


def _column_list(name: str, help: str) -> Decorator:
    """Declare an option that takes a list of columns, and may be given several times."""

    def joined(_context: object, _option: object, lists: tuple[str, ...]) -> str | None:
        return ",".join(lists) if lists else None

    return click.option(name, metavar="LIST", multiple=True, callback=joined, help=help)


def _share_in(text: str) -> float | None:
    """Read 0.9, 0,9 or 90%."""
    number = re.fullmatch(r"([0-9]*[.,]?[0-9]+)(%?)", text)
    return float(number[1].replace(",", ".")) / (100 if number[2] else 1) if number else None


def n_components_of(_context: object, _option: object, text: str | None) -> NComponents:
    if text is None or text.lower() in ("all", "100%"):
        return None
    if re.fullmatch(r"[+-]?[0-9]{1,9}", text):
        return int(text)
    if (share := _share_in(text)) is None:
        return text.lower()  # a rule
    if not 0 < share < 1:
        raise click.BadParameter("give a whole count, such as 2, or a share, such as 0.9.")
    return share


def _level(_context: object, _option: object, text: str) -> float:
    level = _share_in(text) or 0
    level /= 100 if level > 1 and "%" not in text else 1
    if not 0.5 <= level < 1:
        raise click.BadParameter("give a share from 0.5 to below 1, such as 0.95 or 99%.")
    return level


files_argument = click.argument("files", nargs=-1, required=True, metavar="FILE...")

# Reading. Each group passes the command one keyword, ``reading``.

_CHOICE = [
    _column_list(
        "--columns",
        "Analyse these: names, positions from 1 and ranges, as in a,b,3-7 or first:last.",
    ),
    _column_list("--exclude", "Leave these columns out."),
]
_WEIGHTS = click.option("--weights", metavar="COL", help="A column that says how often rows count.")
_FORMAT = [
    click.option("--label", metavar="COL", help="The column that names the rows."),
    click.option("--group", metavar="COL", help="The column that groups the rows."),
    click.option("--sep", metavar="CHAR", help="The separator: a character, tab or space."),
    click.option("--decimal", metavar="CHAR", help="The decimal mark: . or ,"),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as gbk or cp1252."),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option("--skip", type=int, metavar="N", help="Ignore the first N lines."),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet: name, or position from 1."),
    click.option("--samples-in-columns", is_flag=True, help="Each column is a sample."),
    click.option("--keep-totals", is_flag=True, help="Analyse rows that look like totals too."),
]
format_options = gathered("reading", ReadOptions, _FORMAT)
reading_options = gathered("reading", ReadOptions, [*_CHOICE, *_FORMAT])
weighted_reading_options = gathered("reading", ReadOptions, [*_CHOICE, _WEIGHTS, *_FORMAT])

# The fit

n_components_option = click.option(
    "-k",
    "--components",
    "n_components",
    metavar="K",
    callback=n_components_of,
    help="Keep K components: a count, a share of the variance (0.9 or 90%), all, or a rule "
    "(kaiser, broken-stick, parallel or mle).",
)
scale_option = click.option(
    "--scale", is_flag=True, help="Standardise: analyse the correlation matrix."
)
center_option = click.option(
    "--center/--no-center", default=True, help="Subtract the mean, as by default, or do not."
)
ddof_option = click.option(
    "--ddof",
    type=click.IntRange(min=0),
    default=1,
    metavar="D",
    help="Divide variances by n − D: 1, the default, or 0.",
)
missing_option = click.option(
    "--missing",
    type=one_of("drop", "impute", "error"),
    default="drop",
    help="What to do about a row with a missing value. By default it is dropped, unless a saved "
    "model imputed.",
)
matrix_option = click.option(
    "--matrix", is_flag=True, help="The input is a covariance or correlation matrix."
)
fit_options = gathered(
    "fitting",
    FitOptions,
    [
        n_components_option,
        scale_option,
        center_option,
        ddof_option,
        click.option("--whiten", is_flag=True, help="Give the scores unit variance."),
        missing_option,
        matrix_option,
        click.option(
            "--n-samples",
            type=click.IntRange(min=2),
            metavar="N",
            help="With --matrix: how many rows it was made from.",
        ),
    ],
)

statistics_options = gathered(
    "wanted",
    Wanted,
    [
        click.option(
            "--diagnostics",
            is_flag=True,
            help="Add KMO, Bartlett's test, the rules for K, correlations and unusual rows.",
        ),
        click.option(
            "--rotate", type=one_of("varimax", "promax"), help="Rotate the kept components."
        ),
        click.option("--rank", is_flag=True, help="Rank the rows by a composite score."),
        _column_list("--lower-is-better", "With --rank: the columns that improve as they fall."),
        _column_list(
            "--supplementary",
            "Keep these columns out of the fit, and correlate them with its components.",
        ),
        click.option(
            "--bootstrap",
            type=click.IntRange(20, 100_000),
            metavar="N",
            help="Add confidence intervals from N resamples; 1000 is usual.",
        ),
        click.option(
            "--seed",
            type=click.IntRange(min=0),
            default=0,
            metavar="N",
            help="With --bootstrap: the seed of the draws, 0 by default.",
        ),
        click.option(
            "--level",
            metavar="SHARE",
            default="0.95",
            callback=_level,
            help="The level of control limits and intervals, 0.95 by default.",
        ),
    ],
)

# Output


def output_option(suffixes: str) -> Decorator:
    """Declare -o, which sends the command's own output to a file."""
    help = f"Write to a file: {suffixes}. Without it, or with -, print."
    return click.option("-o", "--output", metavar="OUT", default="-", help=help)


lang_option = click.option(
    "--lang", type=one_of(*LANGUAGES), default="en", help="The language of the output."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Give JSON, at full precision.")
format_option = click.option(
    "--format",
    "form",
    type=one_of(*dict.fromkeys(FORMATS.values())),
    help="By default text, or as OUT's name ends.",
)
plot_option = click.option("--plot", metavar="OUT", help="Draw a picture: .png, .svg or .pdf.")
# ``console.chosen_format`` settles the first three.
document_options = together(
    [format_option, json_option, output_option(".txt, .md, .tex, .html or .json"), lang_option]
)
