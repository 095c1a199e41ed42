"""Rare failures of ordered rows, by importance sampling.

It reaches what splitting cannot climb to, such as the late crossing of a boundary that is nearest early on. It sees
only the failures that its tilts lead to, so it may refute a bound, but never clears one.
"""

import numpy as np

from pbverify.engine.judges.arbiter import Arbiter
from pbverify.engine.judges.bounds.replicates import REPLICATES, Replicate, from_replicates
from pbverify.engine.judges.bounds.trials import Outcomes, Setting
from pbverify.engine.judges.experiment import VALUES_PER_EVALUATION
from pbverify.results.cases import BoundCase
from pbverify.sampling.paths import PathLaw
from pbverify.sampling.samples import Sample

#: Each tilt's divergence, in units of ln(1/δ), and the share of the rows that it acts on: a path that has crossed
#: a boundary, or stopped, should lean no further.
TILTS = np.array(
    [(0.3, 1), (0.6, 1), (0.95, 1), (0.8, 0.7), (0.8, 0.5), (0.8, 0.33), (0.8, 0.2), (0.8, 0.08)]
)
#: Choosing them costs this much.
TILT_COST = 3
#: A law of more states has its failures in directions that a tilt along their order does not take.
MOST_STATES = 16
#: The paths of a replicate, from look to look.
PATHS = (96, 768, 6144)


def can_tilt(setting: Setting) -> bool:
    return (
        isinstance(setting.law, PathLaw) and setting.law.states <= MOST_STATES and not setting.claim.uses_rng
    )


def tilted_trials(
    rng: np.random.Generator, setting: Setting, count: int
) -> tuple[Sample, Outcomes, np.ndarray]:
    sample, log_weights = setting.law.tilted(rng, count, setting.m, TILTS * [-setting.log_delta, 1])
    setting.meter.spent += TILT_COST + 2 * sample.data.size / VALUES_PER_EVALUATION
    return sample, setting.outcomes(rng, sample, log_weights, quick=True), log_weights


def _replicate(rng: np.random.Generator, setting: Setting, count: int) -> Replicate:
    sample, outcomes, log_weights = tilted_trials(rng, setting, count)
    masses = np.exp(log_weights) * (outcomes.excess > 0)
    if not masses.any():
        return Replicate(0.0)
    return Replicate(masses.sum(), sample.selected(rng.choice(len(masses), 1, p=masses / masses.sum())))


def tilt(
    rng: np.random.Generator,
    arbiter: Arbiter,
    setting: Setting,
    plain: BoundCase,
    *,
    alpha: float,
    values: float,
) -> BoundCase | None:
    """The case, if it is refuted or seems to fail too often, within about `values` numbers."""
    affordable = min(values / REPLICATES / setting.values_per_trial, 8 * setting.law.batch(setting.m))
    case = None
    for count in dict.fromkeys(int(min(paths, affordable)) for paths in PATHS):
        replicates = [_replicate(rng, setting, count) for _ in range(REPLICATES)]
        if sum(each.estimate for each in replicates) <= REPLICATES * setting.delta:
            return None
        case = from_replicates(rng, arbiter, setting, plain, replicates, alpha / len(PATHS))
        if case.verdict == "refuted" or case.reviewed:
            break
    return case and case.model_copy(update={"method": "tilting"})
