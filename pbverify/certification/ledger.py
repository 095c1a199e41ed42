"""The account of δ: how much of it each statement behind a certificate uses."""

from collections.abc import Mapping

from pbverify.results.certificate import Charge


def ledger(
    delta: float, shares: Mapping[str, float], statements: Mapping[str, int] = {}
) -> tuple[Charge, ...]:
    """Divide δ by a theorem's `shares`. `statements` gives the size of each share's union bound, by default 1."""
    return tuple(
        Charge(purpose=purpose, delta=delta * share, statements=statements.get(purpose, 1))
        for purpose, share in shares.items()
    )
