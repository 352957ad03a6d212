"""mainaxis against its peers, in memory: ``python -m benchmarks [ROW ...]``."""

from __future__ import annotations

import argparse
import logging
import statistics
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from sklearn import decomposition

import mainaxis
from benchmarks import measure
from benchmarks.workloads import FASHION, counts, dense, fashion
from mainaxis.kernels.jit import host_vectors

Contestant = Callable[[], Any]  # returns eigenvalues, or scores


@dataclass(frozen=True)
class Row:
    data: Callable[[], Any]
    k: int | None
    floor: float
    solvers: tuple[str, ...] = ()  # scikit-learn's, besides its default, that have a chance
    job: str = "fit"


_TABLE = partial(dense, 500_000, 100, "f8")
_EIGH = ("covariance_eigh",)
ROWS = {
    "tiny": Row(partial(dense, 150, 4, "f8"), 2, 2, ("full",)),
    "points": Row(partial(dense, 5_000_000, 2, "f8"), 2, 3),
    "narrow": Row(partial(dense, 2_000_000, 16, "f8"), 4, 4),
    "table": Row(_TABLE, 10, 2.5),
    "images32": Row(partial(dense, 70_000, 784, "f4"), 50, 1.25),
    "images64": Row(partial(dense, 70_000, 784, "f8"), 50, 1.4),
    "bytes": Row(fashion, 50, 2.5),
    "embeddings": Row(partial(dense, 50_000, 1536, "f4"), 256, 1.2, _EIGH),
    "square": Row(partial(dense, 5000, 2000, "f8"), None, 1, _EIGH),
    "top20": Row(partial(dense, 10_000, 5000, "f4"), 20, 2, ("arpack",)),
    "wide": Row(partial(dense, 500, 50_000, "f8"), 10, 3, ("arpack",)),
    "wide-all": Row(partial(dense, 500, 20_000, "f8"), None, 4),
    "sparse": Row(partial(counts, 100_000, 2000), 50, 3, _EIGH),
    "stream": Row(_TABLE, 10, 10, job="stream"),
    "project": Row(_TABLE, 10, 2, job="project"),
}
_WRONG = 0.01  # a peer further off than this does not count as the fastest
_HOPELESS = 3  # a peer this many times slower than the best is timed only once
_BATCH = 10_000


def estimators(row: Row, data: Any) -> dict[str, Callable[[], Any]]:
    if row.job == "stream":
        makers = {"sklearn": partial(decomposition.IncrementalPCA, row.k)}
    else:
        makers = {"sklearn": partial(decomposition.PCA, row.k)}
    makers |= {s: partial(decomposition.PCA, row.k, svd_solver=s) for s in row.solvers}
    if find_spec("sklearnex") and not scipy.sparse.issparse(data) and data.shape[1] <= 2000:
        from sklearnex.decomposition import PCA
        from sklearnex.preview.decomposition import IncrementalPCA

        logging.getLogger("sklearnex").setLevel(logging.ERROR)
        warnings.filterwarnings("ignore", "Sklearnex")
        makers["intelex"] = partial(IncrementalPCA if row.job == "stream" else PCA, row.k)
    return {"PCA": partial(mainaxis.PCA, row.k), **makers}


