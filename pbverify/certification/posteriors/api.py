"""`certify_posterior`."""

import math
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any

import jax
import numpy as np
from scipy import sparse

from pbverify.bounds.gibbs_risks import maurer
from pbverify.bounds.means import binomial, monte_carlo
from pbverify.certification.given_rows import labels_of, rows_of, without_leaks_used
from pbverify.certification.inputs import load
from pbverify.certification.ledger import ledger
from pbverify.certification.losses import find_loss
from pbverify.certification.options import CertificateOptions
from pbverify.certification.posteriors.divergence import exact_terms, largest_log_ratio
from pbverify.certification.posteriors.laws import Laws, paired
from pbverify.certification.posteriors.risk import sampled_risk
from pbverify.data.selection import ColumnKey
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate

#: The share of δ for each limit from draws. More draws make up for a small one.
_MONTE_CARLO_SHARE = 0.1
#: By default, as many draws as have this many weights in all, within these limits.
_WEIGHTS_DRAWN, _DRAWS = 200_000_000, (1000, 50_000)
#: Sets the draws apart from those of `jax.random.key(seed)`, on which the user's posterior may depend.
_STREAM = tuple(b"pbverify posterior")


def certify_posterior(
    q: Any,
    prior: Any,
    X: Any,
    y: Any,
    *,
    loss: Callable[..., Any],
    loss_range: tuple[float, float] | None = None,
    delta: float = 0.05,
    params: Any = None,
    draws: int | None = None,
    seed: int = 0,
    keep: Iterable[ColumnKey] = (),
    group: Any = None,
    independent: bool | None = None,
) -> Certificate:
    """Bound the risk of the model that draws its weights from q for each prediction.

    q may have been fitted to these rows in any way, but the prior must not depend on them. With probability
    1 − δ over the rows and the draws, the certificate's `gibbs_bound` holds.

    Parameters
    ----------
    q, prior
        NumPyro distributions of one shape, or dicts of independent ones by site. A scalar prior serves every weight.
    loss, loss_range
        ``loss(w, X, y)`` gives the loss of the weights w on each of some rows, within `loss_range`, by default
        [0, 1]. It gets arrays, and is compiled if JAX can trace it.
    params
        The fitted parameters, if q is an SVI guide: `AutoNormal`, or one that has `get_posterior`.
    draws
        The weights drawn for the empirical risk, whose Monte Carlo error is added to it. By default 50,000, or
        fewer for over 4,000 weights.
    seed, keep, group, independent
        As in `certify`.
    """
    if not callable(loss):
        raise InputError(f"`loss=` must be a function loss(w, X, y), not {loss!r}.")
    if not (draws is None or (isinstance(draws, Integral) and draws > 0)):
        raise InputError(f"`draws=` must be a positive integer, not {draws!r}.")
    options = CertificateOptions(delta, seed=seed, loss=find_loss(loss, loss_range))
    inputs = load(X, y, keep=keep, group=group, independent=independent, target="either", lenient=True)
    rows, labels = rows_of(inputs, inputs.candidates), labels_of(inputs)
    rows = rows.toarray() if sparse.issparse(rows) else np.asarray(rows)
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=_STREAM))

    with jax.enable_x64(True):
        laws = paired(q, prior, params)
        draws = int(draws or np.clip(_WEIGHTS_DRAWN // laws.size, *_DRAWS))
        weights = jax.device_get(laws.draw(jax.random.key(0)))
        inputs = without_leaks_used(inputs, rows, inputs.candidates, lambda X: loss(weights, X, labels))
        exact = exact_terms(laws)
        others = {name: pair for name, pair in laws.pairs.items() if name not in exact}
        terms = {"exact" if name is None else str(name): nats for name, nats in exact.items()}
        shares = {"empirical risk": _MONTE_CARLO_SHARE}
        trimmed = 0.0
        if others:
            shares["largest log ratio"] = _MONTE_CARLO_SHARE
            trimmed = float(binomial(0, draws, delta * _MONTE_CARLO_SHARE))
            terms["largest log ratio"] = largest_log_ratio(rng, Laws(others), draws)
        samples = inputs.units(seed).partition(lambda _: 0, seed).samples
        risks = [sampled_risk(rng, laws, options.loss, rows[each], labels[each], draws) for each in samples]
    shares = {"PAC-Bayes": 1 - math.fsum(shares.values()), **shares}

    def bound(risk: float, m: int) -> float:
        if trimmed >= 1:
            return 1.0
        # Maurer's bound, on q without the part that was trimmed. That part may have any loss.
        empirical = min(monte_carlo(risk, draws, delta * _MONTE_CARLO_SHARE) / (1 - trimmed), 1.0)
        divergence = math.fsum(terms.values()) - math.log1p(-trimmed)
        return min(float(maurer(empirical, divergence, m, delta * shares["PAC-Bayes"])) + trimmed, 1.0)

    risk, m = max(zip(risks, map(len, samples), strict=True), key=lambda entry: bound(*entry))
    notes = [
        f"The empirical risk is estimated from {draws:,} draws of the weights, and its error is paid for"
    ]
    if others:
        notes.append(
            f"The KL has no formula. Its upper bound leaves out at most {trimmed:.2g} of q, added to the risk"
        )
    return inputs.certificate(
        options,
        notes,
        method="posterior",
        description="The posterior and the prior that were given, bounded on all the rows.",
        gibbs_bound=options.loss.in_own_units(bound(risk, m)),
        gibbs_inequality="Langford–Seeger",
        bound_rows=m,
        empirical_gibbs_risk=options.loss.in_own_units(risk),
        kl_terms=terms,
        ledger=ledger(delta, shares),
    )
