import pytest

import pbverify as pv


@pytest.fixture
def judged():
    """The result for one claim, on a budget `cost` times smaller than a quick one."""

    def judge(claim, cost=5, **options):
        return pv.check(pv.costly(cost)(claim), effort="quick", workers=1, **options)[0]

    return judge
