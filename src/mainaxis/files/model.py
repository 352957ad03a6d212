"""The model file: a zip archive of one JSON record and plain arrays. docs/models.md defines it."""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.errors import InputError
from mainaxis.files.atomic import PathLike, atomic_output

FORMAT, VERSION = "mainaxis-model", 1
_RECORD = "model.json"
_ARRAYS = ("components", "deviations", "column_deviations", "mean", "mean_remainder")
_FILLING = "filling"  # only a model that imputed has this array
_LEAST_T2 = 1e-100  # a row's T² is divided by its limit
_NUMBER, _NONE = (int, float), type(None)
_VALUES: dict[str, tuple[type, ...]] = {
    "n_samples": (*_NUMBER, _NONE),
    "n_possible": (int,),
    "plan": (dict,),
    "scaled": (bool,),
    "centered": (bool,),
    "ddof": (int,),
    "whiten": (bool,),
    "missing": (str,),
    "rounding": _NUMBER,
    "names": (list, _NONE),
    "input_width": (int, _NONE),
    "notes": (list,),
    "limits": (dict,),
}
_PLAN = {"route": (str,), "reason": (str,), "memory": _NUMBER, "single": (bool,), "budget": _NUMBER}


def write_model(path: PathLike, fields: Mapping[str, Any], inputs: Iterable[PathLike] = ()) -> None:
    """Write the fields of a result. The same result always gives the same bytes."""
    record = {"format": FORMAT, "version": VERSION} | {name: fields[name] for name in _VALUES}
    text = json.dumps(record, indent=1, default=_plain)
    with atomic_output(path, inputs) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_RECORD), text)
        for name in (*_ARRAYS, *[_FILLING] * (fields[_FILLING] is not None)):
            array = np.asarray(fields[name], "<f8")
            entry = zipfile.ZipInfo(f"{name}.npy")
            with archive.open(entry, "w", force_zip64=array.nbytes > 1 << 30) as stream:
                np.lib.format.write_array(stream, array, allow_pickle=False)


def read_model(path: PathLike) -> dict[str, Any]:
    """Return the fields that `write_model` was given, having checked that they fit together."""
    try:
        with open(path, "rb") as stream:
            is_archive = stream.read(2) == b"PK"
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from None
    not_a_model = InputError(f"{path} is not a mainaxis model. Make one with mainaxis fit --save.")
    if not is_archive:
        raise not_a_model
    try:
        with zipfile.ZipFile(path) as archive:
            if _RECORD not in archive.namelist():
                raise not_a_model
            record = json.loads(_entry(archive, _RECORD))
            if record["format"] != FORMAT:
                raise not_a_model
            if record["version"] > VERSION:
                raise InputError(
                    f"{path} is a model of format {record['version']}, and this mainaxis reads "
                    f"up to format {VERSION}. Upgrade mainaxis."
                )
            fields = _checked(record, _VALUES)
            fields |= {name: _array(archive, name) for name in _ARRAYS}
            has_filling = f"{_FILLING}.npy" in archive.namelist()
            fields[_FILLING] = _array(archive, _FILLING) if has_filling else None
        fields["plan"] = _checked(fields["plan"], _PLAN)
        _check_consistent(fields)
        _check_possible(fields)
    except InputError:
        raise
    except Exception as error:  # zipfile, json and NumPy each have several kinds
        raise InputError(
            f"The model {path} is damaged ({error}). Get another copy, or fit and save it again."
        ) from None
    return fields


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return dict(value) if isinstance(value, Mapping) else list(value)


def _entry(archive: zipfile.ZipFile, name: str) -> bytes:
    # An entry that is not packed cannot take more memory than the file takes on disk.
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} has been compressed")
    return archive.read(name)  # which checks its CRC


def _array(archive: zipfile.ZipFile, name: str) -> Floats:
    array: Floats = np.load(io.BytesIO(_entry(archive, f"{name}.npy")), allow_pickle=False)
    if array.dtype != "<f8" or not np.isfinite(array).all():
        raise ValueError(f"{name} does not hold finite numbers")
    return array


def _checked(record: dict[str, Any], types: Mapping[str, tuple[type, ...]]) -> dict[str, Any]:
    for name, allowed in types.items():
        if type(record.get(name, ...)) not in allowed:
            raise ValueError(f"{name} is missing or of the wrong type")
    return {name: record[name] for name in types}


def _check_consistent(fields: dict[str, Any]) -> None:
    k, p = fields["components"].shape
    names = [""] * p if fields["names"] is None else fields["names"]
    if not (
        0 < k <= len(fields["deviations"]) <= fields["n_possible"] <= p == len(names)
        and fields["deviations"].ndim == 1
        and all(fields[name].shape == (p,) for name in _ARRAYS[2:])
        and (fields[_FILLING] is None or fields[_FILLING].shape[1:] == (p,))
        and all(isinstance(text, str) for text in (*names, *fields["notes"]))
        and all(type(limit) in _NUMBER for limit in fields["limits"].values())
    ):
        raise ValueError("its parts do not fit together")


def _check_possible(fields: dict[str, Any]) -> None:
    """A file that was edited and packed again has good checksums, yet may hold nonsense."""
    components, deviations, spreads, mean, remainder = (fields[name] for name in _ARRAYS)
    widest = 1 if fields["scaled"] else spreads.max()
    with np.errstate(all="ignore"):
        is_possible = {
            "components": np.allclose(np.linalg.norm(components, axis=1), 1, atol=1e-3),
            "column_deviations": spreads.min() >= 0 < spreads.max(),
            # They fall, from one that is at least the widest column's and at most that of all.
            "deviations": deviations.min() >= 0
            and (np.diff(deviations) <= 1e-3 * deviations[0]).all()
            and 0.5 <= deviations[0] / widest <= 2 * len(spreads),
            "mean_remainder": (np.abs(remainder) <= 1e-6 * np.abs(mean) + spreads).all(),
            "ddof": fields["ddof"] >= 0,
            "n_samples": fields["n_samples"] is None
            or fields["ddof"] < float(fields["n_samples"]) < np.inf,
            "rounding": 0 <= fields["rounding"] < 1,
            "missing": fields["missing"] in ("error", "drop", "impute"),
            "limits": all(
                float(limit) >= (_LEAST_T2 if name.startswith("t2") else 0)
                for name, limit in fields["limits"].items()
            ),
        }
    if faulty := [name for name, holds in is_possible.items() if not holds]:
        raise ValueError(f"no fit gives such {faulty[0]}")
