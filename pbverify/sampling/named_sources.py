"""The built-in sources, by name: ``sphere:n=10``, ``two-point:p=0.25``, ``student_t:n=3,shape=4``."""

import inspect
import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from scipy.linalg import hadamard

from pbverify import theory
from pbverify.errors import InputError
from pbverify.sampling.finite import FiniteSource, as_finite
from pbverify.sampling.markov import MarkovSource
from pbverify.sampling.martingales import Bet, MartingaleSource
from pbverify.sampling.sources import CACHED_VALUES, SampledSource, Source

#: A covariance of this dimension takes 32 MB.
MAX_DIMENSION = 2_000
#: A family's most likely radius, as a share of the radius at which it is clipped.
TYPICAL_RADIUS = 0.8
#: Up to this many independent coins are a finite source, with an atom for each outcome.
MAX_COINS = 10


def _spherical(name: str, n: int, sampler: Callable[..., np.ndarray], mean_square: float) -> SampledSource:
    hull = np.outer([-1.0, 1.0], np.ones(n))
    return SampledSource(name, sampler, np.zeros(n), np.eye(n) * mean_square / n, 1.0, hull, symmetric=True)


def _fill_with_normals(rng: np.random.Generator, out: np.ndarray) -> None:
    """Box and Muller's transform, in single precision, where it is four times as quick as NumPy's ziggurat.

    That is good for directions only: the values have seven digits, are never 0, and end at 6.8.
    """
    for start in range(0, len(out), CACHED_VALUES):
        block = out[start : start + CACHED_VALUES]
        half = (len(block) + 1) // 2
        uniform = rng.integers(2**64, size=half, dtype=np.uint64).view(np.uint32).astype(np.float32)
        uniform += 0.5
        uniform *= np.nextafter(np.float32(2**-32), np.float32(0))
        radius, angle = np.sqrt(-2 * np.log(uniform[:half])), 2 * np.pi * uniform[half:]
        block[:half] = radius * np.cos(angle)
        block[half:] = (radius * np.sin(angle))[: len(block) - half]


