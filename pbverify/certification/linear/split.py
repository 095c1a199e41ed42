"""The two parts of a sample as signed rows, from which a method builds its priors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pbverify.certification.linear.pilot import LogisticFit, fit_pilot
from pbverify.results.certificate import ColumnEncoding, FeatureMap


@dataclass(frozen=True, eq=False)
class Split:
    """Signed unit rows v = yφ(x). The map φ was learnt from the `prior_rows` alone."""

    columns: tuple[ColumnEncoding, ...]
    feature_map: FeatureMap
    prior_rows: np.ndarray
    rows: np.ndarray

    @property
    def m(self) -> int:
        return self.rows.shape[0]

    @property
    def n(self) -> int:
        return self.rows.shape[1]

    @cached_property
    def pilot(self) -> LogisticFit:
        return fit_pilot(self.prior_rows)
