"""One figure that compares every bound that holds."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from pbverify.report.document import Figure
from pbverify.report.figures import marks
from pbverify.report.notation import factor, typeset
from pbverify.results.verdicts import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def of_bounds(results: Sequence[Result]) -> Figure | None:
    slacks = sorted(
        (result.slack, result.id)
        for result in results
        if result.kind == "bound"
        and result.verdict == "holds"
        and result.slack
        and 0 < result.slack < marks.LARGEST
    )
    if len(slacks) < 2:
        return None
    caption = "How many times too large each bound that holds is, on the worst case found."
    height = 0.8 + marks.ROW_HEIGHT * len(slacks)
    return Figure("slacks", caption, partial(_draw, slacks), height=height, left=marks.NAMES_MARGIN)


def _draw(slacks: list[tuple[float, str]], axes: "Axes") -> None:
    values, ids = zip(*slacks, strict=True)
    rows = range(len(ids))
    axes.hlines(rows, 1, values, color=marks.SKY, linewidth=1)
    axes.plot(values, rows, linestyle="", **marks.POINTS["holds"])
    for row, value in enumerate(values):
        axes.annotate(
            typeset(factor(value)), (value, row), (5, 0), textcoords="offset points", va="center", size=7.5
        )
    axes.axvline(1, **marks.LIMIT)
    low, high = 0.9 * min(*values, 1), 1.2 * max(*values, 1) ** 1.2
    axes.set(xscale="log", xlim=(low, high), ylim=(len(ids) - 0.4, -0.6), xlabel="slack", ylabel="bound")
    marks.round_ticks(axes.xaxis, low, high)
    axes.set_yticks(rows, [marks.shortened(name) for name in ids], size=7.5)
    axes.tick_params(axis="y", length=0)
