"""The two inequalities that certificates add to the thesis's."""

from bisect import bisect_left

import numpy as np
from scipy.special import bdtr, softmax

import pbverify as pv


@pv.bound(
    n=pv.integers(1, 6),
    source=pv.loss_sources("n"),
    m=pv.integers(1, 1000),
    delta=pv.reals(0.01, 0.5),
    slope=pv.reals(0.01, 10, log=True),
    cite="Catoni (2007)",
)
def certificate_catoni(sample: pv.Sample, n: int, m: int, delta: float, slope: float) -> pv.Sides:
    r"""For a fixed $C > 0$, with probability $1 - \delta$, every $Q$ has
    $R_d(Q) \le [1 - e^{-C R_s(Q) - (\mathrm{KL}(Q \| P) + \ln(1/\delta))/m}]/(1 - e^{-C})$.

    This gives the method tuned_prior its Gibbs bound. It is tried on each hypothesis of a finite class, and
    on the posterior that attains the supremum in its proof.
    """
    risks = sample.source.centre
    excess = -np.log1p(risks * np.expm1(-slope)) - slope * sample.centre
    singles = np.broadcast_to(np.eye(n), (len(sample), n, n))
    posteriors = np.concatenate([singles, softmax(m * excess, axis=-1)[:, None]], axis=1)
    divergence = pv.kl(posteriors, np.full(n, 1 / n))
    bound = pv.bounds.catoni(np.matvec(posteriors, sample.centre), divergence, m, delta, slope)
    return np.max(posteriors @ risks / bound, axis=-1), 1.0


@pv.inequality(risk=pv.reals(0, 1), m=pv.integers(1, 1000), delta=pv.reals(1e-9, 0.5, log=True))
def certificate_binomial(risk: float, m: int, delta: float) -> pv.Sides:
    r"""The binomial bound from $m$ held-out rows is below the true risk with probability at most $\delta$.

    This gives the default certificate its bound. The probability is summed exactly.
    """
    # The bound rises with the number of errors, so it fails below the first count that covers the risk.
    covering = bisect_left(range(m + 1), risk, key=lambda errors: pv.bounds.binomial(errors, m, delta))
    return bdtr(covering - 1, m, risk) if covering else 0.0, delta
