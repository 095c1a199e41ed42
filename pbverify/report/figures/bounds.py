"""Figures for a bound that holds with probability 1 − δ."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pbverify.report import findings, wording
from pbverify.report.document import MARKS, Figure
from pbverify.report.figures import marks
from pbverify.results.cases import SPREAD_LEVELS, BoundCase
from pbverify.results.notation import count, factor, number, probability, typeset

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: A map with more rows or columns than this has no room for its numbers.
MAX_MAP_SIDE = 7
MAX_SOURCES = 16
#: The coverage axis goes this many nats beyond the smallest δ; anything higher is drawn at its top.
HEADROOM = 7
#: On an axis that reached a smaller δ, every case would sit on the diagonal.
SMALLEST_LOG_DELTA = math.log(1e-16)


def coverage(cases: Sequence[BoundCase]) -> Figure | None:
    worst: dict[tuple[float, int], BoundCase] = {}
    for case in sorted(cases, key=lambda case: (case.verdict != "refuted", -_failure_range(case)[2])):
        if case.log_delta >= SMALLEST_LOG_DELTA:
            worst.setdefault((case.log_delta, case.m), case)
    if not worst:
        return None
    if "refuted" in {case.verdict for case in cases} - {case.verdict for case in worst.values()}:
        return None  # With its failures off the axis, a false bound would look sound.
    caption = (
        f"It holds at least as often as promised on {wording.share_holding(cases)}. Each point is "
        "the worst source at one m and δ, with its confidence interval, and the bound fails below the dashed "
        "line. Points on the top edge never failed, or too rarely to draw."
    )
    drawn = sorted(worst.values(), key=lambda case: case.m)
    return Figure("coverage", caption, partial(_draw_coverage, drawn), left=0.9)


def coverage_map(cases: Sequence[BoundCase]) -> Figure | None:
    cells: dict[tuple[int, float], BoundCase] = {}
    on_grid = _on_grid(cases)
    for case in sorted(on_grid, key=findings.tightness):
        cells.setdefault((case.m, case.log_delta), case)
    if len(cells) < 2 or all(case.slack is None for case in cells.values()):
        return None
    sources = {case.source for case in on_grid}
    title = f"least slack over {len(sources)} sources" if len(sources) > 1 else "slack"
    caption = f"The {title} at each m and δ. {wording.SLACK} Darker cells are tighter."
    return Figure("map", caption, partial(_draw_map, cells, title), left=0.65)


def spread(cases: Sequence[BoundCase]) -> Figure | None:
    measured = [case for case in cases if _has_spread(case)]
    rows = findings.tightest_by_source(_on_grid(measured) or measured)[:MAX_SOURCES]
    if not rows:
        return None
    caption = (
        "The spread of the deviation against the radius, for each source where it is tightest. "
        "Bars hold the middle 50%, 80% and 98% of the samples, and the dot is the median."
    )
    names = [case.source for case in rows]
    return marks.with_rows("spread", caption, partial(_draw_spread, rows), names)


def _has_spread(case: BoundCase) -> bool:
    quantiles = case.ratio_quantiles
    return len(quantiles) == len(SPREAD_LEVELS) and any(quantiles) and marks.drawable(*quantiles)


def _failure_range(case: BoundCase) -> tuple[float, float, float]:
    """The logarithms of the failure probability's lower limit, estimate and upper limit."""
    estimate = case.log_failure_estimate
    if case.method == "exact":
        return estimate, estimate, estimate
    low, high = (math.log(end) if end > 0 else -math.inf for end in case.failure_interval)
    return min(low, estimate), estimate, max(high, estimate)


def _on_grid(cases: Sequence[BoundCase]) -> list[BoundCase]:
    """The cases of as many origins as leave their m and δ on a small grid. Searched cases seldom lie on one."""
    for origins in (("named", "grid", "search"), ("named", "grid"), ("grid",)):
        chosen = [case for case in cases if case.origin in origins]
        sizes, levels = {case.m for case in chosen}, {case.log_delta for case in chosen}
        filled = len({(case.m, case.log_delta) for case in chosen})
        if max(len(sizes), len(levels)) <= MAX_MAP_SIDE and 2 * filled > len(sizes) * len(levels):
            return chosen
    return []


def _height(log_failure: ArrayLike) -> np.ndarray:
    """Where a coverage lies on either axis: a scale with room for both 0.8 and 1 − 10⁻¹⁰."""
    return np.log1p(np.maximum(np.negative(log_failure), 0) / 4)


