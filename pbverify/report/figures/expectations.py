"""Figures for a closed form that is tested against draws."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from pbverify.report import findings, wording
from pbverify.report.document import Figure
from pbverify.report.figures import marks
from pbverify.results.cases import ExpectationCase
from pbverify.results.notation import BRIEF, arguments, count, rounded_count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_RANK_PLOTS, MAX_FAMILIES = 4, 16
_CHAIN_COLOURS = (marks.BLUE, marks.ORANGE, marks.GREEN, marks.PURPLE)


def _drawable(cases: Sequence[ExpectationCase]) -> list[ExpectationCase]:
    return [case for case in cases if marks.drawable(case.expected, case.estimate, *case.interval)]


def agreement(cases: Sequence[ExpectationCase]) -> Figure | None:
    finite = _drawable(cases)
    caption = (
        "The closed form against the mean of draws, with confidence intervals. They agree on the dashed line."
    )
    return Figure("agreement", caption, partial(_draw_agreement, finite)) if finite else None


def by_family(cases: Sequence[ExpectationCase]) -> Figure | None:
    """A row for each family: its case that the claim names, or else the one that agrees least."""
    families = findings.grouped(_drawable(cases), _family)
    if not 1 < len(families) <= MAX_FAMILIES or "" in families:
        return None
    rows = [min(group, key=_most_telling) for group in families.values()]
    caption = (
        f"Draws agree with the closed form on {wording.share_holding(cases)}. For one case of each "
        "family, the tick is the closed form, and the dot the mean of draws, with its confidence interval. "
        "Where a case compares several numbers, this is the one that agrees least."
    )
    if any(case.verdict == "inconclusive" for case in rows):
        caption += " An orange diamond is a case that the draws left undecided."
    return marks.with_rows("families", caption, partial(_draw_families, rows), list(families))


def _most_telling(case: ExpectationCase) -> tuple[bool, bool, bool, tuple[bool, float]]:
    return (
        case.verdict != "refuted",
        case.verdict == "holds",
        case.origin != "named",
        findings.tightness(case),
    )


def _family(case: ExpectationCase) -> str:
    """The name of the law that was drawn from: an argument that is a word, or a posterior's family."""
    names = (value.get("family") if isinstance(value, dict) else value for value in case.point.values())
    return next((name for name in names if isinstance(name, str)), "")


def residuals(cases: Sequence[ExpectationCase]) -> Figure | None:
    finite = [case for case in _drawable(cases) if case.interval[0] < case.interval[1]]
    caption = (
        "The same cases, magnified: the mean of draws less the closed form, in half-widths of the interval. "
        "The two agree inside the band."
    )
    return Figure("residuals", caption, partial(_draw_residuals, finite)) if len(finite) > 2 else None


def rank_plots(cases: Sequence[ExpectationCase]) -> list[Figure]:
    """One for each of the cases whose chains mixed worst."""
    chained = sorted((case for case in cases if any(case.ranks)), key=_worst_rhat_first)
    return [
        Figure(f"ranks-{i}", _rank_caption(case), partial(_draw_ranks, case.ranks), left=0.55)
        for i, case in enumerate(chained[:MAX_RANK_PLOTS], 1)
    ]


def _worst_rhat_first(case: ExpectationCase) -> float:
    return -math.inf if case.rhat is None or math.isnan(case.rhat) else -case.rhat


def _rank_caption(case: ExpectationCase) -> str:
    diagnostics = (
        "" if case.rhat is None else f"R-hat {case.rhat:.3f}",
        "" if case.ess is None else f"ESS {rounded_count(case.ess)}",
        "" if case.divergences is None else count(case.divergences, "divergence"),
    )
    sentences = (
        "Rank plot: chains that have mixed all follow their average, which is dashed",
        ", ".join(filter(None, diagnostics)),
        case.point and f"At {arguments(case.point, BRIEF)}",
    )
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _draw_agreement(cases: list[ExpectationCase], axes: "Axes") -> None:
    for verdict, style in marks.POINT_STYLES.items():
        if chosen := [(c.expected, c.estimate, *c.interval) for c in cases if c.verdict == verdict]:
            expected, estimate, low, high = np.array(chosen).T
            axes.vlines(expected, low, high, color=style["color"], linewidth=0.8)
            axes.plot(expected, estimate, linestyle="", label=verdict, **style)
    values = [value for case in cases for value in (case.expected, *case.interval)]
    ends = [min(values), max(values)]
    axes.plot(ends, ends, zorder=1, **marks.LIMIT_LINE)
    axes.set(xlabel="closed form", ylabel="mean of draws")
    if any(case.verdict != "holds" for case in cases):
        axes.legend(loc="upper left")


def _draw_families(cases: list[ExpectationCase], axes: "Axes") -> None:
    for row, case in enumerate(cases):
        style = marks.POINT_STYLES.get(case.verdict, marks.POINT_STYLES["inconclusive"])
        axes.hlines(row, *case.interval, color=style["color"], linewidth=1.2)
        axes.plot(case.estimate, row, **style)
    expected = [case.expected for case in cases]
    axes.plot(expected, range(len(cases)), "|", color=marks.INK, markersize=11, markeredgewidth=1.1)
    axes.grid(axis="y", color=marks.PALE)
    axes.set(xlabel="closed form and draws", ylabel="family", axisbelow=True)


def _draw_residuals(cases: list[ExpectationCase], axes: "Axes") -> None:
    ordered = sorted(cases, key=lambda case: case.expected)
    axes.axhspan(-1, 1, color=marks.PALE, linewidth=0)
    axes.axhline(0, **marks.LIMIT_LINE)
    for verdict, style in marks.POINT_STYLES.items():
        if chosen := [(i, _residual(case)) for i, case in enumerate(ordered, 1) if case.verdict == verdict]:
            axes.plot(*zip(*chosen, strict=True), linestyle="", **style)
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="case, in order of closed form", ylabel="gap, in half-widths")


def _residual(case: ExpectationCase) -> float:
    """±1 where the closed form is at an end of the interval, which need not be symmetric."""
    low, high = case.interval
    half_width = case.estimate - low if case.expected < case.estimate else high - case.estimate
    return (case.estimate - case.expected) / (half_width or high - low)


def _draw_ranks(ranks: tuple[tuple[int, ...], ...], axes: "Axes") -> None:
    heights = 0.9 * np.array(ranks) / max(np.max(ranks), 1)
    edges = np.linspace(0, 1, heights.shape[1] + 1)
    for chain, colour in zip(range(len(ranks)), cycle(_CHAIN_COLOURS)):
        axes.stairs(chain + heights[chain], edges, baseline=chain, fill=True, color=colour, alpha=0.7)
        # The average is flat unless draws are tied, as under the 0-1 loss.
        axes.stairs(chain + heights.mean(axis=0), edges, baseline=None, **marks.LIMIT_LINE)
    axes.set_yticks(np.arange(len(ranks)) + 0.4, [str(chain + 1) for chain in range(len(ranks))])
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, 1), ylim=(0, len(ranks)), xlabel="rank among all chains' draws", ylabel="chain")
