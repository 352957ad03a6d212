"""An answer file: the exercise, and whichever steps someone worked out."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from mainaxis.errors import InputError
from mainaxis.exact import limits
from mainaxis.exact.checking import written
from mainaxis.exact.checking.written import Written
from mainaxis.exact.reading import Layout, names_a_file, read_points
from mainaxis.exact.reading.spelling import faults_in, quoted
from mainaxis.exact.working import Working

STEPS = ("mean", "scatter", "covariance", "correlation", "eigenvalues", "components", "scores")
BY_COMPONENT = ("components", "scores")
_SWITCHES = ("scale", "samples_in_columns", "matrix")
_KEYS = ("data", "ddof", *_SWITCHES, *STEPS)


class Part(NamedTuple):
    """One thing to mark: a step or, for components and scores, one component's part of it."""

    step: str
    written: Written
    component: int = 0


class Answer(NamedTuple):
    working: Working
    parts: list[Part]
    inputs: list[Path]


def read_answer(source: str | Path | Mapping[str, Any]) -> Answer:
    """Read a TOML file, or a mapping with the same entries."""
    if isinstance(source, Mapping):
        return _answer(source, Path())
    path = Path(source)
    entries = _entries(path)
    with faults_in(path):
        answer = _answer(entries, path.parent)
    return answer._replace(inputs=[path, *answer.inputs])


def _entries(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limits.CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its name.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text, which TOML must be. Save it so.") from error
    limits.check_length(text, str(path))
    try:
        return tomllib.loads(text, parse_float=Decimal)  # 1.50 says more than 1.5 does.
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Put whatever is not a plain number or a list in "
            'straight quotation marks, as in mean = "7/2, 7/2". Outside them, use no full-width '
            "punctuation and no non-breaking space."
        ) from error


def _answer(entries: Mapping[str, Any], folder: Path) -> Answer:
    given = _by_key(entries)
    if "data" not in given:
        raise InputError('There is no data. Start with a line such as: data = "2,4; 3,3; 4,2".')
    switches = {key: given.get(key, False) for key in _SWITCHES}
    for key, value in switches.items():
        if not isinstance(value, bool):
            raise InputError(f"{key} must be true or false, without quotation marks.")
    data, scale = given["data"], switches.pop("scale")
    inputs = [folder / data] if names_a_file(data) else []
    # Like the commands, leave out a file's samples that have gaps.
    layout = Layout(**switches, allow_gaps=bool(inputs))
    points = read_points(inputs[0] if inputs else data, layout).without_gaps()
    working = Working(points, scale=scale, ddof=given.get("ddof", 1), matrix=switches["matrix"])
    if _length([given.get(step, "") for step in STEPS]) > limits.STEP_CHARACTERS:
        raise limits.refusal(f"The steps take more than {limits.STEP_CHARACTERS:,} characters.")
    parts = []
    for step in (step for step in STEPS if step in given):
        if not working.has_samples and step in ("mean", "scatter", "scores"):
            raise InputError(f"{step} cannot be found from a matrix alone. Give the samples.")
        with faults_in(f"In {step}"):
            parts += _parts(step, given[step], working)
    if not parts:
        raise InputError(f"There is nothing to check. Add any of: {', '.join(STEPS)}.")
    return Answer(working, parts, inputs)


def _by_key(entries: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries under their usual keys, whether or not they are in an [answer] table."""
    given: dict[str, Any] = {}
    for spelt, value in entries.items():
        key = re.sub("[- ]", "_", str(spelt).lower()).replace("eigenvector", "component")
        if key in ("answer", "answers") and isinstance(value, Mapping):
            found = _by_key(value)
        elif key in _KEYS:
            found = {key: value}
        else:
            close = get_close_matches(key, _KEYS, 1)
            advice = f"Did you mean {close[0]}?" if close else f"They are: {', '.join(_KEYS)}."
            raise InputError(f"{quoted(str(spelt))} is not one of the entries. {advice}")
        if twice := found.keys() & given.keys():
            raise InputError(f"{twice.pop()} is given twice. Keep one.")
        given |= found
    return given


def _length(entry: Any, depth: int = 0) -> int:
    """Return about how many characters ``entry`` takes to write."""
    if isinstance(entry, str):
        return len(entry) + 1
    if isinstance(entry, Mapping | list | tuple) and depth < 5:
        inner = entry.values() if isinstance(entry, Mapping) else entry
        return 1 + sum(_length(each, depth + 1) for each in inner)
    return 8


def _parts(step: str, entry: Any, working: Working) -> list[Part]:
    if step == "mean":
        return [Part(step, written.vector(entry))]
    if step == "eigenvalues":
        return [Part(step, written.spectrum(entry))]
    if step not in BY_COMPONENT:
        may_be_r = step == "correlation" and working.p == 2
        return [Part(step, written.symmetric(entry, may_be_r))]
    if isinstance(entry, Mapping):
        vectors = {_position(name): written.vector(each) for name, each in entry.items()}
        if len(vectors) < len(entry):
            raise InputError("A component is given twice. Keep one.")
    else:
        table = written.table(entry)
        height, width = table.values.shape
        # Scores have a row for each sample, unless only the other way round fits.
        by_rows = step == "scores" and height > 1 and (height == working.n or width != working.n)
        if by_rows or (step == "components" and height == working.p != width):
            table = Written(table.values.T, table.room.T)
        vectors = dict(enumerate(map(Written, *table)))
    if vectors and max(vectors) >= working.p:
        raise InputError(f"There is no PC{max(vectors) + 1}: the last is PC{working.p}.")
    return [Part(step, vectors[position], position) for position in sorted(vectors)]


def _position(name: object) -> int:
    if not (found := re.fullmatch(r"(?i)pc ?([1-9][0-9]?)", str(name))):
        advice = " Put it above the first line in square brackets." if name in _KEYS else ""
        raise InputError(f"{quoted(str(name))} is not a component such as PC1.{advice}")
    return int(found[1]) - 1
