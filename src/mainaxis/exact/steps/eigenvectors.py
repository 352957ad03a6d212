"""Each eigenvector: its equations, their solution, and its normalisation."""

from __future__ import annotations

from collections.abc import Iterator

from mainaxis.document import Block, Formula, Heading, Math, Matrix
from mainaxis.exact.eigen import Component, Eigenspace, shifted
from mainaxis.exact.steps.notation import MEDIUM, column, rounded
from mainaxis.exact.steps.typeset import (
    after,
    equal,
    fraction,
    indexed,
    joined,
    root,
    squared,
    summed,
)
from mainaxis.exact.steps.writer import Writer

_ALL_WORKED = 4  # With more variables, one eigenvector is worked and the others are tabulated.


def eigenvectors(w: Writer) -> Iterator[Block]:
    work = w.working
    exact = all(component.square.exact for component in work.components)
    first, *others = w.numbered("u")
    unknowns = joined([first, "…", others[-1]] if work.p > 3 else [first, *others], ", ")
    yield w.paragraph("eigenvectors", "" if exact else "eigenvectors_decimal", unknowns=unknowns)
    brief, position = work.p > _ALL_WORKED or (work.p > 3 and not exact), 0
    for space in work.spaces:
        if not (brief and position):
            yield from _space(w, space, position)
        elif len(space.components) > 1:
            yield w.paragraph("tie_rule")
        position += len(space.components)
    if work.p > 3:
        yield w.paragraph("eigenvectors_table")
        columns = w.columns(w.numbered("a"), [each.unit for each in work.components])
        yield w.table("", w.variables, columns)._replace(caption=w.words("unit_vectors"))


def _space(w: Writer, space: Eigenspace, first: int) -> Iterator[Block]:
    work = w.working
    names = joined((indexed("λ", first + i) for i in range(len(space.components))), " = ")
    value = Math.of(names, " ", w.equals(space.eigenvalue)[0])
    yield Heading(w.words("for_eigenvalue", value=value), 2)
    unknowns = w.numbered("u")
    left = Math.of(f"({w.symbol} − {indexed('λ', first)}I)a")
    if work.p <= _ALL_WORKED:
        system = equal(w.matrix(shifted(work.matrix, space.eigenvalue), MEDIUM))
        zero = Matrix([[each] for each in unknowns], after=Math.of(" = 0"))
        yield Formula([[left, *system, zero]])
    relations = []
    for j, unknown in enumerate(unknowns):
        if space.solutions and j not in space.solutions:
            pairs = [(solution[j], unknowns[free]) for free, solution in space.solutions.items()]
            relations.append([unknown, *equal(*w.combination(pairs))])
    choice = "tie_rule" if len(space.components) > 1 else "normalise"
    if len(relations) > 2:
        yield w.paragraph("solved_below")
        yield Formula(relations)
        yield w.paragraph(choice)
    elif relations:
        one, other = joined(relations[0]), joined(relations[-1])
        yield w.paragraph("solved", choice, count=len(relations), first=one, second=other)
    else:
        yield w.paragraph("any_vector" if len(space.components) == work.p else "", choice)
    for offset, component in enumerate(space.components):
        yield _normalised(w, component, first + offset)


def _normalised(w: Writer, component: Component, position: int) -> Formula:
    v, a = indexed("v", position), indexed("a", position)
    entries, size = w.several(component.direction), component.square.sqrt()
    upright = Matrix([[entry] for entry in entries])
    flat = Math.of("(", joined(entries, ", "), ")ᵀ")
    chosen = equal(flat) if len(entries) <= 4 else equal(upright)
    length = equal(root(joined(summed(len(entries), lambda j: squared(entries[j]), 4))))
    unit: list[Math | Matrix] = [*equal(fraction(v, f"‖{v}‖"))]
    if not upright.is_rounded and (square := w.exact(component.square)):
        written = w.exact(size) or root(square)
        unit += equal(after(fraction("1", written), upright)) if size != 1 else []
    else:
        written = rounded(size)
    unit.append(w.equals_matrix(column(component.unit))[-1])
    return Formula(
        [[Math.of(v), *chosen], [Math.of(f"‖{v}‖"), *length, *equal(written)], [Math.of(a), *unit]]
    )
