"""Random shapes, types and layouts against scikit-learn's default: ``python -m benchmarks.sweep``.

Cases are drawn log-uniformly from their seed, so a case can be run again by its number.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse
from sklearn import decomposition
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import mainaxis
from benchmarks import measure, processes
from benchmarks.workloads import dense

_MOST_VALUES, _MOST_WORK = 4e7, 2e10  # keep a case to seconds
LAYOUTS: dict[str, Callable[[np.ndarray], Any]] = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "strided": lambda data: np.repeat(data, 2, axis=1)[:, ::2],
    "pandas": lambda data: pd.DataFrame(data).add_prefix("v"),
    "polars": pl.DataFrame,
    "sparse": scipy.sparse.csr_array,
}
_READERS = {
    "csv": "import polars; data = polars.read_csv(sys.argv[1]).to_numpy()",
    "parquet": "import polars; data = polars.read_parquet(sys.argv[1]).to_numpy()",
    "npy": "import numpy; data = numpy.load(sys.argv[1])",
}
_PEER = """
import sys
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
{read}
print(PCA({k}).fit(scale(data) if {scale} else data).explained_variance_)
"""
KINDS = ("plain", "plain", "scaled", "weighted", "ill-conditioned", "rank-deficient")


@dataclass(frozen=True)
class Case:
    seed: int
    n: int
    p: int
    k: int
    dtype: str
    layout: str
    kind: str
    threads: int
    interface: str

    @classmethod
    def draw(cls, seed: int) -> Case:
        rng = np.random.default_rng(seed)

        def between(low: float, high: float) -> int:
            return round(np.exp(rng.uniform(np.log(low), np.log(high))))

        while True:
            n, p = between(20, 1e7), between(2, 1e5)
            if n * p <= _MOST_VALUES and n * p * min(n, p) <= _MOST_WORK:
                break
        layout = str(rng.choice(["C", *LAYOUTS]))
        k = min(between(1, 2 * min(n, p)), min(n, p) - (layout == "sparse"))
        dtype, kind = rng.choice(["f8", "f8", "f4", "f4", "i8", "u1"]), rng.choice(KINDS)
        interface = rng.choice(["pca", "PCA", "transform"])
        if seed % 10 == 9 and layout != "sparse":
            interface, layout = "command", str(rng.choice(["csv", "parquet", "npy"]))
        return cls(
            seed, n, p, k, str(dtype), layout, str(kind), between(1, 3) // 2 + 1, str(interface)
        )

    def __str__(self) -> str:
        return (
            f"{self.seed:4} {self.n:9,} x {self.p:<7,} k={self.k:<5} {self.dtype} {self.layout:8}"
            f"{self.kind:16}{self.threads} thr {self.interface:10}"
        )

    def data(self) -> Any:
        rng = np.random.default_rng(self.seed)
        data = dense(self.n, self.p, "f8", self.seed)
        if self.kind == "ill-conditioned":
            data *= rng.permutation(np.geomspace(1, 1e-6, self.p))
        if self.layout == "sparse":
            data *= rng.random(data.shape, np.float32) < max(0.05, 1 / self.p)
        if self.dtype[0] != "f":
            data = np.rint(np.abs(data) * (255 / np.abs(data).max()))
        if self.kind == "rank-deficient":
            data[:, self.p - self.p // 2 :] = data[:, : self.p // 2]
        return LAYOUTS.get(self.layout, np.asarray)(data.astype(self.dtype))

    def contestants(self) -> dict[str, Callable[[], object]]:
        """scikit-learn has no weights, so it is given the easier, unweighted job."""
        data, scale = self.data(), self.kind == "scaled"
        weights = 1.0 + np.arange(self.n) % 3 if self.kind == "weighted" else None
        ours, theirs = mainaxis.PCA(self.k, scale=scale), decomposition.PCA(self.k)
        if scale:
            theirs = make_pipeline(StandardScaler(with_mean=self.layout != "sparse"), theirs)
        if self.interface == "transform":
            ours.fit(data, sample_weight=weights), theirs.fit(data)
            return {"ours": lambda: ours.transform(data), "theirs": lambda: theirs.transform(data)}
        fits = {
            "pca": lambda: mainaxis.pca(data, self.k, scale=scale, weights=weights),
            "PCA": lambda: ours.fit(data, sample_weight=weights),
        }
        return {"ours": fits[self.interface], "theirs": lambda: theirs.fit(data)}

    def commands(self, folder: Path) -> dict[str, Callable[[], object]]:
        """Whole processes. The peer reads with Polars or NumPy, and is spared any weights."""
        data, path, scale = self.data(), folder / f"table.{self.layout}", self.kind == "scaled"
        np.save(path, data) if self.layout == "npy" else processes.write(data, path)
        script = _PEER.format(read=_READERS[self.layout], scale=scale, k=self.k)
        commands = {
            "ours": [*processes.MAINAXIS, "fit", path, "-k", str(self.k), *["--scale"] * scale],
            "theirs": [sys.executable, "-c", script, path],
        }
        limits = dict.fromkeys(("OMP_NUM_THREADS", "POLARS_MAX_THREADS"), str(self.threads))
        run = partial(subprocess.run, env=os.environ | limits, capture_output=True, check=True)
        return {who: partial(run, command) for who, command in commands.items()}

    def run(self, rounds: int) -> float:
        with threadpool_limits(self.threads), tempfile.TemporaryDirectory() as folder:
            is_command = self.interface == "command"
            calls = self.commands(Path(folder)) if is_command else self.contestants()
            for call in calls.values():
                call()
            times = measure.interleaved(calls, rounds)
        ratio = times["theirs"] / times["ours"]
        remark = ""
        if ratio < 1 and self.interface in ("pca", "PCA"):
            remark = f"  their axes are off by {self.their_error(calls['theirs']()):.0e}"
        print(f"{self}{1e3 * times['ours']:9.2f} ms {ratio:6.2f}x{remark}", flush=True)
        return ratio

    def their_error(self, fitted: Any) -> float:
        """Return the largest error of an axis whose singular value is not null, against an SVD."""
        data = self.data()
        data = np.asarray(data.toarray() if self.layout == "sparse" else data, float)
        if self.kind == "scaled":
            data, fitted = StandardScaler().fit_transform(data), fitted[-1]
        _, sizes, axes = np.linalg.svd(data - data.mean(axis=0), full_matrices=False)
        count = np.count_nonzero(sizes[: self.k] > 1e-8 * sizes[0])
        found, axes = fitted.components_[:count], axes[:count]
        signs = np.sign(np.sum(found * axes, axis=1, keepdims=True))
        return float(np.linalg.norm(found - signs * axes, axis=1).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, help="the cases to run")
    parser.add_argument("--range", nargs=2, type=int, default=(0, 200), metavar=("FIRST", "END"))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    processes.compile_package()
    seeds = options.seeds or range(*options.range)
    ratios = {seed: Case.draw(seed).run(options.rounds) for seed in seeds}
    slower = [seed for seed, ratio in ratios.items() if ratio < 1]
    print(
        f"Geometric mean {statistics.geometric_mean(ratios.values()):.2f}x, least "
        f"{min(ratios.values()):.2f}x; {sum(r >= 2 for r in ratios.values())} of {len(ratios)} "
        f"at 2x or more; slower: {slower or 'none'}"
    )


if __name__ == "__main__":
    main()
