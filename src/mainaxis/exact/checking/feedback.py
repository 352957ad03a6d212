"""`check`, and the feedback that it returns."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mainaxis.document import Block, Bullets, Document, Heading, Line, Paragraph, Strong, Table
from mainaxis.exact.checking.answers import Answer, read_answer
from mainaxis.exact.checking.marking import Mark, mark
from mainaxis.exact.readable import Readable
from mainaxis.exact.steps import working_for
from mainaxis.messages import say, translated


def check(answer: str | Path | Mapping[str, Any], *, lang: str = "en") -> Feedback:
    """Mark a solution that was worked by hand.

    Args:
        answer: A TOML file, or a mapping with the same entries: ``data``, perhaps ``scale``,
            ``ddof``, ``samples_in_columns`` or ``matrix``, and any of ``mean``, ``scatter``,
            ``covariance``, ``correlation``, ``eigenvalues``, ``components`` and ``scores``.
        lang: ``"en"`` or ``"zh"``.
    """
    say("check.title", lang)  # An unknown language is refused now, not when printing.
    return Feedback(read_answer(answer), lang)


class Feedback(Readable):
    """The ``marks`` of an answer, in the order of its steps. It is true if all are right."""

    def __init__(self, answer: Answer, lang: str = "en") -> None:
        self._working, self.inputs, self.lang = answer.working, answer.inputs, lang
        self.marks = mark(answer)

    @property
    def first_wrong(self) -> Mark | None:
        return next((each for each in self.marks if each.verdict != "right"), None)

    @property
    def all_right(self) -> bool:
        return self.first_wrong is None

    def __bool__(self) -> bool:
        return self.all_right

    def document(self, *, draw: bool = False, picture: str = "") -> Document:
        rows: list[list[Line]] = [[self._name(each), self._verdict(each)] for each in self.marks]
        blocks: list[Block] = [Table([self._say("step"), self._say("verdict")], rows, align="l")]
        remarks: list[Line] = [
            [Strong(self._name(each)), self._say("colon"), translated(each.remark, self.lang)]
            for each in self.marks
            if each.remark
        ]
        if notes := self._working.points.notes:  # How the data was read decides what is right.
            blocks.insert(0, Bullets([translated(note, self.lang) for note in notes]))
        if first := self.first_wrong:
            wrong = sum(each.verdict == "wrong" for each in self.marks)
            name = self._say(first.step)
            summary = self._say("first_wrong", name=name.lower(), count=wrong)
            blocks += [Paragraph(summary), Bullets(remarks)]
            blocks.append(Heading(self._say("working", name=name.lower())))
            given = {each.step for each in self.marks}
            blocks += working_for(first.step, given, self._working, self.lang)
        else:
            blocks.append(Paragraph(self._say("all_right")))
        return Document(self._say("title"), blocks, self.lang)

    def to_dict(self) -> dict[str, Any]:
        marks = [each._replace(remark=translated(each.remark, self.lang)) for each in self.marks]
        return {
            "all_right": self.all_right,
            "first_wrong": self.first_wrong.step if self.first_wrong else None,
            "marks": [each._asdict() for each in marks],
        }

    def _name(self, each: Mark) -> str:
        return self._say(f"{each.step}_of" if each.component else each.step, k=each.component)

    def _verdict(self, each: Mark) -> Line:
        verdict = self._say(each.verdict)
        return Strong(verdict) if each.verdict == "wrong" else verdict

    def _say(self, key: str, **values: Any) -> str:
        return say(f"check.{key}", self.lang, **values)
