"""Give every figure one look: print sizes, the Okabe-Ito colours, and a marker per method."""

from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import matplotlib.backends.backend_pdf  # loaded here, local jobs share it
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from quintet import disk
from quintet.ensemble.selectors.registry import SELECTORS
from quintet.study.selection.summary import BASELINES

WIDTH = 7.0  # inches: a full text width
COLOURS = ["#0072B2", "#E69F00", "#CC79A7", "#009E73", "#D55E00", "#56B4E9", "#000000", "#888888"]
COLOURS += ["#882255"]  # the paper has nine selectors, and Okabe-Ito only eight colours
MARKERS = "osD^vPX*<>"
_FIXED_STYLES = {
    "accuracy": 0,
    "df": 1,
    "cod": 2,
    "sorted": 3,
    "comp_df": 4,
    "comp_cod": 5,
    "random": 7,
}
_LABELS = {name: s.label for name, s in SELECTORS.items()} | BASELINES | {"best": "Best Ensemble"}

mpl.rcParams.update(
    {
        "font.size": 8.5,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e6e6e6",
        "legend.frameon": False,
        "lines.linewidth": 1.2,
        "lines.markersize": 4.5,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # users' names stay text
        "axes.formatter.useoffset": False,
    }
)


def label(method: str) -> str:
    """Return the label of a selector, a baseline, or a selector and combiner such as `df/vote`."""
    selector, _, combiner = method.partition("/")
    return _LABELS.get(selector, selector) + (f" ({combiner})" if combiner else "")


def nth_style(i: int) -> dict[str, Any]:
    return {"color": COLOURS[i % len(COLOURS)], "marker": MARKERS[i % len(MARKERS)]}


def line_styles(methods: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Assign each method a line style. The paper's selectors keep theirs from figure to figure."""
    names = list(methods)
    taken = {_FIXED_STYLES.get(name) for name in names}
    spare = (i for i in range(len(names) + len(COLOURS)) if i not in taken)
    styles = {
        name: nth_style(_FIXED_STYLES[name] if name in _FIXED_STYLES else next(spare))
        for name in names
    }
    for name, style in styles.items():
        style |= {"label": label(name), "markerfacecolor": "none"}
        if name in ("best", "random"):
            style |= {
                "color": "#000000" if name == "best" else "#888888",
                "marker": "_",
                "markersize": 11,
            }
            style |= {"linestyle": "--" if name == "best" else ":"}
    return styles


def canvas(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, Any]:
    """Create a figure, and return it with its axes as a flat array."""
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options).ravel()


def log_scale(axes: Any, which: str) -> None:
    """Make an axis logarithmic, and label it with plain numbers."""
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    steps = (1,) if high > 300 * low else (1, 2, 5) if high > 4 * low else range(1, 10)
    axis.set_major_locator(LogLocator(subs=list(steps)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def top_legend(figure: Figure, axes: Any, columns: int = 6) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=columns)


def notice(text: str) -> Figure:
    """Draw a line of text in place of a figure that the study has no data for."""
    figure = Figure((WIDTH, 0.6))
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def save_all(figures: dict[str, Figure], paths: Iterable[str]) -> None:
    """Write each path, such as `figures/fig1.pdf`, from the figure named by its stem."""
    for path in paths:
        stem, _, kind = path.rpartition("/")[2].rpartition(".")
        undated = {"CreationDate": None} if kind == "pdf" else None
        # Publishers ask for Type 42 fonts, which take long to embed. A notice goes to none.
        fonts: Any = {} if figures[stem].axes else {"pdf.fonttype": 3}
        with disk.atomic(path) as scratch, mpl.rc_context(fonts):
            figures[stem].savefig(scratch, dpi=170, metadata=undated)
        figures[stem].set_layout_engine(None)  # laid out once for all its files
