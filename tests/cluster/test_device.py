"""The path for GPUs, run on the CPU: with PyTorch, and on a device of array-api-strict."""

import numpy as np
import pytest
from cluster.engines import DENSE_CASES, assert_passes, engine, message
from yardstick import assert_matches_svd, assert_same, decaying

import mainaxis
from mainaxis.core import costs
from mainaxis.sources import as_source, device, tensors
from mainaxis.sources.device import Device, to_host
from mainaxis.sources.device_products import Products

strict = engine("array_api_strict", "array-api-strict")
torch = engine("torch", "torch")
engine("array_api_compat", "'.[gpu]'")


@pytest.fixture
def as_if_on_a_gpu(monkeypatch, float32_products):
    monkeypatch.setattr(tensors, "_is_cpu_tensor", lambda data: False)
    monkeypatch.setattr(device, "SLAB_VALUES", 150_000)


@pytest.fixture(params=["strict", "torch"])
def send(request, as_if_on_a_gpu):
    def send(data):
        if request.param == "torch":
            return torch.asarray(np.array(data))
        return strict.asarray(np.array(data), device=strict.Device("device1"))

    assert isinstance(as_source(send(np.eye(2))), Device)
    return send


@pytest.mark.parametrize("name", DENSE_CASES)
def test_hard_cases(send, name):
    assert_passes(name, send)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("shape", "route"), [((4500, 520), "scatter"), ((90, 9000), "gram"), ((900, 700), "krylov")]
)
def test_each_route(send, shape, route, dtype, monkeypatch):
    monkeypatch.setattr(device, "SLAB_VALUES", Products.DEPTH * min(shape))
    monkeypatch.setattr(costs, "WORTH_ITERATING", np.inf if route == "krylov" else 0)
    rng = np.random.default_rng(0)
    data = decaying(shape[0], 40) @ rng.standard_normal((40, shape[1]))
    data = (data + 0.1 * rng.standard_normal(shape) + 30).astype(dtype)
    weights = rng.integers(0, 4, shape[0])
    for options in ({}, {"scale": True, "weights": weights}):
        result = mainaxis.pca(send(data), 2, **options)
        assert (result.plan.route, result.plan.single) == (route, dtype is np.float32)
        expected = mainaxis.pca(data.astype(np.float64), 2, **options)
        assert_same(result, expected, 1e-5 if dtype is np.float32 else 1e-9)


def rounded(tensor, bits, nearest):
    """Keep so many bits of each float32's fraction, as the inputs of a tensor core do."""
    dropped = 23 - bits
    whole = tensor.contiguous().view(torch.int32) + (nearest << (dropped - 1))
    return (whole >> dropped << dropped).view(torch.float32)


@pytest.mark.parametrize(("bits", "nearest"), [(10, True), (10, False), (7, True)])
@pytest.mark.parametrize("name", ["smooth", "graded", "binary"])
def test_coarse_products_do_not_reach_the_answer(as_if_on_a_gpu, monkeypatch, name, bits, nearest):
    """TF32 keeps 10 bits, and bfloat16 keeps 7."""
    matmul, calls = torch.Tensor.__matmul__, []

    def coarse(left, right):
        if left.dtype == torch.float32:
            calls.append(left.shape)
            left, right = rounded(left, bits, nearest), rounded(right, bits, nearest)
        return matmul(left, right)

    monkeypatch.setattr(torch.Tensor, "__matmul__", coarse)
    data = decaying(200_000, 12, power=3.0 if name == "graded" else 0.5)
    data = (data > data[0] if name == "binary" else data).astype(np.float32)
    result = mainaxis.pca(torch.asarray(data))
    assert calls
    assert_matches_svd(result, data, 3e-5)
    scores, exact = result.transform(torch.asarray(data)), result.transform(data.astype(float))
    assert np.abs(scores.numpy() - exact).max() < np.finfo(np.float32).eps * np.abs(exact).max()


def test_autocast_does_not_reach_the_answer(as_if_on_a_gpu):
    data = decaying(30_000, 20).astype(np.float32)
    with torch.autocast("cpu", torch.bfloat16):
        result = mainaxis.pca(torch.asarray(data), 5)
    assert "too coarse" in result.plan.reason
    assert_matches_svd(result, data)


