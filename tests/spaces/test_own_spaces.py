import numpy as np
from hypothesis import given, settings

import pbverify as pv


class Permutations(pv.Space):
    def draw(self, rng, point):
        return rng.permutation(4)


class UnitDisc(pv.Space):
    def draw(self, rng, point):
        return self.nearest(rng.normal(scale=0.3, size=2))

    def nearest(self, value):
        return value / max(np.linalg.norm(value), 1)


def test_a_space_that_only_draws_is_judged_saved_and_replayed():
    @pv.inequality(order=Permutations())
    def few_inversions(order):
        return np.triu(order[:, None] > order).sum(), 5

    run = pv.Run.model_validate_json(pv.check(few_inversions, effort="quick").to_json())
    assert run[0].witness.point == {"order": [3, 2, 1, 0]}
    assert pv.replay(run, claims=[few_inversions]).exit_status == 0


def test_with_nearest_the_search_reaches_what_no_draw_does_and_stays_inside():
    def below(limit):
        return pv.check(pv.inequality(x=UnitDisc())(lambda x: (x @ [3, 4], limit)), effort="quick")[0]

    assert below(5).verdict == "holds"
    x = np.array(below(4.99999).witness.point["x"])
    assert 4.99999 < x @ [3, 4] <= 5 * (1 + 1e-15)


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(pv.strategy(Permutations()))
def test_it_has_a_strategy(order):
    assert sorted(order) == [0, 1, 2, 3]
