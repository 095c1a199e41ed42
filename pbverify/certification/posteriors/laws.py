"""A posterior and its prior, as pairs of NumPyro distributions. Call these under `jax.enable_x64`."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from numpyro import handlers
from numpyro.infer.autoguide import AutoContinuous, AutoNormal

from pbverify.errors import InputError

#: What these give as `log_prob` is not the density of a probability law on the whole space.
_WITHOUT_DENSITY = (dist.Delta, dist.ImproperUniform, dist.MaskedDistribution, dist.Unit)
#: Numbers drawn at a time: a call returns within a second, so that Ctrl-C is seen.
_CHUNK_NUMBERS = 2**21


class Laws(NamedTuple):
    """Independent parts of the weights: one with the name None, or else one for each site."""

    pairs: dict[Any, tuple[dist.Distribution, dist.Distribution]]

    @property
    def size(self) -> int:
        return sum(int(np.prod(q.shape())) for q, _ in self.pairs.values())

    def draw(self, key: jax.Array, shape: tuple[int, ...] = ()) -> Any:
        """Weights from the posterior, as the loss takes them."""
        keys = jax.random.split(key, len(self.pairs))
        sites = zip(self.pairs.items(), keys, strict=True)
        weights = {name: q.sample(site_key, shape) for (name, (q, _)), site_key in sites}
        return weights.get(None, weights)


def chunks(rng: np.random.Generator, draws: int, numbers: int) -> Iterator[tuple[jax.Array, int]]:
    """A fresh key and a size for each part of so many draws, which hold so many numbers each."""
    size = 1 + _CHUNK_NUMBERS // numbers
    for start in range(0, draws, size):
        yield jax.random.key(rng.integers(2**63)), min(size, draws - start)


def paired(q: Any, prior: Any, params: Any = None) -> Laws:
    """Check the two laws against each other, and widen their parameters to float64."""
    if params is not None:
        q = _posterior_of(q, params)
    posteriors, priors = (dict(law) if isinstance(law, Mapping) else {None: law} for law in (q, prior))
    if None in priors and isinstance(prior, dist.Distribution) and not prior.shape():
        priors = dict.fromkeys(posteriors, prior)
    for role, laws in (("q", posteriors), ("prior", priors)):
        for law in laws.values():
            if not isinstance(law, dist.Distribution):
                hint = " For an SVI guide, give its fitted parameters as `params=`." if role == "q" else ""
                raise InputError(
                    f"{role} must be a NumPyro distribution, or a dict of them, not a {type(law).__name__}.{hint}"
                )
    if posteriors.keys() != priors.keys() or not posteriors:
        raise InputError(
            f"q is over {_sites(posteriors)}, but the prior is over {_sites(priors)}. Give both the same sites."
        )
    return Laws({name: _checked(posteriors[name], priors[name]) for name in posteriors})


def _sites(laws: Mapping[Any, Any]) -> str:
    return "one array" if None in laws else ", ".join(map(repr, laws))


def _posterior_of(guide: Any, params: Any) -> Any:
    if isinstance(guide, AutoContinuous):
        try:
            return guide.get_posterior(params)
        except NotImplementedError as error:
            raise InputError(
                f"{type(guide).__name__} has no density, so its KL cannot be bounded."
            ) from error
    if not isinstance(guide, AutoNormal):
        raise InputError(
            f"`params=` is for AutoNormal and the guides that have `get_posterior`, not {type(guide).__name__}. "
            "Give q as a distribution, or as a dict of independent ones."
        )
    sites = handlers.trace(handlers.seed(handlers.substitute(guide, params), 0)).get_trace()
    return {name: site["fn"] for name, site in sites.items() if site["type"] == "sample"}


def _checked(q: dist.Distribution, prior: dist.Distribution) -> tuple[dist.Distribution, dist.Distribution]:
    for role, law in (("q", q), ("The prior", prior)):
        if faulty := [part for part in _parts(law) if isinstance(part, _WITHOUT_DENSITY)]:
            raise InputError(
                f"{role} is a {type(faulty[0]).__name__}, which has no normalised density, so the KL is infinite "
                "or undefined. For a single model, use `certify_fitted`."
            )
    shape = q.shape()
    if not _broadcasts_to(prior, shape):
        raise InputError(f"q draws weights of shape {shape}, but the prior of shape {prior.shape()}.")
    if _dimension(q, shape) != _dimension(prior, shape):
        raise InputError(
            f"q lies on {q.support} and the prior on {prior.support}, so their densities cannot be compared."
        )
    return _widened(q), _widened(prior)


def _broadcasts_to(law: dist.Distribution, shape: tuple[int, ...]) -> bool:
    """Whether independent copies of the law make up an array of this shape."""
    extra = len(shape) - len(law.shape())
    if extra < 0 or shape[len(shape) - law.event_dim :] != law.event_shape:
        return False
    return all(size in (1, wanted) for size, wanted in zip(law.shape(), shape[extra:], strict=True))


def _parts(value: Any) -> Iterator[dist.Distribution]:
    if isinstance(value, dist.Distribution):
        yield value
        yield from _parts(list(vars(value).values()))
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _parts(each)


def _dimension(law: dist.Distribution, shape: tuple[int, ...]) -> int:
    """That of the measure under the law's density: 0 if it is discrete, and n − 1 on a simplex."""
    if law.support.is_discrete:
        return 0
    try:
        return int(np.prod(dist.biject_to(law.support).inverse_shape(shape)))
    except NotImplementedError:  # The sphere and the circle have no bijection, and match only their own kind.
        return -1


def _widened(value: Any) -> Any:
    """A copy in float64. As a pytree, a user's own distribution would lose the attributes it has not declared."""
    if isinstance(value, dist.Distribution):
        value = copy.copy(value)
        vars(value).update({name: _widened(part) for name, part in vars(value).items()})
    elif type(value) in (list, tuple):
        return type(value)(map(_widened, value))
    elif isinstance(value, np.ndarray | jax.Array) and jnp.issubdtype(value.dtype, jnp.floating):
        return jnp.asarray(np.array(value, dtype=float))
    return value