def test_only_small_results_leave_the_device_however_many_slabs_there_are(send, monkeypatch):
    fetched = []
    monkeypatch.setattr(device, "to_host", lambda a: fetched.append(a.shape) or to_host(a))
    data = send(decaying(20 * Products.DEPTH, 64).astype(np.float32))
    mainaxis.pca(data, 3).transform(data)
    assert fetched == [(32, 64), (64,), (64,), (64, 64)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16, bool])
def test_scores_stay_on_the_device(send, dtype):
    data = (decaying(300, 5) * 9).clip(0).astype(dtype)
    sent = send(data)
    result = mainaxis.pca(sent, 3, whiten=True)
    scores = result.transform(sent)
    points = result.inverse_transform(scores)
    expected = result.transform(data)
    for found, values in [(scores, expected), (points, result.inverse_transform(expected))]:
        assert (type(found), found.device) == (type(sent), sent.device)
        assert to_host(found).dtype == values.dtype
        np.testing.assert_allclose(to_host(found), values, atol=1e-5)
    assert np.array_equal(to_host(sent), data)


@pytest.mark.parametrize("columns", [None, [5, 2, 0]])
def test_columns_weights_and_gaps(send, columns):
    data, weights = decaying(300, 7), np.arange(300) % 4
    data[[5, 201], 2] = np.nan
    result = mainaxis.pca(send(data), weights=send(weights), columns=columns, missing="drop")
    expected = mainaxis.pca(data, weights=weights, columns=columns, missing="drop")
    assert_same(result, expected)
    assert (result.notes, result.columns) == (expected.notes, expected.columns)
    scores = to_host(result.transform(send(data)))
    np.testing.assert_allclose(scores, expected.transform(data), atol=1e-9)


def test_one_row_and_imputed_rows_are_scored_on_the_device(send):
    data = decaying(60, 5)
    data[7, 2] = np.nan
    result = mainaxis.pca(send(data), 2, missing="impute")
    assert_same(result, mainaxis.pca(data, 2, missing="impute"))
    for rows in (data, data[3]):
        scores = result.transform(sent := send(rows))
        assert (type(scores), scores.device) == (type(sent), sent.device)
        np.testing.assert_allclose(to_host(scores), result.transform(rows), atol=1e-12)


def test_batches_on_the_device(send):
    data = decaying(3000, 6)
    assert_same(mainaxis.pca(map(send, np.split(data, 3))), mainaxis.pca(data))


def test_errors_read_as_in_memory(send):
    data = decaying(200, 4)
    gap, infinity = data.copy(), data.copy()
    gap[150, 2], infinity[[3, 190], 2] = np.nan, [np.nan, np.inf]
    for table, options in [
        (gap, {}),
        (infinity, {"missing": "drop", "columns": [3, 2]}),
        (data[:, 0], {}),
        (data * 1j, {}),
        (data[:0], {}),
        (np.ones((9, 2)), {}),
    ]:
        expected = message(mainaxis.pca, table, **options)
        assert message(mainaxis.pca, send(table), **options) == expected
    result = mainaxis.pca(data)
    assert message(result.transform, send(gap)) == message(result.transform, gap)


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_tensors_as_models_make_them(request, dtype, on_device):
    if on_device:
        request.getfixturevalue("as_if_on_a_gpu")
    tensor = torch.asarray(decaying(9000, 30).T.copy()).to(getattr(torch, dtype)).T.requires_grad_()
    data = tensor.detach().double().numpy()
    assert isinstance(as_source(tensor), Device) == on_device
    result = mainaxis.pca(tensor, 4)
    assert_matches_svd(result, data, 1e-5)
    scores = result.transform(tensor)
    assert scores.dtype == torch.float32
    np.testing.assert_allclose(scores.numpy(), result.transform(data), atol=1e-5)


def test_a_sparse_tensor_is_refused():
    assert "to_dense()" in message(mainaxis.pca, torch.eye(3).to_sparse())
