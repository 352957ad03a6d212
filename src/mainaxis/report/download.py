"""The scores as a CSV file inside the page."""

from __future__ import annotations

import base64
import tempfile
from pathlib import Path

from mainaxis.analysis import columns
from mainaxis.document import Link, Paragraph, phrase
from mainaxis.files.writers import write_table
from mainaxis.messages import say
from mainaxis.report.study import Study
from mainaxis.rows import Rows

_MOST_CELLS = 60_000
_MOST_BYTES = 1_500_000


def scores_link(study: Study, rows: Rows, lang: str) -> Paragraph:
    measures = study.statistics.measures(diagnostics=False)
    measures.insert(0, columns.Scores(study.statistics.result))
    if study.n_rows * (study.kept.n_components + 2) <= _MOST_CELLS:
        with tempfile.TemporaryDirectory() as folder:
            write_table(
                path := Path(folder, "scores.csv"), columns.blocks(rows, measures, numbered=True)
            )
            content = path.read_bytes()
        if len(content) <= _MOST_BYTES:
            target = f"data:text/csv;charset=utf-8;base64,{base64.b64encode(content).decode()}"
            link = Link(say("report.download_link", lang), target, path.name)
            key = "report.download_gaps" if study.note("fit.dropped") else "report.download"
            return Paragraph(phrase(key, lang, link=link, rows=study.n_rows))
    return Paragraph(say("report.too_many_scores", lang))
