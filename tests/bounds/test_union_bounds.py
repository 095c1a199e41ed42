import math

import numpy as np
import pytest

from pbverify.bounds import pac_bayes


def test_equation_3_6_pays_for_each_prior_but_for_the_centre_only_once():
    m, delta, priors, eta = 400, 0.05, 7, 3.0
    centre, loc = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 3))
    reach = np.linalg.norm(loc - eta * centre) + eta * (2 + math.sqrt(2 * math.log(2 / delta))) / math.sqrt(m)
    stated = (reach**2 / 2 + math.log(4 * priors * math.sqrt(m) / delta)) / m
    bound = pac_bayes.equation_3_6(centre, m, math.log(delta), priors=priors)
    assert bound.budget(loc, np.eye(3), eta) == pytest.approx(stated)
