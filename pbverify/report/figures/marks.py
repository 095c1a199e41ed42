"""The colours, markers and scales that all figures share."""

import math
from typing import TYPE_CHECKING, Any

from pbverify.report.notation import number, typeset
from pbverify.results.base import Verdict

if TYPE_CHECKING:
    from matplotlib.axis import Axis

#: Okabe and Ito's colours, which stay distinct under every common colour blindness.
BLUE, VERMILION, ORANGE, GREEN, PURPLE, SKY = "#0072b2", "#d55e00", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"
INK, GREY, PALE = "#1c2128", "#59626d", "#eef5fa"

#: A verdict is shown by shape as well as by colour.
POINTS: dict[Verdict, dict[str, Any]] = {
    "holds": {"color": BLUE, "marker": "o", "markersize": 3.5},
    "inconclusive": {"color": ORANGE, "marker": "D", "markersize": 3.5},
    "refuted": {"color": VERMILION, "marker": "X", "markersize": 6},
}
#: The line that a claim must not cross.
LIMIT: dict[str, Any] = {"color": INK, "linewidth": 0.9, "linestyle": "--"}

#: Larger values overflow when Matplotlib scales them to the page.
LARGEST = 1e100
#: In inches: the left margin of a figure whose rows are named, and the height of each row.
NAMES_MARGIN, ROW_HEIGHT = 1.65, 0.19
_LONGEST_NAME = 26


def drawable(*values: float | None) -> bool:
    return all(value is not None and abs(value) < LARGEST for value in values)


def shortened(name: str) -> str:
    """A name that fits `NAMES_MARGIN`. The end is kept, because that is where two sources differ."""
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else f"{name[:14]}…{name[15 - _LONGEST_NAME :]}"


def round_ticks(axis: "Axis", low: float, high: float) -> None:
    """Label a logarithmic axis with at most seven round numbers."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for leads in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = [tick for decade in decades for lead in leads if low <= (tick := lead * 10.0**decade) <= high]
        if len(ticks) <= 7:
            break
    ticks = ticks[:: math.ceil(len(ticks) / 7) or 1]
    axis.set_ticks(ticks, [typeset(number(tick)) for tick in ticks])
    axis.set_ticks([], minor=True)
