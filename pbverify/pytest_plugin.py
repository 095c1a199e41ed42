"""Runs claims as tests. It imports nothing of the engine until a collected module has defined a claim."""

import sys
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pbverify.claims.claim import Claim

CLAIM_FILES = ("claims.py", "claims_*.py", "*_claims.py")
WAITING = pytest.StashKey[dict[str, "Claim"]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pbverify")
    group.addoption(
        "--pbverify-effort",
        choices=("quick", "standard", "deep"),
        default="standard",
        help="each claim's budget",
    )
    group.addoption("--pbverify-seed", type=int, default=0, help="the seed of all randomness")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    """Claim files, beyond those that pytest collects anyway: test files, and files named on its command line."""

    def matches(patterns: Any) -> bool:
        return any(fnmatch(file_path.name, pattern) for pattern in patterns)

    if (
        not matches(CLAIM_FILES)
        or matches(parent.config.getini("python_files"))
        or parent.session.isinitpath(file_path)
    ):
        return None
    # Other projects have files of such names too, and importing them could have effects.
    return (
        pytest.Module.from_parent(parent, path=file_path) if b"pbverify" in file_path.read_bytes() else None
    )


def pytest_pycollect_makeitem(
    collector: pytest.Collector, name: str, obj: object
) -> list["ClaimItem"] | None:
    claim_type = getattr(sys.modules.get("pbverify.claims.claim"), "Claim", None)
    members = obj if type(obj) in (list, tuple) else [obj]
    ids = {member.id for member in members if type(member) is claim_type}  # type: ignore[attr-defined]
    if not ids or not isinstance(collector, pytest.Module):
        return None
    from pbverify.claims.loader import claims_in

    # A claim may stand both under its own name and in a list. The first to come takes it.
    if WAITING not in collector.stash:
        collector.stash[WAITING] = {
            claim.id: claim
            for claim in claims_in(collector.obj, section=collector.path.name, file=str(collector.path))
        }
    waiting = collector.stash[WAITING]
    return [
        ClaimItem.from_parent(collector, name=each, claim=waiting.pop(each))
        for each in list(waiting)
        if each in ids
    ]


class ClaimItem(pytest.Item):
    """Passes when the verdict is the expected one."""

    def __init__(self, *, claim: "Claim", **node: Any) -> None:
        super().__init__(**node)
        self.claim = claim

    def runtest(self) -> None:
        import pbverify as pv

        effort, seed = (self.config.getoption(f"--pbverify-{name}") for name in ("effort", "seed"))
        (result,) = pv.check(self.claim, effort=effort, seed=seed)
        if not result.as_expected:
            pytest.fail(
                f"{result.verdict}, where {result.expect} was expected. {result.reason}", pytrace=False
            )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.claim.sides.function.__code__.co_firstlineno - 1, f"claim {self.name}"
