"""How much work a claim gets. Counted in evaluations, never in seconds, so that any machine gets the same numbers."""

from dataclasses import dataclass, replace

from pbverify.claims.claim import Claim
from pbverify.claims.on_samples import OnSamples
from pbverify.errors import InputError

#: The chance of refuting a true claim, over all its cases and looks.
FALSE_ALARM = 1e-6
#: However costly a claim, a case of its grid gets enough trials to be decided at δ = 0.2.
FEWEST_GRID_TRIALS = 120


@dataclass
class Meter:
    """What a search has spent, in plain evaluations."""

    spent: float = 0.0


@dataclass(frozen=True)
class Budget:
    #: Independent searches, and what each may spend. One evaluation of a few lines of NumPy costs 1.
    hunts: int
    evaluations: int
    #: How many of the points that only draws can decide get them, and how many each gets at first.
    finalists: int
    draws: int
    #: Samples for each case of a bound's standing grid, and the most numbers that one case may draw.
    trials: int
    case_values: float
    #: A costly claim's cases get this share of those numbers, divided by its cost.
    costly_share: float = 1.0
    #: An exact sum of this many terms is done whatever it costs.
    terms: int = 0
    #: This judging's share of the chance of refuting a true claim.
    alpha: float = FALSE_ALARM

    def scaled(self, cost: float) -> "Budget":
        return replace(
            self,
            evaluations=max(40, int(self.evaluations / cost)),
            draws=max(1024, int(self.draws / cost)),
            trials=min(self.trials, max(FEWEST_GRID_TRIALS, int(self.trials / cost))),
            case_values=self.case_values * (self.costly_share / cost if cost > 1 else 1),
        )


#: A user's claim is new, so most of its budget goes on the search.
OWN = {
    "quick": Budget(1, 10_000, 8, 2**16, 2_500, 4e6),
    "standard": Budget(1, 80_000, 16, 2**19, 5_000, 3e7),
    "deep": Budget(16, 100_000, 24, 2**21, 100_000, 4e9),
}
#: The catalogue has some three hundred claims and steps, and shares one grid among them.
CATALOGUE = {
    "quick": Budget(1, 700, 4, 2**15, 2_500, 3e7, costly_share=0.06),
    "standard": Budget(1, 4_000, 10, 2**18, 5_000, 6e8),
    "deep": Budget(4, 25_000, 16, 2**20, 100_000, 2e10),
}
#: A look at a claim about samples costs several evaluations, and a round of the search takes hundreds of looks.
FEWEST_ON_SAMPLES = 1_400
#: `pbverify search` runs this many times as many hunts as `check` does on a user's claim.
SEARCH_FACTOR = 3


def checked_effort(effort: str) -> str:
    if effort not in OWN:
        raise InputError(f"The effort must be one of {', '.join(OWN)}, not {effort!r}.")
    return effort


def check_budget(claim: Claim, effort: str, *, is_step: bool = False) -> Budget:
    budget = (OWN if claim.file else CATALOGUE)[effort]
    if isinstance(claim, OnSamples) and not is_step:
        budget = replace(budget, evaluations=max(budget.evaluations, FEWEST_ON_SAMPLES))
    return replace(budget.scaled(claim.cost), trials=0) if is_step else budget.scaled(claim.cost)


def search_budget(claim: Claim, effort: str) -> Budget:
    budget = OWN[effort].scaled(claim.cost)
    return replace(budget, hunts=SEARCH_FACTOR * budget.hunts, trials=0)
