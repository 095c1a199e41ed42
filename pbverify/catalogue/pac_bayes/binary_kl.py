"""What section 2.2 needs from the binary kl."""

import math

import pbverify as pv
from pbverify.catalogue.pac_bayes.comparators import KL, SQUARE, log_moment

RISKS = pv.reals(0, 1)
PINSKER = "Alain, Pinsker's inequality (section 2.2)"


@pv.inequality(
    m=pv.integers(1, 10**6), cite="Alain, equation (2.1), its constant from Maurer (2004)", printed=False
)
def kl_moment(m: int) -> pv.Sides:
    r"""$I_{\mathrm{kl}}(m) \le 2\sqrt{m}$, with equality at $m = 1$. This turns Theorem 1 into (2.1)."""
    return pv.kl_moment(m), 2 * math.sqrt(m)


@pv.costly(3)
@pv.identity(
    m=pv.integers(1, 200), tolerance=1e-9, cite="Alain, Theorem 1, its supremum for kl", printed=False
)
def kl_moment_sum(m: int) -> pv.Sides:
    r"""For $\Delta = \mathrm{kl}$ the supremum in Theorem 1 is
    $I_{\mathrm{kl}}(m) = \sum_{k=0}^m \binom{m}{k} (k/m)^k (1 - k/m)^{m-k}$."""
    return math.exp(log_moment(KL, m)), pv.kl_moment(m)


@pv.inequality(q=RISKS, p=RISKS, cite=PINSKER, expect="refuted")
def pinsker_printed(q: float, p: float) -> pv.Sides:
    r"""$\mathrm{kl}(q\|p) \le 2(q-p)^2$.

    Erratum (slip of the pen): Pinsker's inequality runs the other way. The conclusion drawn from it is
    right, and needs that direction: Langford and Seeger's bound is never looser than McAllester's.
    """
    return pv.binary_kl(q, p), SQUARE.value(q, p)  # As printed: reversed.


@pv.inequality(q=RISKS, p=RISKS, cite=f"{PINSKER}, corrected", corrects=pinsker_printed)
def pinsker(q: float, p: float) -> pv.Sides:
    r"""$2(q-p)^2 \le \mathrm{kl}(q\|p)$."""
    return SQUARE.value(q, p), pv.binary_kl(q, p)


@pv.inequality(
    q=RISKS,
    budget=pv.reals(1e-9, 100, log=True),
    cite="Alain, the comparison of (2.1) with McAllester's bound",
)
def langford_seeger_beats_mcallester(q: float, budget: float) -> pv.Sides:
    r"""The largest $p$ with $\mathrm{kl}(q\|p) \le b$ is at most $q + \sqrt{b/2}$, McAllester's limit for the
    same budget $b$. At $q = 0$ it is also at most $b$, so that it falls like $1/m$."""
    limit = q + math.sqrt(budget / 2)
    return pv.kl_inverse_upper(q, budget), min(limit, budget) if q == 0 else limit
