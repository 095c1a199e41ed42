"""The study's figures: a panel for each source, and a curve for each arm against its control."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from pbverify.certification.study.contrasts import contrast

#: For each file, its arms and their control.
FIGURES = {
    "prior-covariance.png": (("A", "Bv", "Bw"), "B0"),
    "unit-information.png": (("unit information", "scaled unit information"), "learnt prior"),
    "heavy-tails.png": (("Student-t(5)", "Laplace mixture"), "zero prior"),
}
#: Petroff's (2021) colours stay apart under colour blindness, and the markers do so in grey.
_STYLES = list(zip(mpl.color_sequences["petroff10"], "os^", strict=False))


def draw_figures(fits: pd.DataFrame, out: Path) -> None:
    for name, (arms, control) in FIGURES.items():
        _figure(fits, arms, control).savefig(out / name, dpi=110, metadata={"Software": None})


def _figure(fits: pd.DataFrame, arms: Sequence[str], control: str) -> Figure:
    figure = Figure(figsize=(9, 5.4), layout=ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.08))
    panels = dict(zip(fits["source"].unique(), figure.subplots(2, 3).flat, strict=False))
    for arm, (colour, marker) in zip(arms, _STYLES, strict=False):
        changes = contrast(fits, arm, control)
        for source, axes in panels.items():
            curve = changes.loc[source]
            axes.plot(curve["change"], color=colour, marker=marker, markersize=4, label=arm)
            axes.fill_between(curve.index, curve["low"], curve["high"], color=colour, alpha=0.2, linewidth=0)
    for source, axes in panels.items():
        axes.axhline(0, color="black", linewidth=0.8)
        sizes = fits.loc[fits["source"] == source, "rows"].unique()
        axes.set(title=source, xscale="log")
        axes.set_xticks(sizes, [f"{size / 1000:g}k" if size % 1000 == 0 else str(size) for size in sizes])
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.supxlabel("Rows", fontsize="medium")
    figure.supylabel(f"Change from {control} (%); below 0 is tighter", fontsize="medium")
    return figure
