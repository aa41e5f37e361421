"""The report's figures, as SVG."""

import base64
import io
import itertools
import warnings
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from accessd.evaluation.curves import Curve, Point
from accessd.evaluation.rates import Rates, percent
from accessd.vision.faces import Ints

# Okabe and Ito's colours, which the colour-blind can tell apart. Shapes differ as well.
STAFF, STRANGERS = "#0072b2", "#d55e00"
MARKS = (("o", "#000000"), ("s", "#009e73"), ("^", "#e69f00"), ("D", "#cc79a7"))
LINES = ("#cc79a7", "#e69f00", "#009e73", STAFF)
MARK_STYLE: dict[str, Any] = {"mfc": "none", "mew": 2, "ms": 9, "clip_on": False}
LEGEND_ABOVE: dict[str, Any] = {
    "loc": "lower center",
    "bbox_to_anchor": (0.5, 1.03),
    "frameon": False,
}
CURVE_POINTS = 400
NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
PERCENT = FuncFormatter(
    lambda share, _: f"{np.format_float_positional(round(share * 100, 6), trim='-')}%"
)
FPIR_LABEL, FNIR_LABEL = "Strangers admitted (FPIR)", "Staff missed (FNIR)"
TPR_LABEL = "Staff recognised (TPR)"


def roc(curve: Curve, points: Mapping[str, Point]) -> str:
    return _address(_trade_off(curve, points, TPR_LABEL, recognised=True))


def det(curve: Curve, points: Mapping[str, Point]) -> str:
    axes = _trade_off(curve, points, FNIR_LABEL, recognised=False)
    axes.set_yscale("symlog", linthresh=_resolution(len(curve.staff)), linscale=0.4)
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PERCENT)
    return _address(axes)


def rocs(curves: Mapping[str, Curve]) -> str:
    axes = _axes(FPIR_LABEL, TPR_LABEL, size_in=(7.5, 4.6))
    styles = itertools.cycle(itertools.product(("-", "--", ":", "-."), LINES))
    for (name, curve), (dashes, colour) in zip(curves.items(), styles, strict=False):
        _line(axes, curve, recognised=True, color=colour, ls=dashes, label=name)
    _rates_across(axes, max(len(curve.strangers) for curve in curves.values()))
    axes.set_ylim(0, 1)
    axes.legend(loc="upper left", bbox_to_anchor=(1.03, 1), frameon=False, fontsize="small")
    return _address(axes)


def _trade_off(curve: Curve, points: Mapping[str, Point], label: str, *, recognised: bool) -> Axes:
    axes = _axes(FPIR_LABEL, label)
    _line(axes, curve, recognised=recognised, color=STAFF)
    for (name, point), (shape, colour) in zip(points.items(), MARKS, strict=True):
        height = point.tpr if recognised else point.fnir
        axes.plot(point.fpir, height, shape, color=colour, label=name, **MARK_STYLE)
    _rates_across(axes, len(curve.strangers))
    axes.legend(ncols=2, **LEGEND_ABOVE)
    return axes


def _line(axes: Axes, curve: Curve, *, recognised: bool, **style: Any) -> None:
    # Closely at both ends and at the rarest false accepts, where the axes spread them out.
    ends = np.geomspace(1, len(curve.fpir), CURVE_POINTS).astype(int) - 1
    steps = np.flatnonzero(np.diff(curve.fpir))[-CURVE_POINTS:]
    shown = np.unique(np.concatenate([ends, len(curve.fpir) - 1 - ends, steps, steps + 1]))
    heights = 1 - curve.fnir if recognised else curve.fnir
    # With no threshold at all, every stranger gets in.
    axes.plot([1, *curve.fpir[shown]], heights[[0, *shown]], clip_on=False, **style)


def _rates_across(axes: Axes, tries: int) -> None:
    """Logarithmic, but with a place for zero."""
    axes.set_xscale("symlog", linthresh=_resolution(tries), linscale=0.8)
    axes.set_xlim(0, 1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PERCENT)


