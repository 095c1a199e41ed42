import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def noisy():
    """A function that draws (X, y). Tests keep to its defaults where they can, and so share compilations."""

    def draw(seed=0, rows=84, columns=3):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((rows, columns))
        return X, np.sign(X[:, 0] + 0.3 * rng.standard_normal(rows))

    return draw


@pytest.fixture
def clinic():
    """Numbers, text and gaps. The label is decided by the ward and the age together."""
    rng = np.random.default_rng(0)
    age, ward = rng.uniform(20, 80, 400).round(1), rng.choice(["North", "South", "East"], 400)
    outcome = np.where((age > 50) == (ward == "North"), "ill", "well")
    weight = np.where(rng.random(400) < 0.2, np.nan, rng.normal(70, 9, 400).round(1))
    return pd.DataFrame({"id": range(400), "age": age, "ward": ward, "weight": weight, "outcome": outcome})


@pytest.fixture
def coins():
    """300 rows whose labels are fair coins, so that every classifier's risk is 1/2."""
    rng = np.random.default_rng(3)
    return pd.DataFrame(rng.standard_normal((300, 4)), columns=list("abcd")).assign(
        y=rng.integers(2, size=300)
    )
