"""One judge for each kind of claim. Nothing outside this package depends on a claim's kind."""

import numpy as np

from pbverify.claims.averages import AverageOverDraws, AverageOverSamples
from pbverify.claims.bounds import Bound
from pbverify.claims.claim import Claim
from pbverify.claims.expectations import Expectation
from pbverify.claims.pointwise import Identity, Inequality
from pbverify.engine.budget import Budget
from pbverify.engine.judges.averages import DrawnAverageJudge, SampledAverageJudge
from pbverify.engine.judges.bounds.judge import BoundJudge
from pbverify.engine.judges.expectations import ExpectationJudge
from pbverify.engine.judges.judge import Judge
from pbverify.engine.judges.points import IdentityJudge, InequalityJudge

JUDGES: dict[type[Claim], type[Judge]] = {
    Inequality: InequalityJudge,
    Identity: IdentityJudge,
    Bound: BoundJudge,
    Expectation: ExpectationJudge,
    AverageOverDraws: DrawnAverageJudge,
    AverageOverSamples: SampledAverageJudge,
}


def judge_for(claim: Claim, budget: Budget, rng: np.random.Generator, alpha: float) -> Judge:
    return JUDGES[type(claim)](claim, budget, rng, alpha)