def _draw_coverage(cases: list[BoundCase], axes: "Axes") -> None:
    promised = _height([case.log_delta for case in cases])
    right = 1.1 * promised.max() + 0.05
    top = max(right, float(_height(min(case.log_delta for case in cases) - HEADROOM)))
    highest, observed, lowest = np.minimum(_height([_failure_range(case) for case in cases]), top).T
    # Cases that share a δ are set slightly apart, in order of m, unless that could carry one over the line.
    width = 0.015 * right
    for level in np.unique(promised):
        (shifted,) = np.nonzero((promised == level) & (lowest > level + 3 * width))
        promised[shifted] += np.clip(np.arange(len(shifted)) - (len(shifted) - 1) / 2, -3, 3) * width

    axes.fill_between([0, right], [0, right], color=marks.VERMILION, alpha=0.08, linewidth=0)
    axes.plot([0, right], [0, right], **marks.LIMIT_LINE)
    for verdict, style in marks.POINT_STYLES.items():
        chosen = np.array([case.verdict == verdict for case in cases])
        if chosen.any():
            x = promised[chosen]
            axes.vlines(x, lowest[chosen], highest[chosen], color=style["color"], linewidth=0.8)
            axes.plot(x, observed[chosen], linestyle="", clip_on=False, label=verdict, **style)
    axes.set_xticks(*_coverage_ticks(right, gap=right / 6.5))
    axes.set_yticks(*_coverage_ticks(top, gap=top / 10))
    axes.set(xlim=(0, right), ylim=(0, top), xlabel="promised coverage, 1 − δ", ylabel="observed coverage")
    if any(case.verdict != "holds" for case in cases):
        axes.legend(loc="upper left" if any(case.verdict == "refuted" for case in cases) else "lower right")


def _coverage_ticks(end: float, gap: float) -> tuple[list[float], list[str]]:
    """The most familiar levels that fit below `end`, at least `gap` apart."""
    ticks: dict[float, str] = {}
    for delta in (1, 0.01, 0.05, 0.2, 0.1, 0.5, 1e-4, 1e-3, 1e-6, 1e-9, 1e-12, 1e-15):
        at = float(_height(math.log(delta)))
        if at <= end and all(abs(at - other) >= gap for other in ticks):
            ticks[at] = f"{1 - delta:g}" if delta >= 1e-4 else f"1−{typeset(number(delta))}"
    return list(ticks), list(ticks.values())


def _draw_map(cells: dict[tuple[int, float], BoundCase], title: str, axes: "Axes") -> None:
    sizes, levels = (sorted(set(values)) for values in zip(*cells, strict=True))
    tightness = np.full((len(levels), len(sizes)), np.nan)
    for (m, log_delta), case in cells.items():
        row, column = levels.index(log_delta), sizes.index(m)
        # The same scale for every claim, so that two maps can be compared.
        tightness[row, column] = shade = 1 / max(case.slack or math.inf, 1)
        mark = "" if case.verdict == "holds" else f"{MARKS[case.verdict]} "
        label = mark + typeset(factor(case.slack)) or MARKS["holds"]
        if case.verdict == "refuted":
            sides = [column - 0.48, column + 0.48]
            axes.fill_between(sides, row - 0.48, row + 0.48, color=marks.VERMILION, linewidth=0, zorder=2)
        colour = "white" if shade > 0.6 or case.verdict == "refuted" else marks.INK
        axes.text(column, row, label, color=colour, ha="center", va="center", size=9 if len(sizes) < 6 else 7)
    columns, rows = np.arange(len(sizes)), np.arange(len(levels))
    edges = np.arange(len(sizes) + 1) - 0.5, np.arange(len(levels) + 1) - 0.5
    axes.pcolormesh(*edges, tightness, cmap="Blues", vmin=-0.05, vmax=1, edgecolors="white", linewidth=1)
    axes.set_xticks(columns, [count(m) for m in sizes])
    axes.set_yticks(rows, [typeset(probability(level)) for level in levels])
    axes.set(xlabel="sample size m", ylabel="level δ", frame_on=False)
    axes.set_title(title, size=9, pad=3)
    axes.tick_params(length=0)


def _draw_spread(cases: list[BoundCase], axes: "Axes") -> None:
    quantiles = np.array([case.ratio_quantiles for case in cases])
    rows = np.arange(len(cases))
    colours = [marks.VERMILION if case.verdict == "refuted" else marks.BLUE for case in cases]
    for i, width in enumerate((0.8, 2.5, 5.5)):
        axes.hlines(rows, quantiles[:, i], quantiles[:, -1 - i], colors=colours, linewidth=width)
    median = quantiles[:, SPREAD_LEVELS.index(0.5)]
    axes.plot(median, rows, "o", color="white", markeredgecolor=marks.INK, markersize=3.5, clip_on=False)
    axes.axvline(1, **marks.LIMIT_LINE)
    axes.set(xlabel="left side / right side", ylabel="source")
    axes.set_xlim(left=min(0, quantiles.min()))
