"""Rough costs of the steps of a PCA, in float64 operations at the speed of a large product.

They only choose between routes that are all right, so a factor of two is of no account.
"""

from __future__ import annotations

import math

from mainaxis.core.request import Request

# Iteration must promise to cost only this share of a sure method, as a flat spectrum can waste it.
WORTH_ITERATING = 0.6
JUDGING_SINGLE = 1e7  # to estimate the errors of float32 products
RITZ_BOOKKEEPING = 6e7  # around each small eigenproblem of an iteration
SPARSE_FLATNESS = 2  # the spectrum of sparse data tends to be flatter
_THIN_PRODUCT = 1.2  # a product with few vectors waits on memory
_SPARSE_ENTRY = 200  # one entry, in a pass with a block of vectors
_SPARSE_PAIR = 45  # one term of a product of two sparse matrices, while that stays in cache


def lapack(size: int) -> float:
    return 12.0 * size**3 + 5e3 * size**2


def compiled_eigensolver(size: int, count: int) -> float:
    """Small matrices are not worth compiling for, and large ones do not stay in cache."""
    return size**2 * (3.0 * size + 4 * count + 1000) if 48 <= size <= 2100 else math.inf


def eigensolver(size: int, count: int) -> float:
    """Return the cost of all eigenvalues and ``count`` vectors."""
    return min(lapack(size), compiled_eigensolver(size, count))


def is_worth_iterating(size: int, request: Request) -> bool:
    """Whether to try Lanczos on a matrix at hand."""
    cost, sure_cost = leading_eigensolver(size, request.count), eigensolver(size, request.count)
    return request.flatness * cost < WORTH_ITERATING * sure_cost


def leading_eigensolver(size: int, count: int) -> float:
    """Return the cost to expect of Lanczos on a matrix at hand."""
    block, n_basis = matrix_block(count), _expected_basis(count)
    each_step = matrix_product(size) + orthogonalisation(size, n_basis // 2, block)
    return n_basis / block * each_step + ritz_pairs(count)


def ritz_pairs(count: int) -> float:
    """Return the cost of the small eigenproblems within an iteration."""
    return 2 * eigensolver(_expected_basis(count), count) + 5 * RITZ_BOOKKEEPING


def _expected_basis(count: int) -> int:
    return 4 * count + 70


def matrix_block(count: int) -> int:
    return 8 if count < 200 else 16


def matrix_product(size: int) -> float:
    return 100.0 * size**2


def orthogonalisation(size: int, n_basis: int, block: int) -> float:
    return _THIN_PRODUCT * 4.0 * size * 16 * (n_basis + 8 * block) + 3e7


def products(shape: tuple[int, int], n_stored: int | None, single: bool) -> float:
    """Return the cost of the scatter or the Gram matrix, whichever is smaller."""
    short, long = sorted(shape)
    dense = dense_products(long, short, single)
    return dense if n_stored is None else min(dense, sparse_products(long, short, n_stored))


def dense_products(n_lines: int, length: int, single: bool) -> float:
    """Return the cost of the ``length`` x ``length`` matrix of products."""
    return n_lines * length**2 * (0.4 if single else 0.8)


def single_may_do(n_lines: int, length: int, count: int) -> bool:
    """Whether float32 products can tell ``count`` eigenvalues apart, if those fall as 1 / rank."""
    return count**2 < 2 * length * math.sqrt(n_lines)


def sparse_products(n_lines: int, length: int, n_stored: int) -> float:
    misses = min(max(1, (length / 2000) ** 2), 4)
    return _SPARSE_PAIR * misses * n_stored**2 / n_lines


def krylov_block(n_stored: int | None) -> int:
    """Return as many vectors as a pass can take for about the price of one."""
    return 16 if n_stored is None else 8


def krylov_pass(shape: tuple[int, int], n_stored: int | None, single: bool) -> float:
    if n_stored is not None:
        return _SPARSE_ENTRY * n_stored + 2000 * shape[0]
    return _THIN_PRODUCT * shape[0] * shape[1] * krylov_block(None) * (2 if single else 4)


def krylov_passes(count: int, block: int, single: bool) -> float:
    """Return the passes to expect when eigenvalues fall as 1 / rank."""
    return (8 + 3 * count / block) * (1 if single else 1.4)
