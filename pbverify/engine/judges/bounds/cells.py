"""One source at one m. Every claim and every δ there is tested on the same samples."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from pbverify.engine.evaluation import ClaimError, guarded
from pbverify.engine.judges.arbiter import Arbiter
from pbverify.engine.judges.bounds.confirmation import ReadsOrder, confirmed
from pbverify.engine.judges.bounds.review import KEPT_SAMPLES, tally_and_keep
from pbverify.engine.judges.bounds.trials import Outcomes, Setting
from pbverify.engine.statistics.tally import Tally
from pbverify.engine.streams import stream
from pbverify.results.cases import BoundCase
from pbverify.sampling import enumeration
from pbverify.sampling.samples import Sample

#: A task takes a fraction of a second: short enough to share out and to interrupt, long enough to be worth sending.
BATCHES_PER_TASK, MAX_TASK_TRIALS = 8, 2**15

#: For each setting, its tally, or the message of its error.
Tallies = list[Tally | str]


@dataclass
class Cell:
    #: The settings' common `law`.
    source: Any
    m: int
    #: None for an exact sum.
    trials: int | None
    settings: list[Setting] = field(default_factory=list)

    @property
    def chunks(self) -> range:
        """Where each task starts, among the trials or the terms."""
        total = self.trials or int(enumeration.term_count(self.source, self.m))
        return range(0, total, min(BATCHES_PER_TASK * self.source.batch(self.m), MAX_TASK_TRIALS))

    def tasks(self, seed: int) -> Iterator[Callable[[], Tallies]]:
        return (partial(self._tally, seed, start) for start in self.chunks)

    def _batches(self, seed: int, start: int) -> Iterator[tuple[Sample, np.ndarray | None]]:
        rng, batch = stream(seed, "cell", self.m, start), self.source.batch(self.m)
        stop = min(start + self.chunks.step, self.chunks.stop)
        for first in range(start, stop, batch):
            size = min(batch, stop - first)
            if self.trials is None:
                yield enumeration.terms(self.source, self.m, first, first + size)
            else:
                yield guarded(self.settings[0].claim, self.source.draw, rng, size, self.m), None

    def _tally(self, seed: int, start: int) -> Tallies:
        errors: dict[int, str] = {}
        kept: list[list[Outcomes]] = [[] for _ in self.settings]
        weights = []
        # A claim's own randomness does not depend on which other claims share the cell.
        rngs = [stream(seed, "own", self.m, start) for _ in self.settings]
        try:
            for sample, log_weights in self._batches(seed, start):
                weights += [] if log_weights is None else [log_weights]
                for index, setting in enumerate(self.settings):
                    try:
                        if start == 0 and not kept[index]:
                            setting.audit(rngs[index])
                        kept[index].append(setting.outcomes(rngs[index], sample, log_weights, lenient=True))
                    except ClaimError as error:
                        errors.setdefault(index, str(error))
        except ClaimError as error:
            return [str(error)] * len(self.settings)
        all_weights = np.concatenate(weights) if weights else None
        return [
            errors.get(index) or Outcomes.joined(parts).tally(all_weights) for index, parts in enumerate(kept)
        ]

    def review(self, setting: Setting, tally: Tally, alpha: float, seed: int) -> BoundCase | str:
        """A setting's case once balls have seen its samples, which are drawn again as they were."""

        def batches() -> Iterator[tuple[Sample, Outcomes, np.ndarray | None]]:
            suspects = 0
            for start in self.chunks:
                rng = stream(seed, "own", self.m, start)
                for sample, log_weights in self._batches(seed, start):
                    outcomes = setting.outcomes(rng, sample, log_weights, lenient=True)
                    yield sample, outcomes, log_weights
                    suspects += int(outcomes.is_suspect.sum())
                    # Drawn samples are all as likely, so the first serve as well as any.
                    if suspects >= min(tally.suspects, KEPT_SAMPLES if self.trials else math.inf):
                        return

        try:
            kept = tally_and_keep(batches())[1]
            case_of = partial(self.case, setting, alpha=alpha)
            return confirmed(Arbiter(setting.claim), setting, tally, kept, case_of, thorough=False)
        except ReadsOrder:
            doubt = "its failures depend on whether equal rows are merged. Read `sample.rows`"
            case = self.case(setting, tally, alpha)
            return case.model_copy(update={"verdict": "inconclusive", "doubt": doubt})
        except ClaimError as error:
            return str(error)

    def case(self, setting: Setting, tally: Tally, alpha: float) -> BoundCase:
        return setting.exact_case(tally) if self.trials is None else setting.sampled_case(tally, alpha)


def merge(first: Tallies, second: Tallies) -> Tallies:
    return [
        a if isinstance(a, str) else b if isinstance(b, str) else a + b
        for a, b in zip(first, second, strict=True)
    ]


def gather(settings: Iterable[tuple[Setting, int | None]]) -> list[Cell]:
    """Group settings, each with its number of trials, by the samples that they can share."""
    cells: dict[tuple[object, ...], Cell] = {}
    for setting, trials in settings:
        key = (setting.law.name, type(setting.law), setting.m, trials)
        cells.setdefault(key, Cell(setting.law, setting.m, trials)).settings.append(setting)
    return list(cells.values())
