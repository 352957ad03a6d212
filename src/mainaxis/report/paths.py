"""The page's own path, and the paths that it shows."""

from __future__ import annotations

import os
from pathlib import Path

from mainaxis.errors import InputError
from mainaxis.files.atomic import PathLike


def check_page_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"A report is a web page, so end the name {path} in .html. For a PDF, print that page."
        )


def shareable(*paths: PathLike) -> list[str]:
    """Return absolute paths without their folders, but for those that tell the files apart.

    A report gets sent to others, who need not learn the folders of its author's machine.
    """
    absolute, depth = {Path(path) for path in paths if os.path.isabs(path)}, 1
    while len({path.parts[-depth:] for path in absolute}) < len(absolute):
        depth += 1
    return [_end_of(Path(p), depth) if os.path.isabs(p) else os.fspath(p) for p in paths]


def _end_of(path: Path, depth: int) -> str:
    """A pattern is kept from its first wildcard."""
    wild = [at for at, part in enumerate(path.parts) if "*" in part or "?" in part]
    return str(Path(*path.parts[max(1, min([len(path.parts) - depth, *wild])) :]))
