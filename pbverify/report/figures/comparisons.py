"""Figures that set a run's bounds, or its certificates, against one another."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from pbverify.report import wording
from pbverify.report.document import Figure, printable
from pbverify.report.figures import marks
from pbverify.report.findings import grouped
from pbverify.results.cases import BoundCase
from pbverify.results.certificate import Certificate
from pbverify.results.notation import factor, number, typeset, upper
from pbverify.results.run import BoundCell
from pbverify.results.verdicts import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def slacks(named: Sequence[tuple[str, Result]]) -> Figure | None:
    rows = sorted(
        (result.slack, name)
        for name, result in named
        if isinstance(result.worst, BoundCase) and result.slack and 0 < result.slack < marks.LARGEST_DRAWABLE
    )
    if len(rows) < 2:
        return None
    values, names = zip(*rows, strict=True)
    caption = "How many times too large each bound that holds is, on the worst case found."
    figure = marks.with_rows("slacks", caption, partial(_draw_slacks, values), names)
    return replace(figure, title="Slack")


def tightest(cells: Sequence[BoundCell]) -> Figure | None:
    if not cells:
        return None
    caption = (
        f"The tightest PAC-Bayes bound of pv.bounds, and the limit that it sets on the true risk, at "
        f"m = {cells[0].m:,} and δ = {cells[0].delta:g}. These are the figures of pbverify bound, in which "
        "a tuned parameter is paid for. Choosing among the bounds after seeing the data costs a share of δ."
    )
    return Figure("tightest", caption, partial(_draw_tightest, cells), height=3.4, left=0.7)


def methods(certificates: Sequence[Certificate]) -> Figure | None:
    if len(certificates) < 2:
        return None
    caption = "Each method's bounds. A line runs from the error observed to the bound on the risk."
    names = [certificate.method for certificate in certificates]
    return marks.with_rows("methods", caption, partial(_draw_methods, certificates), names)


def _draw_slacks(values: Sequence[float], axes: "Axes") -> None:
    rows = range(len(values))
    axes.hlines(rows, 1, values, color=marks.SKY, linewidth=1)
    axes.plot(values, rows, linestyle="", **marks.POINT_STYLES["holds"])
    for row, value in enumerate(values):
        label = typeset(factor(value))
        axes.annotate(label, (value, row), (5, 0), textcoords="offset points", va="center", size=7.5)
    axes.axvline(1, **marks.LIMIT_LINE)
    low, high = 0.9 * min(*values, 1), 1.2 * max(*values, 1) ** 1.2
    axes.set(xscale="log", xlim=(low, high), xlabel="slack", ylabel="bound")
    marks.round_ticks(axes.xaxis, low, high)


def _draw_tightest(cells: Sequence[BoundCell], axes: "Axes") -> None:
    risks, rates = sorted({cell.risk for cell in cells}), sorted({cell.kl_per_row for cell in cells})
    # The shape of a cell's mark tells the bounds apart where its colour cannot.
    colours = (marks.BLUE, marks.ORANGE, marks.GREEN, marks.PURPLE, marks.GREY)
    styles = cycle(zip(colours, "os^Dv", strict=True))
    for name, won in grouped(cells, lambda cell: cell.tightest).items():
        colour, marker = next(styles)
        x = np.array([rates.index(cell.kl_per_row) for cell in won])
        y = np.array([risks.index(cell.risk) for cell in won])
        axes.bar(x, 0.94, 0.96, y - 0.47, color=colour, alpha=0.2, linewidth=0)
        axes.plot(x, y + 0.22, marker, color=colour, markersize=3.5, label=printable(name))
        for cell, column, row in zip(won, x, y, strict=True):
            label = typeset(upper(cell.bounds[name], 3))
            axes.text(column, row - 0.16, label, ha="center", va="center", size=7)
    axes.set_xticks(range(len(rates)), [typeset(number(rate)) for rate in rates])
    axes.set_yticks(range(len(risks)), [typeset(number(risk)) for risk in risks])
    axes.set(xlim=(-0.5, len(rates) - 0.5), ylim=(-0.5, len(risks) - 0.5), frame_on=False)
    axes.set(xlabel="KL/m", ylabel="empirical risk")
    axes.tick_params(length=0)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 0.975), ncols=3)


def _draw_methods(certificates: Sequence[Certificate], axes: "Axes") -> None:
    gibbs = [(c.empirical_gibbs_risk, c.gibbs_bound) for c in certificates]
    deterministic = [(c.empirical_classifier_risk, c.classifier_bound) for c in certificates]
    series = (
        ("Gibbs", gibbs, -0.15, marks.BLUE, "o"),
        ("deterministic", deterministic, 0.15, marks.ORANGE, "s"),
    )
    for label, rates, offset, colour, marker in series:
        observed, bounds = 100 * np.array(rates, dtype=float).T
        rows = np.arange(len(certificates)) + offset
        axes.hlines(rows, observed, bounds, color=colour, linewidth=1)
        axes.plot(bounds, rows, marker, color=colour, markersize=4, label=label)
    guessing, _ = wording.guessing(certificates[0])
    if np.isfinite(guessing):
        axes.axvline(100 * guessing, label="guessing", **marks.LIMIT_LINE)
    axes.set(xlabel="error rate (%)", ylabel="method")
    axes.set_xlim(left=0)
    axes.legend(loc="lower center", bbox_to_anchor=(0.3, 0.96), ncols=3, columnspacing=0.8)
