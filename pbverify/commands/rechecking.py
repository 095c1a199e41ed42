"""A saved certificate's verdict in `replay`: do its model and its data still give its figures?"""

import math
from functools import partial
from typing import Any

from pbverify.results.certificate import Certificate
from pbverify.results.verdicts import Result

#: Recomputed figures may differ from the saved ones by this much, with other library versions.
TOLERANCE = 1e-7
FIGURES = (
    "gibbs_bound",
    "classifier_bound",
    "rows",
    "bound_rows",
    "empirical_gibbs_risk",
    "empirical_classifier_risk",
    "kl",
)


def recheck_certificate(saved: Certificate, data: Any) -> tuple[Result, Certificate]:
    """The verdict, and the certificate as it is recomputed."""
    from pbverify.certification.rechecking import recheck, what_is_missing

    result = partial(Result, id=f"certificate_{saved.method}", kind="bound", section="Certificates")
    if missing := what_is_missing(saved):
        return result(verdict="inconclusive", reason=missing), saved
    fresh = recheck(saved, data)
    before, after = _figures(saved), _figures(fresh)
    wrong = []
    for name in before | after:
        old, new = before.get(name, math.nan), after.get(name, math.nan)
        if not math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
            wrong.append(f"{name} is saved as {old:.6g}, but the model and the data give {new:.6g}.")
    reason = " ".join(wrong) or "The bounds were recomputed from the saved model and the data, and agree."
    return result(verdict="refuted" if wrong else "holds", reason=reason), fresh


def _figures(certificate: Certificate) -> dict[str, float]:
    figures = {name: getattr(certificate, name) for name in FIGURES}
    figures |= {f"The bound for class {name!r}": bound for name, bound in certificate.class_bounds.items()}
    return {name: value for name, value in figures.items() if value is not None}
