"""The whole of `results.json`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, JsonValue, ValidationError

from pbverify.errors import InputError
from pbverify.results.base import Record
from pbverify.results.certificate import Certificate
from pbverify.results.verdicts import Result

if TYPE_CHECKING:
    import pandas as pd

SCHEMA = 1
SUMMARY_COLUMNS = ("id", "kind", "expect", "verdict", "slack", "resolution", "reason")


class BoundCell(Record):
    """What each bound of the library gives for one empirical risk and one KL/m."""

    m: int
    delta: float
    risk: float
    kl_per_row: float
    #: By name, tightest first.
    bounds: dict[str, float]

    @property
    def tightest(self) -> str:
        return min(self.bounds, key=self.bounds.__getitem__)


class Run(Record):
    """What one command found. ``run["lemma_3"]`` and ``run[0]`` give a `Result`, and iterating gives all."""

    schema_version: int = Field(default=SCHEMA, alias="schema")
    command: str = "check"
    #: True if the run was interrupted; `pending` then names the claims that have no verdict yet.
    partial: bool = False
    pending: tuple[str, ...] = ()
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    versions: dict[str, str] = Field(default_factory=dict)
    results: tuple[Result, ...] = ()
    certificates: tuple[Certificate, ...] = ()
    #: Which bound is tightest where. A check of the whole catalogue has it.
    bound_map: tuple[BoundCell, ...] = ()

    def __iter__(self) -> Iterator[Result]:  # type: ignore[override]
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __contains__(self, key: object) -> bool:
        return any(key in (result, result.id) for result in self)

    def __getitem__(self, key: str | int) -> Result:
        if isinstance(key, str) and key not in self:
            raise KeyError(f"There is no result {key!r}, only {', '.join(result.id for result in self)}.")
        return self.results[key] if isinstance(key, int) else next(each for each in self if each.id == key)

    @property
    def exit_status(self) -> int:
        """0: all is as expected. 1: a verdict is not. 2: a file does not import. 3: only inconclusives remain."""
        if any(result.kind is None for result in self):
            return 2
        surprises = {result.verdict for result in self if not result.as_expected}
        if surprises - {"inconclusive"}:
            return 1
        return 3 if surprises or self.partial else 0

    def to_json(self) -> str:
        return self.model_dump_json()

    def to_frame(self, *, cases: bool = False) -> "pd.DataFrame":
        """One row for each claim or, with ``cases=True``, for each case."""
        import pandas as pd

        if cases:
            return pd.DataFrame({"id": result.id} | dict(case) for result in self for case in result.cases)
        rows = [[getattr(result, column) for column in SUMMARY_COLUMNS] for result in self]
        return pd.DataFrame(rows, columns=SUMMARY_COLUMNS)

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, na_rep="", float_format="{:.3g}".format)


class _Header(BaseModel):
    version: int = Field(alias="schema", ge=1)


def read_run(path: str | Path) -> Run:
    """Open a saved `results.json`."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
        version = _Header.model_validate_json(text).version
        if version > SCHEMA:
            raise InputError(
                f"{path} has schema {version}, newer than this pbverify's {SCHEMA}. Upgrade pbverify."
            )
        return Run.model_validate_json(text)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "json_invalid":
            raise InputError(f"{path} is truncated or is not JSON ({problem['ctx']['error']}).") from error
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path} is not a pbverify results file ({place}: {problem['msg']}).") from error
