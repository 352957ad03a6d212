"""The compiled products against NumPy, and the threads that run them."""

import _thread
import multiprocessing
import os
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits
from yardstick import HOSTS, assert_matches_svd, decaying

import mainaxis
from mainaxis.core.dense import Dense
from mainaxis.kernels import cross, jit, product, threads
from mainaxis.kernels.rows import Columns, Taken
from mainaxis.kernels.sparse import sparse_products
from mainaxis.sources.sparse import Sparse

LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "reversed": lambda data: data[::-1].copy()[::-1],
    "sliced": lambda data: np.hstack([data, data])[:, : data.shape[1]],
    "strided": lambda data: np.repeat(data, 2, axis=1)[:, ::2],
}


@pytest.fixture
def always_compiled(monkeypatch):
    monkeypatch.setattr(cross, "SMALL", 0)
    monkeypatch.setattr(product, "_LEAST_COMPILED", 0)


def assert_right(data, weighted=False, by_row=False, single=False):
    rng = np.random.default_rng(1)
    origin = rng.integers(0, 9, data.shape[not by_row]).astype(float)
    factors = rng.integers(1, 5, len(data)) / 2 if weighted else None
    found = cross.cross_products(data, origin, factors, origin_by_row=by_row, single=single)
    factors = np.ones(len(data)) if factors is None else factors
    shifted = (data.astype(float) - (origin[:, None] if by_row else origin)) * factors[:, None]
    tolerance = 1e-6 if single else 1e-14
    assert_allclose(found.matrix, shifted.T @ shifted, atol=tolerance * (shifted**2).sum(0).max())
    assert_allclose(found.sums, factors @ shifted, atol=tolerance * abs(shifted).sum(0).max())


@pytest.mark.usefixtures("always_compiled")
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("host", HOSTS)
def test_every_vector_width(monkeypatch, host, dtype, layout):
    monkeypatch.setattr(jit, "host_vectors", lambda: HOSTS[host])
    rng = np.random.default_rng(0)
    for p in (1, 2, 3, 7, 8, 9, 16, 17, 50, 401):
        data = LAYOUTS[layout](rng.normal(4, 3, (rng.integers(130, 900), p)).astype(dtype))
        assert_right(data, single=dtype == "f4")
        assert_right(data, weighted=True, single=dtype == "f4")
    assert_right(data, weighted=True, by_row=True, single=dtype == "f4")


@pytest.mark.usefixtures("always_compiled")
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u4", "i8", "u8", "f2", "f4", ">f8", "g"])
def test_every_dtype(dtype, order):
    values = np.random.default_rng(0).integers(-128, 128, (700, 21))
    assert_right(np.array(values if dtype[0] in "if" else values % 256, dtype, order=order))


