"""Drawing a figure with Matplotlib. The bytes depend on neither the clock nor the user's matplotlibrc."""

import warnings
from io import BytesIO
from typing import Any, Literal

import matplotlib.figure
import matplotlib.style

from pbverify.report.document import Figure
from pbverify.report.figures.marks import GREY, INK

#: In inches. One column of a paper, and legible at the width of a phone.
WIDTH = 4.0
#: Fixed margins, because a layout engine would double the time that a figure takes.
RIGHT, TOP, BOTTOM = 0.2, 0.18, 0.5

_STYLE: dict[str, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "text.parse_math": False,  # A dollar sign in a name is text.
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1.0,  # Or Matplotlib measures every label to place a title that is not there.
    "axes.formatter.limits": (-3, 4),
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handletextpad": 0.1,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}
_UNDATED: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "pdf": dict.fromkeys(("Creator", "CreationDate", "Producer")),
}


def save(figure: Figure, format: Literal["svg", "pdf"]) -> bytes:
    style = _STYLE | {"svg.hashsalt": figure.name}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # A browser sets the text in its own fonts, so a name in any script is fine.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        page = matplotlib.figure.Figure(figsize=(WIDTH, figure.height))
        width, height = WIDTH - figure.left - RIGHT, figure.height - TOP - BOTTOM
        box = (figure.left / WIDTH, BOTTOM / figure.height, width / WIDTH, height / figure.height)
        axes = page.add_axes(box)
        axes.xaxis.set_label_coords(0.5, -0.28 / height)
        axes.yaxis.set_label_coords((0.17 - figure.left) / width, 0.5)
        figure.draw(axes)
        stream = BytesIO()
        page.savefig(stream, format=format, metadata=_UNDATED[format])
    return stream.getvalue()
