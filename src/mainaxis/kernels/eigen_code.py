"""Generates the three steps of a symmetric eigensolver, for a matrix whose trace is 1.

1. Householder reflections make the matrix tridiagonal.
2. Bisection finds eigenvalues of that, one in each lane of a vector.
3. Inverse iteration finds their vectors, again side by side, and the reflections turn them back.
"""

from __future__ import annotations

from mainaxis.kernels import steps
from mainaxis.kernels.jit import Code, Index, Vectors
from mainaxis.kernels.reals import Real, Reals, Variable

FLOOR = 1e-18  # smaller eigenvalues are found as this
_NEGLIGIBLE = 1e-60  # a square that may be taken for zero
_HALVINGS = 59  # of the logarithm's range, from FLOOR to 1, down to the last bit
_ITERATIONS = 3


def group_size(vectors: Vectors) -> int:
    """Return how many pairs are found at once: four registers' worth hides their latency."""
    return 4 * vectors.n_bytes // 8


def write_reduction(vectors: Vectors) -> Code:
    return _Reduction(vectors)


class _Reduction(Code):
    """From the last row up, each row is replaced by the v of a reflection I - v vᵀ that clears it.

    A reflection changes the rest of the matrix by u wᵀ + w uᵀ. That change waits for the product
    of the next one, so that a step reads the lower triangle only once.
    """

    def __init__(self, vectors: Vectors) -> None:
        super().__init__(f"size matrix row_step diagonal beside u w products {steps.ARGUMENTS}")
        given, self.lanes = self.given, vectors.n_bytes // 8
        self.height = min(self.lanes, vectors.n_registers // 8)
        self.u, self.w = Reals(given.u, self.lanes), Reals(given.w, self.lanes)
        steps.write_steps(self, given.size, self._multiply, self._conclude)

    def _waiting_row(self, step: Index) -> Index:
        """Return the row whose reflection has yet to be multiplied. At first, an empty one."""
        return self.index((self.given.size - step) * step.at_most(1))

    def _multiply(self, step: Index, part: Index) -> None:
        """Each part sums its own bands of rows into a product of its own."""
        given, row = self.given, self._waiting_row(step)
        product = given.products + part * given.row_step
        with self.loop(0, row + self.lanes, self.lanes) as at:
            Reals(product, self.lanes)[at] = 0
        n_own = (
            (row + (self.height - 1)) // self.height + given.n_parts - 1 - part
        ) // given.n_parts
        with self.loop(0, n_own) as band:
            # Up and down by turns, so that a sweep starts on rows that are still in cache.
            band += step % 2 * (n_own - 1 - band * 2)
            top = (band * given.n_parts + part) * self.height
            self._update_and_multiply(top, given.matrix + row * given.row_step, product)

    def _conclude(self, step: Index) -> None:
        given, row, lanes = self.given, self._waiting_row(step), self.lanes
        v, product = Reals(given.matrix + row * given.row_step, lanes), Reals(given.products, lanes)
        with self.loop(1, given.n_parts) as part, self.loop(0, row, lanes) as at:
            product[at] += Reals(given.products + part * given.row_step, lanes)[at]
        product[row] = 0
        half = self._dot(v, product, row) * 0.5
        with self.loop(0, row, lanes) as at:
            self.u[at], self.w[at] = v[at], product[at] - v[at] * half
        self._clear(given.size - 1 - step)

    def _clear(self, row: Index) -> None:
        given, u, w = self.given, self.u, self.w
        address = given.matrix + row * given.row_step
        v, u_row, w_row = Reals(address, self.lanes), Reals(given.u)[row], Reals(given.w)[row]
        with self.loop(0, row + 1, self.lanes) as at:
            v[at] = v[at] - w[at] * u_row - u[at] * w_row
        Reals(given.diagonal)[row] = Reals(address)[row]
        v[row] = u[row] = w[row] = 0
        Reals(address)[row + 2] = 0  # `_reflect` reads so far, which may be past a short vector
        self._make_reflection(address, row)

    def _make_reflection(self, address: Index, row: Index) -> None:
        v, entries, last = Reals(address, self.lanes), Reals(address), (row - 1).at_least(0)
        square, pivot = self._dot(v, v, row), entries[last]
        length = square.sqrt()
        beside = (length * -1).where(pivot > 0, length)
        Reals(self.given.beside)[row], entries[last] = beside, pivot - beside
        factor = (1 / (square - pivot * beside).sqrt()).where(square > _NEGLIGIBLE, 0)
        with self.loop(0, row + 1, self.lanes) as at:
            v[at] = v[at] * factor

    def _update_and_multiply(self, top: Index, reflection: Index, sums: Index) -> None:
        given, lanes = self.given, self.lanes
        operands, product = (given.u, given.w, reflection), Reals(sums, lanes)
        rows = [top + i for i in range(self.height)]
        own = [[Reals(operand)[row] for operand in operands] for row in rows]
        totals = [Variable(self, 0, lanes) for _ in rows]

        corner = top // lanes * lanes
        at_corner = product[corner]
        with self.loop(0, corner + 1, lanes) as at:
            (u, w, v), mirrored = (Reals(operand, lanes)[at] for operand in operands), product[at]
            for row, (u_row, w_row, v_row), total in zip(rows, own, totals, strict=True):
                cells = Reals(given.matrix + row * given.row_step, lanes)
                cells[at] = entries = cells[at] - w * u_row - u * w_row
                total.now += entries * v
                mirrored += entries * v_row
            product[at] = mirrored
        product[corner] = at_corner  # squares on the diagonal are whole, and need no mirroring
        for row, total in zip(rows, totals, strict=True):
            Reals(sums)[row] += total.now.sum()

    def _dot(self, left: Reals, right: Reals, length: Index) -> Real:
        total = Variable(self, 0, self.lanes)
        with self.loop(0, length, self.lanes) as at:
            total.now += left[at] * right[at]
        return total.now.sum()


def write_bisection(lanes: int) -> Code:
    """Replace ``lanes`` ranks, counted from 0 for the largest, by their eigenvalues.

    T - x has as many positive pivots as T has eigenvalues above x.
    """
    code = Code("size diagonal beside values")
    given = code.given
    diagonal, beside, values = (
        Reals(given.diagonal),
        Reals(given.beside),
        Reals(given.values, lanes),
    )
    low, high = Variable(code, FLOOR, lanes), Variable(code, 1.001, lanes)
    with code.loop(0, _HALVINGS):
        middle = (low.now * high.now).sqrt()
        pivot, n_below = Variable(code, 1, lanes), Variable(code, values[0], lanes)
        with code.loop(0, given.size) as at:
            square = Variable(code, beside[at] * beside[at] + _NEGLIGIBLE, lanes).now
            pivot.now = middle - diagonal[at] - square / pivot.now
            n_below.now = (n_below.now - 1).where(pivot.now * -1 > 0, n_below.now)
        is_above = n_below.now * -1 > 0
        low.now, high.now = middle.where(is_above, low.now), high.now.where(is_above, middle)
    values[0] = low.now
    return code


def write_vectors(lanes: int) -> Code:
    """Fill the columns of ``vectors`` for ``lanes`` eigenvalues, and give their residuals."""
    code = Code("size matrix row_step diagonal beside values residuals vectors inverses")
    given, size = code.given, code.given.size
    diagonal, beside, value = (
        Reals(given.diagonal),
        Reals(given.beside),
        Reals(given.values, lanes)[0],
    )
    z, inverses = Reals(given.vectors, lanes, lanes), Reals(given.inverses, lanes, lanes)
    with code.loop(0, size) as at:
        pivot = value - diagonal[at] - inverses[at - 1] * (beside[at] * beside[at])
        least = value * 1e-17
        inverses[at], z[at] = 1 / pivot.where(abs(pivot) > least, least), 1
    with code.loop(0, _ITERATIONS):
        with code.loop(0, size) as at:
            z[at] += z[at - 1] * (inverses[at - 1] * beside[at])
        with code.loop(0, size) as step:
            at = size - 1 - step
            z[at] = (z[at] + z[at + 1] * beside[at + 1]) * inverses[at]
    squares, misses = Variable(code, 0, lanes), Variable(code, 0, lanes)
    with code.loop(0, size) as at:
        miss = (value - diagonal[at]) * z[at] - z[at - 1] * beside[at] - z[at + 1] * beside[at + 1]
        squares.now += z[at] * z[at]
        misses.now += miss * miss
    Reals(given.residuals, lanes)[0] = (misses.now / squares.now).sqrt()
    unit = 1 / squares.now.sqrt()
    with code.loop(0, size) as at:
        z[at] *= unit
    _reflect(code, z, lanes)
    return code


def _reflect(code: Code, z: Reals, lanes: int) -> None:
    """Apply two reflections in each sweep over ``z``, and measure it along the next two."""
    given = code.given
    along, beyond, overlap = (Variable(code, 0, count) for count in (lanes, lanes, 1))
    with code.loop(-1, given.size, 2) as row:  # the first sweep only measures
        v = [Reals(given.matrix + (row + i).at_least(0) * given.row_step) for i in range(4)]
        first, second = along.now, beyond.now - along.now * overlap.now.sum()
        along.now = beyond.now = overlap.now = 0
        with code.loop(0, (row + 3).at_most(given.size)) as at:
            z[at] = entry = z[at] - first * v[0][at] - second * v[1][at]
            along.now += entry * v[2][at]
            beyond.now += entry * v[3][at]
            overlap.now += v[2][at] * v[3][at]
