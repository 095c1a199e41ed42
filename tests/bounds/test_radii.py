import math

import pytest

import pbverify as pv

DELTA = 0.05


def mcdiarmid(mean, difference, m, delta):
    """What a function of m rows exceeds with probability at most δ, if one row moves it by `difference`."""
    return mean + math.sqrt(m * difference**2 * math.log(1 / delta) / 2)


@pytest.mark.parametrize("radius", [1.0, 3.0])
@pytest.mark.parametrize("m", [2, 100, 10**6])
def test_each_radius_is_mcdiarmids_from_its_mean_and_its_bounded_difference(m, radius):
    root, square = math.sqrt(m), radius**2
    difference = 4 * square * (m - 1) / m**2
    derived = {
        pv.bounds.centre_radius: mcdiarmid(2 * radius / root, 2 * radius / m, m, DELTA),
        pv.bounds.covariance_radius: mcdiarmid(4 * square / root, 4 * square / m, m, DELTA / 2),
        pv.bounds.thesis_covariance_radius: mcdiarmid(4 * square * (1 / root + 1 / m), difference, m, DELTA),
        pv.bounds.sharp_covariance_radius: mcdiarmid(
            square * (2 / math.sqrt(3 * m) + 1 / m), difference, m, DELTA
        ),
    }
    found = {formula.__name__: formula(m, DELTA, radius) for formula in derived}
    assert found == pytest.approx({formula.__name__: value for formula, value in derived.items()})
