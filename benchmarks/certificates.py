"""How tight and how fast the certificates are.

    python benchmarks/certificates.py published FOLDER   # the default against Germain et al. (2009)
    python benchmarks/certificates.py methods FOLDER     # every method against a prototype's figures
    python benchmarks/certificates.py speed              # seconds and memory, each size in a fresh process

FOLDER holds the UCI and LIBSVM files named in `FILES`. The tables are printed as Markdown.
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.datasets import load_breast_cancer, load_digits

from pbverify import certification
from pbverify.data import read_dataset

FILES = {
    "Sonar": ("sonar.csv", {}),
    "Ionosphere": ("ionosphere.csv", {}),
    "Heart": ("heart_scale", {}),
    "BreastCancer": ("breast-cancer-wisconsin.data", {"drop": [1]}),
    "Mushroom": ("agaricus-lepiota.data", {"label": 1}),
    "banknote": ("data_banknote_authentication.txt", {}),
    "spambase": ("spambase.data", {}),
}

#: Rows, and the least Gibbs bound in % of Germain et al., ICML 2009, Tables 1 and 2.
PUBLISHED = {
    "Sonar": (104, 47.7),
    "Ionosphere": (176, 34.7),
    "Heart": (150, 37.9),
    "BreastCancer": (343, 10.1),
    "Wdbc": (285, 14.7),
    "Mushroom": (4062, 1.1),
}

#: Rows, and the Gibbs bounds in % that an independent prototype reached with each of `PROTOTYPE_METHODS`.
PROTOTYPE = {
    "Wdbc": (455, (15.8, 13.7, 10.5, 13.2, 10.9, 11.2, 10.7)),
    "digits 3 v 8": (285, (20.7, 18.3, 12.7, 20.7, 12.9, 13.4, 8.5)),
    "digits even v odd": (1437, (24.1, 20.6, 17.3, 19.0, 17.4, 17.6, 13.5)),
    "banknote": (1097, (13.3, 4.5, 4.1, 4.6, 4.4, 4.5, 4.1)),
    "spambase": (3680, (17.4, 14.5, 13.4, 13.7, 13.2, 13.3, 10.2)),
}
PROTOTYPE_METHODS = (
    "equation_3_6",
    "pbgd",
    "zero_prior",
    "theorem_5",
    "theorem_5_control",
    "theorem_5_relative",
    "learnt_prior",
)


def load(name: str, folder: Path) -> tuple[pd.DataFrame, np.ndarray]:
    if name in FILES:
        file, options = FILES[name]
        dataset = read_dataset(folder / file, **options)
        return dataset.features, dataset.y
    X, y = (load_breast_cancer if name == "Wdbc" else load_digits)(return_X_y=True)
    kept = np.isin(y, (3, 8)) if name == "digits 3 v 8" else slice(None)
    return pd.DataFrame(X[kept]), y[kept] % 2


def mean_bounds(X: pd.DataFrame, y: np.ndarray, rows: int, method: str, seeds: int) -> np.ndarray:
    """The Gibbs and the classifier bound in %, each seed drawing its own subset of the rows."""
    bounds = []
    for seed in range(seeds):
        subset = np.random.default_rng(seed).choice(len(y), rows, replace=False)
        certificate = certification.certify(X.iloc[subset], y[subset], method=method, seed=seed)
        bounds.append((certificate.gibbs_bound, certificate.classifier_bound))
    return 100 * np.mean(bounds, axis=0)


def published(folder: Path, seeds: int) -> None:
    print_header("Data", "Rows", "Germain et al.", "`gibbs_bound`", "`classifier_bound`")
    for name, (rows, figure) in PUBLISHED.items():
        print_row(
            name, rows, figure, *(f"{b:.2f}" for b in mean_bounds(*load(name, folder), rows, "auto", seeds))
        )


def methods(folder: Path, seeds: int) -> None:
    data = {name: (*load(name, folder), rows) for name, (rows, _) in PROTOTYPE.items()}
    figures = dict(zip(PROTOTYPE_METHODS, np.array([row for _, row in PROTOTYPE.values()]).T, strict=True))
    print_header("Method", *(f"{name}, {rows}" for name, (rows, _) in PROTOTYPE.items()), "Worst ratio")
    ours = {}
    for method in (*PROTOTYPE_METHODS, "auto"):
        ours[method] = np.array([mean_bounds(*problem, method, seeds)[0] for problem in data.values()])
        if method in figures:
            cells = (f"{a:.1f} ({b})" for a, b in zip(ours[method], figures[method], strict=True))
            print_row(f"`{method}`", *cells, f"{max(ours[method] / figures[method]):.2f}")
    print_row("`auto`", *(f"{bound:.1f}" for bound in ours["auto"]), "")
    print()
    for whose, baseline in ("our", ours["equation_3_6"]), ("the prototype's", figures["equation_3_6"]):
        print(f"auto over {whose} (3.6), geometric mean: {gmean(ours['auto'] / baseline):.2f}")


def speed(sizes: list[int], names: list[str]) -> None:
    print_header("Method", "Rows × 50", "Features", "Wall (s)", "CPU (s)", "Peak (GB)", "`gibbs_bound`")
    for method in names:
        for rows in sizes:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                print_row(f"`{method}`", f"{rows:,}", *process.submit(timed, method, rows).result())


def timed(method: str, rows: int) -> tuple[str, ...]:
    """Correlated columns and a curved boundary, so that the default takes its slower path. Imports count."""
    rng = np.random.default_rng(0)
    latent = rng.standard_normal((rows, 5))
    X = latent @ rng.standard_normal((5, 50)) + 0.5 * rng.standard_normal((rows, 50))
    y = 2 * latent[:, 0] + latent[:, 1] ** 2 + 0.5 * rng.standard_normal(rows) > 1
    wall, cpu = time.perf_counter(), time.process_time()
    certificate = certification.certify(X, y, method=method)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return (
        certificate.features,
        f"{wall:.1f}",
        f"{cpu:.1f}",
        f"{peak:.1f}",
        f"{100 * certificate.gibbs_bound:.2f}",
    )


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for table in published, methods:
        command = commands.add_parser(table.__name__)
        command.add_argument("folder", type=Path)
        command.add_argument("--seeds", type=int, default=10)
        command.set_defaults(run=table)
    command = commands.add_parser("speed")
    command.add_argument("--rows", dest="sizes", type=int, nargs="+", default=[10**4, 10**5, 10**6])
    command.add_argument("--method", dest="names", nargs="+", default=["auto"])
    command.set_defaults(run=speed)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()