@pytest.mark.usefixtures("always_compiled")
@pytest.mark.parametrize("dtype", ["?", "i1", "u1"])
@pytest.mark.parametrize("n_bytes", [64, 32, None])
def test_products_of_bytes_are_exact(monkeypatch, dtype, n_bytes):
    host = jit.host_vectors()
    if n_bytes and not (host.multiplies_bytes and n_bytes <= host.n_bytes):
        pytest.skip("this processor lacks the instruction")
    vectors = jit.Vectors(n_bytes, n_bytes // 2, True) if n_bytes else HOSTS["avx2"]
    monkeypatch.setattr(jit, "host_vectors", lambda: vectors)
    rng = np.random.default_rng(0)
    for n, p in [(131, 1), (3001, 3), (1026, 16), (2051, 53), (259, 401)]:
        data = rng.choice([0, 1, 127, 128, 255], (n, p)).astype(np.uint8).astype(dtype)
        origin = rng.integers(-128, 256, p)
        shifted = data - origin
        products = shifted.T @ shifted
        for layout in LAYOUTS.values():
            found = cross.cross_products(layout(data), origin.astype(float))
            assert_array_equal(found.matrix, products)
            assert_array_equal(found.sums, shifted.sum(axis=0))


@pytest.mark.usefixtures("always_compiled")
@pytest.mark.parametrize("n_threads", [1, 3, 8])
@pytest.mark.parametrize("shape", [(3001, 5), (300, 1100), (600, 1500)])
def test_any_number_of_threads(monkeypatch, n_threads, shape):
    monkeypatch.setattr(threads, "allowed", lambda: n_threads)
    assert_right(np.random.default_rng(0).standard_normal(shape))


def assert_thin_products_right(matrix, values, k, single=False, shifted=True):
    rng = np.random.default_rng(k)
    origin = rng.integers(0, 9, values.shape[1]).astype(float) * shifted
    vectors, shift = rng.normal(size=(values.shape[1], k)), rng.normal(size=k)
    rows, weights = values - origin, 1 if matrix.weights is None else matrix.weights[:, None]
    scores = rows @ vectors - shift

    def check(found, expected, single):
        assert_allclose(found, expected, atol=(1e-5 if single else 1e-13) * abs(expected).max())

    check(matrix.project(origin, vectors, shift, single), scores, matrix.dtype.char in "ef")
    normal = matrix.normal(origin, vectors, shift, single)
    check(normal.matrix, (weights * scores).T @ rows, single)
    check(normal.sums, (weights * scores).sum(axis=0), single)
    check(matrix.projected_scatter(origin, vectors, shift), (weights * scores).T @ scores, False)
    check(matrix.column_sums(origin), np.sum([weights * rows, weights * rows**2], axis=1), False)


@pytest.mark.usefixtures("always_compiled")
@pytest.mark.parametrize("layout", ["rows", "columns"])
@pytest.mark.parametrize("host", HOSTS)
def test_thin_products_at_every_vector_width(monkeypatch, host, layout):
    monkeypatch.setattr(jit, "host_vectors", lambda: HOSTS[host])
    for n, p, k, dtype in [(9, 1, 1, "f8"), (1031, 133, 29, "f8"), (13, 1100, 3, "f4")]:
        values = LAYOUTS[layout](decaying(n, p).astype(dtype))
        assert_thin_products_right(Dense(values), values, k, single=dtype == "f4")


@pytest.mark.usefixtures("always_compiled")
@pytest.mark.parametrize("host", HOSTS)
def test_dot_products_at_every_vector_width(monkeypatch, host):
    monkeypatch.setattr(jit, "host_vectors", lambda: HOSTS[host])
    cases = [(9, 30, 1, "f4"), (41, 1027, 7, "f8"), (10, 2048, 11, "f4"), (33, 123, 16, "i1")]
    for n, p, k, dtype in [*cases, (12, 64, 2, "f2")]:
        values = np.random.default_rng(p).normal(0, 30, (n, p)).astype(dtype)
        assert product.suits_dots(values, k)
        assert_thin_products_right(Dense(values), values.astype(float), k, single=dtype == "f4")


@pytest.mark.usefixtures("always_compiled")
@pytest.mark.parametrize("dtype", ["f2", ">f8"])
def test_thin_products_of_one_row_repeated(dtype):
    values = np.broadcast_to(np.arange(100).astype(dtype), (50, 100))
    assert_thin_products_right(Dense(values), values.astype(float), 3)


@pytest.mark.usefixtures("always_compiled")
@pytest.mark.parametrize("order", "CF")
def test_any_byte_but_zero_is_true(order):
    stored = np.random.default_rng(0).choice(np.array([0, 1, 255], np.uint8), (300, 50))
    truths = np.asarray(stored, order=order).view(bool)
    assert_right(truths)
    assert_right(truths, weighted=True)
    assert_thin_products_right(Dense(truths), (stored > 0) * 1.0, 3)


@pytest.mark.usefixtures("always_compiled")
@pytest.mark.parametrize("fault", [np.nan, np.inf])
def test_a_fault_in_any_column_spoils_only_its_own_row(fault):
    data = decaying(60, 45)
    result = mainaxis.pca(data, 2)
    data[np.arange(45), np.arange(45)] = fault
    scores = Dense(data).project(result.mean, result.components.T, np.zeros(2), False)
    assert_array_equal(np.isfinite(scores).any(axis=1), np.arange(60) >= 45)


@pytest.mark.usefixtures("always_compiled")
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4", ">f8"])
def test_thin_products_of_every_dtype_and_form(dtype):
    values = np.random.default_rng(0).integers(-99, 99, (301, 21))
    values = np.array(values if dtype[0] in "if" else values % 256, dtype)
    forms = [LAYOUTS["strided"](values), LAYOUTS["reversed"](values), Taken(values, np.arange(301))]
    for form in forms:
        assert_thin_products_right(Dense(form, np.arange(301) % 3 + 0.5), values.astype(float), 5)
    columns = Columns([*np.ascontiguousarray(values.T)], values.dtype)
    assert_thin_products_right(Dense(columns), values.astype(float), 5)


@pytest.mark.usefixtures("always_compiled")
@pytest.mark.parametrize(
    ("dtype", "index", "k"), [("f8", "i4", 1), ("f4", "i8", 19), ("i2", "i4", 8)]
)
def test_sparse_products_with_unsorted_and_repeated_entries(dtype, index, k):
    rng = np.random.default_rng(0)
    bounds = np.cumsum([0, *rng.integers(0, 60, 4000)]).astype(index)
    entries = rng.integers(-9, 9, bounds[-1]).astype(dtype), rng.integers(0, 70, bounds[-1], index)
    matrix, weights = scipy.sparse.csr_array((*entries, bounds), (4000, 70)), rng.random(4000)
    values = matrix.toarray().astype(float)
    assert_thin_products_right(Sparse(matrix, weights), values, k, shifted=False)
    products = sparse_products(matrix, weights)
    assert_allclose(products.matrix, values.T * weights @ values, atol=1e-9)
    assert_allclose(products.sums, weights @ values, atol=1e-9)
    assert not matrix.has_canonical_format


@pytest.mark.skipif(sys.platform != "linux", reason="needs mprotect")
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("p", "k", "dtype"), [(11, 11, "f8"), (45, 2, "u1")])
def test_nothing_is_read_past_the_end(order, p, k, dtype):
    script = f"""
import ctypes, mmap, numpy as np, mainaxis
values = np.random.default_rng(0).integers(0, 99, (30001, {p})).astype({dtype!r})
page = mmap.PAGESIZE
size = -(-values.nbytes // page) * page
memory = mmap.mmap(-1, size + page)
data = np.ndarray(values.shape, values.dtype, memory, size - values.nbytes, order={order!r})
data[:] = values
end = ctypes.c_void_p(data.ctypes.data + data.nbytes)
assert ctypes.CDLL(None).mprotect(end, page, 0) == 0
print(len(mainaxis.pca(data, {k}).transform(data)))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"30001"


@pytest.fixture(scope="module")
def table():
    return decaying(40_000, 30)


def components_of(data):
    return mainaxis.pca(data).components


def blas_threads():
    return [library["num_threads"] for library in threadpool_info()]


def test_several_threads_get_the_same_bits(table):
    expected, before = components_of(table), blas_threads()
    with ThreadPoolExecutor(6) as pool:
        for components in pool.map(components_of, [table] * 24):
            assert_array_equal(components, expected)
    assert blas_threads() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_works_after_fork(table):
    expected = components_of(table)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(components_of, [table]).get(60), expected)


def test_ctrl_c_stops_every_lane_and_leaves_all_usable(table):
    done, before = [], blas_threads()

    def job(number):
        if number == 2:
            _thread.interrupt_main()
        time.sleep(0.005)
        done.append(number)

    with pytest.raises(KeyboardInterrupt):
        threads.fold(job, range(2000))
    assert_matches_svd(mainaxis.pca(table), table)
    assert len(done) < 500
    assert blas_threads() == before


def test_thread_limits_are_respected(monkeypatch):
    with threadpool_limits(1):
        assert threads.allowed() == 1
    with monkeypatch.context() as patch:
        patch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)
        assert threads.allowed() == 1
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.allowed() == 1


@pytest.mark.parametrize("order", "CF")
def test_a_read_only_memmap_is_not_copied(tmp_path, order):
    data = np.asarray(decaying(200_000, 20), order=order)
    np.save(tmp_path / "data.npy", data)
    mapped = np.load(tmp_path / "data.npy", mmap_mode="r")
    mainaxis.pca(mapped)
    tracemalloc.start()
    result = mainaxis.pca(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.1 * data.nbytes
    assert_matches_svd(result, data)


def test_small_inputs_load_nothing_heavy():
    script = """
import sys, mainaxis
mainaxis.pca([[1, 2], [3, 5], [4, 4]]).transform([[1, 1]])
print(*sorted({"llvmlite", "scipy", "polars", "sklearn", "narwhals"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


def test_works_in_a_thread_that_outlives_the_main_one():
    script = """
import threading, numpy, mainaxis
def fit():
    threading.main_thread().join()
    print(mainaxis.pca(numpy.random.default_rng(0).random((50_000, 50))).n_samples)
threading.Thread(target=fit).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"50000"