def contestants(row: Row, data: Any) -> dict[str, Contestant]:
    makers = estimators(row, data)
    if row.job == "project":
        models = {"pca": mainaxis.pca(data, row.k), **{n: m().fit(data) for n, m in makers.items()}}
        return {name: partial(model.transform, data) for name, model in models.items()}
    if row.job == "fit":
        calls = {n: lambda m=m: m().fit(data).explained_variance_ for n, m in makers.items()}
        return {"pca": lambda: mainaxis.pca(data, row.k).eigenvalues, **calls}
    batches = np.split(data, len(data) // _BATCH)

    def stream(make: Callable[[], Any]) -> Any:
        model = make()
        for batch in batches:
            model.partial_fit(batch)
        return model.explained_variance_

    calls = {name: partial(stream, make) for name, make in makers.items()}
    return {"pca": lambda: mainaxis.pca(iter(batches), row.k).eigenvalues, **calls}


def true_eigenvalues(data: Any, k: int | None) -> np.ndarray:
    """Return them from the centred data in float64, by NumPy and SciPy alone."""
    centred = data.astype(np.float64)
    centred = centred.toarray() if scipy.sparse.issparse(centred) else centred
    centred -= centred.mean(axis=0)
    n, p = centred.shape
    products = centred.T @ centred if n >= p else centred @ centred.T
    return scipy.linalg.eigvalsh(products)[::-1][: min(k or p, n - 1)] / (n - 1)


def share_of_limit(row: Row, data: Any, seconds: float) -> float:
    """Return the time of one reading, or of the symmetric product if longer, over ours."""
    flops, bandwidth = measure.limits()
    if scipy.sparse.issparse(data):
        return (data.data.nbytes + data.indices.nbytes) / bandwidth / seconds
    least = data.nbytes / bandwidth
    if row.job != "project" and mainaxis.pca(data, row.k).plan.route != "krylov":
        speed = flops * (2 if data.itemsize < 8 else 1)
        speed *= 4 if data.itemsize == 1 and host_vectors().multiplies_bytes else 1
        least = max(least, data.size * min(data.shape) / speed)
    return least / seconds


def run_row(name: str, row: Row, rounds: int) -> dict[str, float]:
    data = row.data()
    truth, calls = true_eigenvalues(data, row.k), contestants(row, data)
    errors, peaks, times = {}, {}, {}
    for who, call in calls.items():
        call()
        values, peaks[who] = measure.with_peak(call)
        values = values.var(axis=0, ddof=1) if row.job == "project" else values
        errors[who] = np.abs(values[: len(truth)] / truth - 1).max()
        times[who] = measure.seconds(call)
    peers = [who for who in calls if who not in ("pca", "PCA") and errors[who] <= _WRONG]
    best = min(times[who] for who in peers)
    hopeful = {who: call for who, call in calls.items() if times[who] < _HOPELESS * best}
    times |= measure.interleaved(hopeful, rounds)

    ours = times["PCA" if row.job == "stream" else "pca"]
    fastest = min(peers, key=times.__getitem__)
    ratio, share = times[fastest] / ours, share_of_limit(row, data, ours)
    print(
        f"\n{name}: {ratio:.2f}x {fastest} (floor {row.floor}: {_verdict(ratio >= row.floor)}), "
        f"{times['sklearn'] / ours:.2f}x scikit-learn's default, {share:.0%} of the limit"
    )
    for who in calls:
        print(
            f"  {who:16}{1e3 * times[who]:10.3f} ms   error {errors[who]:7.0e}"
            f"{peaks[who] / 1e6:8.1f} MB"
        )
    return {"fastest": ratio, "default": times["sklearn"] / ours}


_FIRST_CALL = """
import sys, time, numpy, mainaxis
from benchmarks import measure
data = numpy.load(sys.argv[1])
for _ in range(2):
    start = time.perf_counter()
    _, peak = measure.with_peak(lambda: mainaxis.pca(data, 10))
    print(time.perf_counter() - start, peak / data.nbytes)
"""


def run_first_call() -> None:
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "table.npy", _TABLE())
        command = [sys.executable, "-c", "import benchmarks\n" + _FIRST_CALL, str(path)]
        runs = np.array([subprocess.check_output(command).split() for _ in range(5)], float)
    first, first_peak, second, peak = np.median(runs, axis=0)
    print(
        f"\nfirst: {first - second:.3f} s longer (limit 0.15: {_verdict(first - second <= 0.15)})"
    )
    print(
        f"memory: {peak:.2%} of the input (limit 10%: {_verdict(peak <= 0.1)}); "
        f"{first_peak:.1%} in the first call, which loads the compiler"
    )


def draw(ratios: dict[str, dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    names = sorted(ratios, key=lambda name: ratios[name]["fastest"])
    figure = Figure((6.4, 4.2), layout="constrained")
    ax = figure.subplots()
    bars = ax.barh(names, [ratios[name]["fastest"] for name in names], color="#0072B2")
    ax.bar_label(bars, fmt="%.1f×", padding=3, bbox={"color": "white", "pad": 0})
    ax.axvline(2, color="#D55E00", linestyle="--", label="The goal: 2×", zorder=0)
    ax.set_xlabel("Times as fast as the fastest peer")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=110)


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}, first; default: all")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--chart", type=Path, help="also draw the ratios in this file")
    options = parser.parse_args()
    names = options.rows or [*ROWS, "first"]
    if unknown := set(names) - {*ROWS, "first"}:
        parser.error(f"there is no row {', '.join(sorted(unknown))}")
    if "bytes" in names and not FASHION.exists():
        names.remove("bytes")
        print("Skipping bytes: install Debian's dataset-fashion-mnist.")
    print(measure.machine())
    ratios = {name: run_row(name, ROWS[name], options.rounds) for name in names if name in ROWS}
    if "first" in names:
        run_first_call()
    for peer in ("fastest", "default") if len(ratios) > 1 else ():
        mean = statistics.geometric_mean(row[peer] for row in ratios.values())
        print(f"Geometric mean against the {peer}: {mean:.2f}x")
    if options.chart:
        draw(ratios, options.chart)


if __name__ == "__main__":
    main()
