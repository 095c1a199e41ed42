"""Runs claims as tests. It imports nothing of the engine until a collected module has defined a claim."""

import sys
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pbverify.claims.claim import Claim

CLAIM_FILES = ("claims.py", "claims_*.py", "*_claims.py")
#: On the configuration: the files that pytest collects without this plugin.
TEST_FILES = pytest.StashKey[set[Path]]()
#: On a module: its claims that have no test item yet, by id.
UNCOLLECTED = pytest.StashKey[dict[str, "Claim"]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pbverify")
    group.addoption(
        "--pbverify-effort",
        choices=("quick", "standard", "deep"),
        default="standard",
        help="each claim's budget",
    )
    group.addoption("--pbverify-seed", type=int, default=0, help="the seed of all randomness")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> None:
    """Note each file that pytest collects by its own rules."""
    parent.config.stash.setdefault(TEST_FILES, set()).add(module_path)


@pytest.hookimpl(trylast=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    """Collect a claim file, unless pytest has just done so."""
    is_claim_file = any(fnmatch(file_path.name, pattern) for pattern in CLAIM_FILES)
    if not is_claim_file or file_path in parent.config.stash.get(TEST_FILES, set()):
        return None
    # Other projects have files of such names too, and importing them could have effects.
    if b"pbverify" not in file_path.read_bytes():
        return None
    return pytest.Module.from_parent(parent, path=file_path)


def pytest_pycollect_makeitem(
    collector: pytest.Collector, name: str, obj: object
) -> list["ClaimItem"] | None:
    claim_type = getattr(sys.modules.get("pbverify.claims.claim"), "Claim", ())
    members = obj if type(obj) in (list, tuple) else [obj]
    ids = {member.id for member in members if issubclass(type(member), claim_type)}  # type: ignore[attr-defined]
    if not ids or not isinstance(collector, pytest.Module):
        return None
    from pbverify.claims.loader import claims_in

    # A claim may stand both under its own name and in a list. It is collected at the first of them.
    if UNCOLLECTED not in collector.stash:
        claims = claims_in(collector.obj, section=collector.path.name, file=str(collector.path))
        collector.stash[UNCOLLECTED] = {claim.id: claim for claim in claims}
    uncollected = collector.stash[UNCOLLECTED]
    return [
        ClaimItem.from_parent(collector, name=each, claim=uncollected.pop(each))
        for each in list(uncollected)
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
            message = f"{result.verdict}, where {result.expect} was expected. {result.reason}"
            pytest.fail(message, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.claim.sides.function.__code__.co_firstlineno - 1, f"claim {self.name}"
