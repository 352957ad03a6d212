"""What the eigenvectors give: shares, equations, scores, projections, and a closing check."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations_with_replacement

from mainaxis.document import Block, Formula, Math
from mainaxis.exact.real import Real, Rows, Vector, diagonal, dot, total
from mainaxis.exact.steps.notation import (
    MEDIUM,
    SHORT,
    Notation,
    column,
    far_apart,
    in_decimals,
    rounded,
)
from mainaxis.exact.steps.typeset import (
    after,
    bracketed,
    equal,
    fraction,
    indexed,
    is_rounded,
    joined,
    operand,
    quotient,
    summed,
    times,
)
from mainaxis.exact.steps.writer import Column, Writer
from mainaxis.messages import say
from mainaxis.names import component_names


def shares(w: Writer) -> Iterator[Block]:
    work = w.working
    yield w.paragraph("shares", total=joined(w.equals(work.trace)))
    first = quotient(*w.several([work.eigenvalues[0], work.trace], MEDIUM))
    yield Formula([[fraction("λ₁", _eigenvalues(0, work.p)), *w.worked([first], work.shares[0])]])
    values = w.several(work.eigenvalues, SHORT, far_apart(work.eigenvalues))
    columns = [Column(w.words("eigenvalue"), [values])]
    for head, parts in (("share", work.shares), ("cumulative", work.cumulative)):
        *fractions, _ = w.forms(parts, SHORT)
        columns.append(Column(w.words(head), [*fractions, _percents(parts)], "per_cent"))
    yield w.table(w.words("component"), component_names(work.p), columns)
    if work.k < work.p:
        (share,) = _percents([work.cumulative[work.k - 1]])
        about = say("explain.about", w.lang) if share.is_rounded else ""
        yield w.paragraph("kept", count=work.k, share=share, about=about)


def equations(w: Writer) -> Iterator[Block]:
    work = w.working
    key = "equations" if work.has_samples else "equations_matrix"
    yield w.paragraph("equations_scaled" if work.scale else key)
    axes = [component.unit for component in work.components[: work.k]]
    symbols = w.numbered("z" if work.scale else "x")
    if work.has_samples and not work.scale:
        is_exact = all(w.exact(entry, SHORT) for axis in axes for entry in axis)
        symbols = [_less_mean(w, j, is_exact) for j in range(work.p)]
    sums = (w.combination(zip(axis, symbols, strict=True), SHORT) for axis in axes)
    yield Formula([[y, *equal(*terms)] for y, terms in zip(w.numbered("y"), sums, strict=False)])


def scores(w: Writer) -> Iterator[Block]:
    work = w.working
    kept = work.components[: work.k]
    yield w.paragraph("scores", point="z" if work.scale else "d")
    first = _dot_product(w, kept[0].unit, work.standardised(0), work.scores(kept[0], [0])[0])
    yield Formula([[Math.of("y₁₁"), *first]])

    def values(rows: list[int]) -> Rows:
        return list(zip(*(work.scores(component, rows) for component in kept), strict=True))

    yield w.by_sample(w.numbered("y")[: work.k], values, "scores_table")


def projection(w: Writer) -> Iterator[Block]:
    work = w.working
    count = work.projected_on
    yield w.paragraph("projection", "projection_scaled" if work.scale else "", count=count)
    offset = joined(summed(count, lambda i: Math.of(indexed("y", i), indexed("a", i)), 3))
    general = Math.of("= x̄ + ", Math.of("D", bracketed(offset)) if work.scale else offset)
    yield Formula([[Math.of("x̂"), general]])
    if count == 1 and work.p <= 3 and not work.scale:
        first = work.components[0]
        score = operand(w.number(work.scores(first, [0])[0], SHORT))
        centre, axis = (w.matrix(column(each), SHORT) for each in (work.mean, first.unit))
        put_in = equal(centre, after(Math.of("+ ", score), axis))
        result = w.equals_matrix(column(work.projected([0])[0]), SHORT)
        yield w.paragraph("first_sample")
        yield Formula([[Math.of("x̂"), *put_in, *result]])

    def values(rows: list[int]) -> Rows:
        points = zip(rows, work.projected(rows), strict=True)
        return [[*point, work.squared_distance(i)] for i, point in points]

    yield w.by_sample([*w.numbered("x̂"), Math.of("e²")], values, "projected")
    if count == work.p:
        yield w.paragraph("error_none")
        return
    yield w.paragraph("error", "error_scaled" if work.scale else "")
    error, divisor = work.reconstruction_error, operand(Math.of(w.divisor))
    by_distances = [Math.of("E"), *w.sum(work.n, work.squared_distance, error, 9)]
    product = w.worked([times(Math.of(str(work.divisor)), w.number(error / work.divisor))], error)
    yield Formula(
        [by_distances, [Math.of(divisor, operand(_eigenvalues(count, work.p))), *product]]
    )


def closing(w: Writer) -> Iterator[Block]:
    work = w.working
    yield w.paragraph("check_trace")
    sides = [
        (_eigenvalues(0, work.p), work.eigenvalues),
        (Math.of(f"tr {w.symbol}"), diagonal(work.matrix)),
    ]
    yield Formula(
        [[left, *w.sum(work.p, values.__getitem__, total(values), 6)] for left, values in sides]
    )
    yield w.paragraph("check_orthogonal")
    rows = []
    for i, j in combinations_with_replacement(range(min(work.p, 2)), 2):
        first, second = work.components[i], work.components[j]
        value = dot(first.direction, second.direction) / first.square
        if not value.exact:  # Rounding leaves something in the 300th place.
            value = Real(round(value.value, 30), exact=False)
        left = Math.of(f"{indexed('a', i)}ᵀ{indexed('a', j)}")
        rows.append([left, *_dot_product(w, first.unit, second.unit, value)])
    yield Formula(rows)
    if work.p > 2:
        yield w.paragraph("check_others")


def _less_mean(w: Writer, j: int, is_exact: bool) -> Math:
    """Beside weights that are rounded, a mean is a decimal too."""
    x, mean = w.variables[j], w.working.mean[j]
    notation = w if is_exact else Notation(decimals=True)
    if not is_exact and is_rounded(in_decimals([mean])):
        mean = mean.approximate()
    terms = notation.combination([(Real(1), x), (-mean, "")], SHORT)
    return bracketed(joined(terms)) if mean else x


def _dot_product(w: Writer, first: Vector, second: Vector, value: Real) -> list[Math]:
    left, right = w.several(first, SHORT), w.several(second, SHORT)
    if is_rounded([*left, *right]):
        left, right = in_decimals(first), in_decimals(second)
    return w.worked(summed(len(first), lambda j: times(left[j], right[j]), 4), value)


def _percents(shares: Vector) -> list[Math]:
    places = 0 if all(s.is_rational and 100 % s.denominator == 0 for s in shares) else 2
    ends = all(share.is_rational and 10_000 % share.denominator == 0 for share in shares)
    return [Math.of(rounded(s * 100, places).text, "%").rounded(not ends) for s in shares]


def _eigenvalues(start: int, stop: int) -> Math:
    """Return their sum, in symbols."""
    return joined(summed(stop - start, lambda i: Math.of(indexed("λ", start + i)), 3))
