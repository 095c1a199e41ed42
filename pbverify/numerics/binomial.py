"""Confidence limits for a binomial probability (Clopper and Pearson, 1934)."""

from scipy import special

#: Well above the relative error of the special functions, so that rounding never narrows an interval.
_ROUND_OUT = 1e-10


def upper_limit(successes: int, trials: int, alpha: float) -> float:
    """The probability at which this many successes or fewer have the chance `alpha`, rounded up."""
    if successes >= trials:
        return 1.0
    return min(float(special.betainccinv(successes + 1, trials - successes, alpha)) * (1 + _ROUND_OUT), 1.0)


def lower_limit(successes: int, trials: int, alpha: float) -> float:
    """The probability at which this many successes or more have the chance `alpha`."""
    return float(special.betaincinv(successes, trials - successes + 1, alpha)) if successes > 0 else 0.0
