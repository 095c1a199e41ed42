"""Which figures a report has. Only `canvas` imports Matplotlib, so choosing them costs nothing.

Each function that makes one returns None where the cases would make a figure that shows nothing.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pbverify.report import findings
from pbverify.report.document import Figure, slug
from pbverify.report.figures import bounds, comparisons, expectations
from pbverify.results.cases import BoundCase, ExpectationCase
from pbverify.results.certificate import Certificate
from pbverify.results.run import Run
from pbverify.results.verdicts import Result


def of_run(run: Run) -> list[Figure]:
    return _named([comparisons.slacks(findings.statements(run))], "run")


def of_certificates(certificates: Sequence[Certificate]) -> list[Figure]:
    return _named([comparisons.methods(certificates)], "run")


def of_result(result: Result) -> list[Figure]:
    cases = list(result.cases + result.undecided)
    if result.witness and result.witness.case not in cases:
        cases.append(result.witness.case)
    bound_cases = [case for case in cases if isinstance(case, BoundCase)]
    expectation_cases = [case for case in cases if isinstance(case, ExpectationCase)]
    if result.verdict == "refuted":
        # The witness is the evidence, and one figure is enough to set it among the other cases.
        figures = (
            [bounds.coverage(bound_cases), expectations.agreement(expectation_cases)]
            if len(cases) > 1
            else []
        )
        # A grid that the user named is there to show where the bound fails.
        figures.append(bounds.coverage_map([case for case in bound_cases if case.origin == "named"]))
    else:
        figures = [bounds.coverage(bound_cases), bounds.coverage_map(bound_cases), bounds.spread(bound_cases)]
        figures += [expectations.agreement(expectation_cases), expectations.residuals(expectation_cases)]
    return _named(figures, result.id) + of_chains(result)


def of_chains(result: Result, *parents: str) -> list[Figure]:
    """The rank plots of a claim or, given the id of its claim, of a step."""
    cases = [case for case in result.cases + result.undecided if isinstance(case, ExpectationCase)]
    return _named(expectations.rank_plots(cases), *parents, result.id)


def _named(figures: Iterable[Figure | None], *ids: str) -> list[Figure]:
    return [replace(figure, name=f"{slug(*ids)}.{figure.name}") for figure in figures if figure]