def histograms(curve: Curve, points: Mapping[str, Point]) -> str:
    axes = _axes("Score against the closest enrolled person", "Share of tries")
    staff = curve.staff[np.isfinite(curve.staff)]
    bins = np.histogram_bin_edges(np.concatenate([staff, curve.strangers]), 60).tolist()
    for scores, colour, name in (
        (curve.strangers, STRANGERS, "Strangers"),
        (staff, STAFF, "Staff"),
    ):
        weights = np.full(len(scores), 1 / max(len(scores), 1))
        axes.hist(scores, bins, weights=weights, color=colour, alpha=0.6, label=name, log=True)
    for (name, point), (shape, colour) in zip(points.items(), MARKS, strict=True):
        axes.axvline(point.threshold, color=colour, lw=1.2)
        at_top: dict[str, Any] = {"transform": axes.get_xaxis_transform(), **MARK_STYLE}
        axes.plot(point.threshold, 1, shape, color=colour, label=name, **at_top)
    axes.yaxis.set_major_formatter(PERCENT)
    axes.legend(ncols=3, **LEGEND_ABOVE)
    return _address(axes)


def against_size(by_size: Mapping[int, Rates], stranger_rate: float | None) -> str:
    """FPIR against the rate asked for or, with none, FNIR."""
    axes = _axes("People enrolled", FPIR_LABEL if stranger_rate else FNIR_LABEL)
    every = {size: each.fpir if stranger_rate else each.fnir for size, each in by_size.items()}
    rates = {size: rate for size, rate in every.items() if rate.tries}
    sizes, colour = list(rates), STRANGERS if stranger_rate else STAFF
    lows, highs = [r.low for r in rates.values()], [r.high for r in rates.values()]
    axes.vlines(sizes, lows, highs, color=colour, alpha=0.25, lw=8, label="95% bounds")
    values = [rate.errors / rate.tries for rate in rates.values()]
    axes.plot(sizes, values, "o-", color=colour, label="Measured", clip_on=False)
    if stranger_rate:
        axes.axhline(
            stranger_rate, color="black", ls="--", label=f"Asked for: {percent(stranger_rate)}"
        )
        axes.set_yscale("symlog", linthresh=_resolution(1 / stranger_rate) / 10, linscale=0.8)
    axes.set_ylim(0, max(*highs, stranger_rate or 0) * (8 if stranger_rate else 1.25))
    axes.set_xscale("log")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PERCENT)
    axes.legend(loc="upper left", ncols=3, fontsize="small")
    return _address(axes)


def confusion(counts: Ints, names: list[str]) -> str:
    """The last row is the strangers, and the last column those whom the door did not name."""
    axes = _axes("Taken for", "Who came", size_in=(8, 7))
    axes.grid(visible=False)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    image = axes.imshow(np.ma.masked_equal(shares, 0), cmap="Blues", vmin=-0.25, vmax=1)
    bar = axes.figure.colorbar(image, shrink=0.7, format=PERCENT, label="Share of the row's tries")
    bar.ax.set_ylim(0, 1)
    bar.locator = MaxNLocator(5)
    short = [name if len(name) <= 22 else f"{name[:21]}…" for name in names]
    style: dict[str, Any] = {"parse_math": False, "fontsize": "small"}
    axes.set_xticks(range(len(counts)), [*short, "nobody"], rotation=90, **style)
    axes.set_yticks(range(len(counts)), [*short, "strangers"], **style)
    return _address(axes)


def _resolution(tries: float) -> float:
    return float(10 ** -np.floor(np.log10(max(tries, 10))))


def _axes(across: str, up: str, size_in: tuple[float, float] = (6, 4.2)) -> Axes:
    axes = Figure(size_in, layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _address(axes: Axes) -> str:
    """For an img element, in which nothing can run and no two figures' IDs can clash."""
    figure, svg = axes.figure, io.BytesIO()
    assert isinstance(figure, Figure)
    # Text stays text, so the browser supplies the glyphs that matplotlib warns of lacking.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore"):
        figure.savefig(svg, format="svg", metadata=NO_METADATA)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
