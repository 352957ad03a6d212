"""The steps of a worked solution, as a lecturer would write them out."""

from __future__ import annotations

from collections.abc import Collection

from mainaxis.document import Block, Document, Heading
from mainaxis.exact.steps import eigenvalues, eigenvectors, moments, results
from mainaxis.exact.steps.writer import Writer
from mainaxis.exact.working import Working
from mainaxis.messages import say

_STEPS = {
    "mean": moments.mean,
    "centre": moments.centre,
    "scatter": moments.scatter,
    "covariance": moments.covariance,
    "correlation": moments.correlation,
    "eigenvalues": eigenvalues.eigenvalues,
    "components": eigenvectors.eigenvectors,
    "shares": results.shares,
    "equations": results.equations,
    "scores": results.scores,
    "projection": results.projection,
    "closing": results.closing,
}
_NEED_SAMPLES = {"mean", "centre", "scatter", "covariance", "scores", "projection"}


def solution_document(working: Working, lang: str) -> Document:
    writer = Writer(working, lang)
    left_out = set() if working.has_samples else set(_NEED_SAMPLES)
    if not working.scale and (working.p == 1 or not working.has_samples):
        left_out.add("correlation")
    blocks: list[Block] = list(moments.problem(writer))
    for number, name in enumerate((name for name in _STEPS if name not in left_out), 1):
        title = say(f"explain.title_{name}", lang)
        blocks.append(Heading(say("explain.step", lang, number=number, title=title)))
        blocks += _STEPS[name](writer)
    return Document(say("explain.title", lang), blocks, lang)


def working_for(step: str, known: Collection[str], working: Working, lang: str) -> list[Block]:
    """Return one step. A matrix of sums is led up to from the last step that is ``known``."""
    writer = Writer(working, lang)
    if step in _NEED_SAMPLES and not working.has_samples:
        return list(moments.problem(writer))
    names = list(_STEPS)
    start = end = names.index(step)
    while step in ("scatter", "covariance") and start and names[start - 1] not in known:
        start -= 1
    return [block for name in names[start : end + 1] for block in _STEPS[name](writer)]
