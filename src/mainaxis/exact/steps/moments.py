"""From the data to the matrix that is analysed."""

from __future__ import annotations

from collections.abc import Iterator

from mainaxis.document import Block, Bullets, Formula, Math, Matrix, Table
from mainaxis.exact.steps.notation import LONG, MEDIUM, SHORT, USUAL, column
from mainaxis.exact.steps.typeset import (
    after,
    equal,
    fraction,
    indexed,
    is_rounded,
    joined,
    quotient,
    root,
    squared,
    summed,
    times,
)
from mainaxis.exact.steps.writer import Writer
from mainaxis.messages import translated

_OUTER_PRODUCTS = {2: 10, 3: 6}  # For so many variables, the most samples to write them for.
_SUM = Math("∑ᵢ ", r"\sum_{i=1}^{n} ", 3)


def problem(w: Writer) -> Iterator[Block]:
    work = w.working
    if work.has_samples:
        basis = "basis_scaled" if work.scale else "basis"
        yield w.paragraph("given", basis, n=work.n, count=work.p, value=work.divisor)
    else:
        yield w.paragraph("given_matrix", "basis_matrix_scaled" if work.scale else "", count=work.p)
    if names := work.points.names:
        rows = list(zip(w.variables, names, strict=True))
        yield Table([w.words("symbol"), w.words("variable")], rows, align="l")
    if work.has_samples:
        yield w.by_sample(w.variables, lambda rows: [*map(work.sample, rows)], "data", USUAL)
    else:
        yield Formula([[Math.of("Σ"), *w.equals_matrix(work.covariance, LONG)]])
    if work.notes:
        yield Bullets([translated(note, w.lang) for note in work.notes])


def mean(w: Writer) -> Iterator[Block]:
    work = w.working

    def row(j: int) -> list[Math]:
        terms = joined(summed(work.n, lambda i: w.number(work.sample(i)[j], SHORT)))
        steps = w.worked([fraction(terms, str(work.n))], work.mean[j])
        # A sum that is cut short cannot be added up by the reader, so its total is shown.
        if "⋯" in terms.text and not terms.is_rounded and (added := w.exact(work.mean[j] * work.n)):
            step = equal(fraction(added, str(work.n)))
            steps[1:1] = step if step[0].text != steps[1].text else []
        return [Math.of(indexed("x̄", j)), *steps]

    yield w.paragraph("mean")
    yield Formula([[Math.of("x̄ⱼ"), Math.of("= ", fraction("1", "n"), " ", _SUM, "xᵢⱼ")]])
    yield Formula([row(j) for j in range(work.p)])


def centre(w: Writer) -> Iterator[Block]:
    work = w.working
    yield w.paragraph("centre")
    if work.p <= 4:
        first, means = w.matrix(column(work.sample(0))), w.matrix(column(work.mean))
        result = w.equals_matrix(column(work.centred(0)))
        yield Formula([[Math.of("d₁"), *equal(first, after("− ", means)), *result]])
    heads = [Math.of(x, " − ", indexed("x̄", j)) for j, x in enumerate(w.variables)]
    yield w.by_sample(heads, lambda rows: [*map(work.centred, rows)], "centred")


def scatter(w: Writer) -> Iterator[Block]:
    work = w.working
    yield w.paragraph("scatter")
    definition = [Math.of("S"), Math.of("= ", _SUM, "dᵢdᵢᵀ")]
    result = w.equals_matrix(work.scatter, LONG)
    points = [*map(work.centred, range(work.n))] if work.n <= _OUTER_PRODUCTS.get(work.p, 0) else []
    products = [w.matrix([[a * b for b in point] for a in point], SHORT) for point in points]
    if products and not is_rounded(products):
        factors = equal(w.matrix(column(points[0])), w.matrix(points[:1]))
        yield Formula([[Math.of("d₁d₁ᵀ"), *factors, *equal(products[0])]])
        terms = equal(products[0], *(after("+ ", each) for each in products[1:]))
        yield Formula([definition, [Math.of(""), *terms], [Math.of(""), *result]])
        return
    pairs = [(0, 0), (0, 1), (1, 1)][: 1 if work.p == 1 else 3]
    yield Formula([_scatter_entry(w, i, j) for i, j in pairs])
    if work.p > 2:
        yield w.paragraph("likewise")
    yield Formula([[*definition, *result]])


def covariance(w: Writer) -> Iterator[Block]:
    work = w.working
    yield w.paragraph("covariance", {0: "divisor_n", 1: "divisor_sample"}.get(work.ddof, ""))
    put_in: list[Math] | list[Matrix] = equal(fraction("S", str(work.divisor)))
    if work.p <= 3 and work.divisor > 1 and not (entries := w.matrix(work.scatter)).is_rounded:
        put_in = equal(after(fraction("1", str(work.divisor)), entries))
    general, result = equal(fraction("S", w.divisor)), w.equals_matrix(work.covariance, LONG)
    yield Formula([[Math.of("Σ"), *general, *put_in, *result]])


def correlation(w: Writer) -> Iterator[Block]:
    work = w.working
    yield w.paragraph("correlation", "correlation_used" if work.scale else "correlation_unused")
    varying = [j for j, variance in enumerate(work.variances) if variance]
    if constant := [x for j, x in enumerate(w.variables) if j not in varying]:
        yield w.paragraph("constant", names=joined(constant, ", "), count=len(constant))
    rows = [_correlation_entry(w, *varying[:2])] if len(varying) > 1 else []
    yield Formula([*rows, [Math.of("R"), *w.equals_matrix(work.correlation, MEDIUM)]])
    if work.scale:
        yield w.paragraph("standardise")
        yield Formula([_deviation(w, j) for j in range(work.p)])
    if work.scale and work.has_samples:
        heads = w.numbered("z")
        yield w.by_sample(heads, lambda rows: [*map(work.standardised, rows)], "standardised")


def _scatter_entry(w: Writer, i: int, j: int) -> list[Math]:
    def term(row: int) -> Math:
        point = w.working.centred(row)
        first, second = w.number(point[i], SHORT), w.number(point[j], SHORT)
        return squared(first) if i == j else times(first, second)

    terms = summed(w.working.n, term, 6)
    return [Math.of(indexed("S", i, j)), *w.worked(terms, w.working.scatter[i][j])]


def _correlation_entry(w: Writer, i: int, j: int) -> list[Math]:
    work = w.working
    values = [work.covariance[i][j], work.variances[i], work.variances[j]]
    shared, *own = w.several(values, MEDIUM, apart=True)  # Their units differ.
    general = fraction(indexed("σ", i, j), root(f"{indexed('σ', i, i)} {indexed('σ', j, j)}"))
    put_in = w.worked([quotient(shared, root(joined(own, " × ")))], work.correlation[i][j])
    return [Math.of(indexed("r", i, j)), *equal(general), *put_in]


def _deviation(w: Writer, j: int) -> list[Math]:
    put_in = w.worked([root(w.number(w.working.variances[j], SHORT))], w.working.deviations[j])
    return [Math.of(indexed("s", j)), *equal(root(indexed("σ", j, j))), *put_in]
