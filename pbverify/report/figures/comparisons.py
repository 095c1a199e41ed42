"""Figures that set a run's bounds, or its certificates, against one another."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pbverify.report.document import Figure
from pbverify.report.figures import marks
from pbverify.results.certificate import Certificate
from pbverify.results.notation import factor, typeset
from pbverify.results.verdicts import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def slacks(results: Sequence[Result]) -> Figure | None:
    bounds = [result for result in results if result.kind == "bound" and result.verdict == "holds"]
    rows = sorted((b.slack, b.id) for b in bounds if b.slack and 0 < b.slack < marks.LARGEST_DRAWABLE)
    if len(rows) < 2:
        return None
    values, ids = zip(*rows, strict=True)
    caption = "How many times too large each bound that holds is, on the worst case found."
    return marks.with_rows("slacks", caption, partial(_draw_slacks, values), ids)


def methods(certificates: Sequence[Certificate]) -> Figure | None:
    if len(certificates) < 2:
        return None
    caption = "Each method's bounds. A line runs from the error observed to the bound on the risk."
    names = [certificate.method for certificate in certificates]
    return marks.with_rows("methods", caption, partial(_draw_methods, certificates), names, least_height=3)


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
    axes.set(xlabel="error rate (%)", ylabel="method")
    axes.set_xlim(left=0)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 0.96), ncols=2)
