"""The colours, markers and scales that all figures share."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pbverify.report.document import Figure, printable
from pbverify.results.base import Verdict
from pbverify.results.notation import number, typeset

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

#: Okabe and Ito's colours, which stay distinct under every common colour blindness.
BLUE, VERMILION, ORANGE, GREEN, PURPLE, SKY = "#0072b2", "#d55e00", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"
INK, GREY, PALE = "#1c2128", "#59626d", "#eef5fa"

#: A verdict is shown by shape as well as by colour.
POINT_STYLES: dict[Verdict, dict[str, Any]] = {
    "holds": {"color": BLUE, "marker": "o", "markersize": 3.5},
    "inconclusive": {"color": ORANGE, "marker": "D", "markersize": 3.5},
    "refuted": {"color": VERMILION, "marker": "X", "markersize": 6},
}
#: The style of the line that a claim must not cross.
LIMIT_LINE: dict[str, Any] = {"color": INK, "linewidth": 0.9, "linestyle": "--"}

#: Larger values overflow when Matplotlib scales them to the page.
LARGEST_DRAWABLE = 1e100
#: In inches, at the size of a row's name: the width of a letter, and the height of a row.
_LETTER_WIDTH, _ROW_HEIGHT = 0.058, 0.19
_LONGEST_NAME = 32


def drawable(*values: float | None) -> bool:
    return all(value is not None and abs(value) < LARGEST_DRAWABLE for value in values)


def with_rows(name: str, caption: str, draw: Callable[["Axes"], None], rows: Sequence[str]) -> Figure:
    """A figure with room for named rows, which `draw` puts at y = 0, 1, 2... from the top down."""
    labels = [_shortened(row) for row in rows]

    def draw_and_label(axes: "Axes") -> None:
        draw(axes)
        axes.set_yticks(range(len(labels)), labels, size=7.5)
        axes.set_ylim(len(labels) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)

    height = max(Figure.height, 0.75 + _ROW_HEIGHT * len(labels))
    left = 0.35 + _LETTER_WIDTH * max(map(len, labels))
    return Figure(name, caption, draw_and_label, height=height, left=left)


def _shortened(name: str) -> str:
    """The end is kept, because that is where two sources differ."""
    name = printable(" ".join(name.split()))
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def round_ticks(axis: "Axis", low: float, high: float) -> None:
    """Label a logarithmic axis with at most seven round numbers."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for mantissas in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        candidates = (mantissa * 10.0**decade for decade in decades for mantissa in mantissas)
        ticks = [tick for tick in candidates if low <= tick <= high]
        if len(ticks) <= 7:
            break
    ticks = ticks[:: math.ceil(len(ticks) / 7) or 1]
    axis.set_ticks(ticks, [typeset(number(tick)) for tick in ticks])
    axis.set_ticks([], minor=True)