def _sphere_rows(n: int, rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
    # Stored coordinate by coordinate, so that every pass runs along the long axis.
    columns = np.empty((trials, n, m))
    step = max(1, CACHED_VALUES // (n * m))
    for start in range(0, trials, step):
        block = columns[start : start + step]
        _fill_with_normals(rng, block.reshape(-1))
        block *= (1 / np.sqrt(np.einsum("tnm,tnm->tm", block, block)))[:, None, :]
    return columns.mT


def sphere(name: str, n: int = 10) -> Source:
    """Uniform on the unit sphere."""
    return _spherical(name, n, partial(_sphere_rows, n), 1.0)


def clipped_family(name: str, n: int = 3, shape: float | None = None) -> Source:
    """An elliptical family, drawn by its NumPyro sampler, and clipped radially at 1."""
    family, n, shape = theory.families.standard_law(name.partition(":")[0], n, shape)
    law = theory.families.radius(family, n, shape)
    limit = math.exp(law.mode) / TYPICAL_RADIUS

    def rows(rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        e = theory.draws.standard_draws(rng, family, n, trials * m, shape)
        e /= np.maximum(np.sqrt(np.einsum("rn,rn->r", e, e)), limit)[:, None]
        return e.reshape(trials, m, n)

    return _spherical(
        name, n, rows, law.expect(lambda r: np.minimum(r / limit, 1) ** 2, tolerance=1e-12, kink=limit)
    )


def _coin(name: str, p: float, faces: list[float]) -> FiniteSource:
    weights = np.array([p, 1 - p])
    return FiniteSource(np.array(faces)[weights > 0, None], weights[weights > 0], 1.0, name)


def two_point(name: str, p: float = 0.5) -> Source:
    """+1 with probability p, and otherwise −1."""
    return _coin(name, p, [1.0, -1.0])


def _scaled_to_ball(name: str, rows: np.ndarray) -> FiniteSource:
    return FiniteSource(
        rows / np.linalg.norm(rows, axis=1).max(), np.full(len(rows), 1 / len(rows)), 1.0, name
    )


def two_class(name: str, n: int = 10, anisotropy: float = 100.0) -> Source:
    """x = y·c + noise, whose variances fall geometrically to 1/`anisotropy` of the first."""
    signs = hadamard(2 ** math.ceil(math.log2(n + 1)))[:, 1 : n + 1]
    # Orthogonal columns of signs make the coordinates exactly uncorrelated.
    noise = np.unique(np.vstack([signs, -signs]), axis=0) * np.geomspace(1, anisotropy**-0.5, n)
    return _scaled_to_ball(name, 1 / math.sqrt(n) + noise)


def _standardised(name: str, features: np.ndarray, positive: np.ndarray) -> FiniteSource:
    spread = features.std(axis=0)
    x = (features - features.mean(axis=0)) / np.where(spread > 0, spread, 1)
    # On the unit sphere, the rows are as large as the lemmas allow. Scaling a row changes no prediction.
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    return _scaled_to_ball(name, np.where(positive, 1, -1)[:, None] * x)


def breast_cancer(name: str) -> Source:
    """The rows of the Wisconsin diagnostic data (Wolberg, Street and Mangasarian), 569 × 30."""
    from sklearn.datasets import load_breast_cancer

    features, labels = load_breast_cancer(return_X_y=True)
    return _standardised(name, features, labels == 1)


def digits(name: str) -> Source:
    """The rows of the handwritten digits (Alpaydin and Kaynak), even against odd, 1797 × 64."""
    from sklearn.datasets import load_digits

    features, labels = load_digits(return_X_y=True)
    return _standardised(name, features, labels % 2 == 0)


def _independent(
    name: str, n: int, sampler: Callable[..., np.ndarray], mean: float, variance: float
) -> Source:
    hull = np.outer([0.0, 1.0], np.ones(n))
    return SampledSource(name, sampler, np.full(n, mean), variance * np.eye(n), math.sqrt(n), hull)


def bernoulli(name: str, n: int = 1, p: float = 0.5) -> Source:
    """Independent losses that are 1 with probability p, and otherwise 0."""
    if n <= MAX_COINS:
        errors = 1.0 - (np.arange(2**n)[:, None] >> np.arange(n) & 1)
        weights = p ** errors.sum(axis=1) * (1 - p) ** (n - errors.sum(axis=1))
        return FiniteSource(errors[weights > 0], weights[weights > 0], math.sqrt(n), name)
    return _independent(name, n, lambda rng, *shape: (rng.random((*shape, n)) < p) * 1.0, p, p * (1 - p))


def uniform(name: str, n: int = 1) -> Source:
    """Independent losses, uniform on [0, 1]."""
    return _independent(name, n, lambda rng, *shape: rng.random((*shape, n)), 1 / 2, 1 / 12)


def _unbounded(name: str, sampler: Callable[..., np.ndarray], variance: float) -> Source:
    def rows(rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        return math.sqrt(variance) * sampler(rng, (trials, m, 1))

    return SampledSource(
        name, rows, np.zeros(1), np.full((1, 1), variance), math.inf, np.array([[-np.inf], [np.inf]])
    )


def normal(name: str, variance: float = 1.0) -> Source:
    """The normal law on the line, with mean 0."""
    return _unbounded(name, np.random.Generator.standard_normal, variance)


def pareto(name: str, variance: float = 1.0) -> Source:
    """A skewed law with mean 0 and no third moment: Pareto's, with index 2.5, moved and scaled."""
    return _unbounded(name, lambda rng, shape: (rng.pareto(2.5, shape) - 2 / 3) * math.sqrt(9 / 20), variance)


def chain(name: str, states: int = 2, stay: float = 0.9) -> Source:
    """Losses from 0 to 1 on equally likely states. It stays put with probability `stay`, or else starts afresh."""
    flows = (1 - stay) / states + stay * np.eye(states)
    return MarkovSource(np.linspace(0, 1, states)[:, None], flows, name)


def gambler(
    name: str, low: float = -1.0, high: float = 1.0, stop: float | None = None, z: float | None = None
) -> Source:
    """Fair steps to `low` or `high`, and none once their sum has reached `stop`, or `z` standard deviations."""
    bet, level = Bet(low, high), z or stop
    return MartingaleSource(
        bet, Bet(0.0, 0.0) if level else bet, "surprise" if z else "ahead", level or 1.0, max(-low, high)
    )


BUILDERS: dict[str, Callable[..., Source]] = {
    builder.__name__.replace("_", "-"): builder
    for builder in (
        sphere,
        two_point,
        two_class,
        breast_cancer,
        digits,
        bernoulli,
        uniform,
        normal,
        pareto,
        chain,
        gambler,
    )
}
#: Each parameter's type, its limits, and the words for them.
PARAMETERS = {
    "n": (int, 1, MAX_DIMENSION, f"an integer from 1 to {MAX_DIMENSION:,}"),
    "p": (float, 0, 1, "a probability"),
    "anisotropy": (float, 1, 1e12, "a number from 1 to 1e12"),
    "shape": (float, 0.05, 1e6, "a number from 0.05 to 1e6"),
    "states": (int, 1, 100, "an integer from 1 to 100"),
    "stay": (float, 0, 1 - 1e-12, "a probability below 1"),
    "atoms": (int, 1, 10**6, "an integer from 1 to 1,000,000"),
    "low": (float, -1e300, -1e-300, "a negative number"),
    **dict.fromkeys(["variance", "high", "stop", "z"], (float, 1e-300, 1e300, "a positive number")),
}


def _parameter(key: str, text: str) -> float:
    kind, low, high, words = PARAMETERS[key]
    try:
        if low <= kind(text) <= high:
            return kind(text)
    except ValueError:
        pass
    raise InputError(f"A source's {key} must be {words}, not {text!r}.")


@lru_cache(maxsize=64)
def named_source(name: str) -> Source:
    """A built-in source: its kind, then any parameters, as in ``"sphere:n=10"``.

    The kinds are sphere, two-point, two-class, breast-cancer, digits, any posterior family; bernoulli and
    uniform for losses; normal and pareto on the line; chain and gambler with dependent rows.
    With ``atoms=256``, a continuous kind becomes the finite law of so many of its rows.
    """
    kind, _, written = name.partition(":")
    builder = BUILDERS.get(kind.replace("_", "-"), clipped_family)
    if builder is clipped_family:
        try:
            theory.families.find_family(kind)
        except InputError as error:
            raise InputError(
                f"The source {name!r} is no file, and none of {', '.join(BUILDERS)}. {error}"
            ) from None
    pairs = {
        key.strip(): text for key, _, text in (pair.partition("=") for pair in written.split(",") if pair)
    }
    atoms = pairs.pop("atoms", None)
    _, *allowed = inspect.signature(builder).parameters
    for key in pairs.keys() - allowed:
        raise InputError(
            f"The source {kind} has no parameter {key!r}. It takes: {', '.join(allowed) or 'none'}."
        )
    source = builder(name, **{key: _parameter(key, text) for key, text in pairs.items()})
    if atoms and not isinstance(source, SampledSource):
        raise InputError(f"The source {kind} is finite already, and takes no `atoms`.")
    return as_finite(source, int(_parameter("atoms", atoms)), name) if atoms else source
