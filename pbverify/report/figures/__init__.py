"""Which figures a report has. Only `canvas` imports Matplotlib, so choosing them costs nothing.

Each function that makes one returns None where the cases would make a figure that shows nothing.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pbverify.report import findings
from pbverify.report.citations import is_printed
from pbverify.report.contents import Contents
from pbverify.report.document import Figure, slug
from pbverify.report.figures import bounds, comparisons, expectations
from pbverify.results.cases import BoundCase, ExpectationCase
from pbverify.results.certificate import Certificate
from pbverify.results.run import Run
from pbverify.results.verdicts import Result

#: How many claims have a figure at the top of a report in which none is `featured`.
MAX_UNFEATURED = 5


def of_run(contents: Contents) -> list[Figure]:
    """The evidence at the top of the report. A short run has its figures in view under its claims."""
    if contents.is_short:
        return []
    claims = findings.claims(contents.run)
    featured = [result for result in claims if result.featured]
    printed_first = sorted(claims, key=lambda result: not is_printed(result))
    drawn = [
        replace(figure, name=f"{slug(result.id)}.featured", title=contents.link(result))
        for result in featured or [result for result in printed_first if len(result.cases) > 1]
        if (figure := _featured(result))
    ]
    compared = [result for result in claims if is_printed(result)] or claims
    slacks = comparisons.slacks([(contents.title(result), result) for result in compared])
    return (drawn if featured else drawn[:MAX_UNFEATURED]) + _named([slacks], "run")


def _featured(result: Result) -> Figure | None:
    cases = result.cases + result.undecided
    means = [case for case in cases if isinstance(case, ExpectationCase)]
    coverage = bounds.coverage([case for case in cases if isinstance(case, BoundCase)])
    return coverage or expectations.by_family(means) or expectations.agreement(means)


def of_bound_map(run: Run) -> list[Figure]:
    return _named([comparisons.tightest(run.bound_map)], "run")


def of_certificates(certificates: Sequence[Certificate]) -> list[Figure]:
    return _named([comparisons.methods(certificates)], "run")


def of_result(result: Result) -> list[Figure]:
    cases = list(result.cases + result.undecided)
    if result.witness and result.witness.case not in cases:
        cases.append(result.witness.case)
    bound_cases = [case for case in cases if isinstance(case, BoundCase)]
    expectation_cases = [case for case in cases if isinstance(case, ExpectationCase) and not case.at_most]
    figures: list[Figure | None] = []
    if result.verdict == "refuted":
        # The witness is the evidence, and one figure is enough to set it among the other cases.
        if len(cases) > 1:
            figures += [bounds.coverage(bound_cases), expectations.agreement(expectation_cases)]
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
