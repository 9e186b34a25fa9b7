"""The look of every figure."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from bagspace.utils.files import PathLike, atomic_path

# The text width of a two-column journal page, in inches.
WIDTH = 7.0
POSITIVE, NEGATIVE, GREY = "#D55E00", "#0072B2", "#666666"
CLASS_COLOURS = (POSITIVE, NEGATIVE, "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000")

# A name of Matplotlib's, the path of a style sheet, or its settings.
Style = str | Mapping[str, Any] | None

# At spaces, and after a hyphen or a dot between letters, as in comp.sys.mac.hardware.
_BREAKS = re.compile(r"(\s+|(?<=[A-Za-z]{2}[.-])(?=[A-Za-z]))")
_FONT_SIZE = 8
_SIZES = {"axes.titlesize": 9, "xtick.labelsize": 7, "ytick.labelsize": 7}
_RC: dict[Any, Any] = {
    "font.size": _FONT_SIZE,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "savefig.dpi": 200,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    # Text that can be edited, and the same file each time.
    "svg.fonttype": "none",
    "svg.hashsalt": "bagspace",
}
# Under any style, a name such as $x$ is not a formula.
_PLAIN_TEXT = {"text.parse_math": False, "text.usetex": False, "axes.formatter.use_mathtext": False}
_UNDATED = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}


@contextmanager
def style(own: Style = None) -> Iterator[None]:
    """Draw and save within this. A user's `own` style overrides ours; a matplotlibrc does not."""
    with matplotlib.style.context(["default", _RC]):
        _use(own)
        matplotlib.style.use({key: points(size) for key, size in _SIZES.items()})
        _use(own)  # Again, for the sizes that it sets itself.
        matplotlib.style.use(_PLAIN_TEXT)
        yield


def _use(own: Style) -> None:
    try:
        matplotlib.style.use(dict(own) if isinstance(own, Mapping) else own or {})
    except (OSError, KeyError, ValueError) as error:
        raise ValueError(f"Matplotlib cannot use the style: {error}") from None


def points(size: float) -> float:
    """Scale a font size in proportion to that of the current style."""
    return float(size * matplotlib.rcParams["font.size"] / _FONT_SIZE)


def own_colours() -> list[Any]:
    """The colours of a user's style, if it has any."""
    cycle = matplotlib.rcParams["axes.prop_cycle"]
    is_own = cycle != matplotlib.rcParamsDefault["axes.prop_cycle"]
    return list(cycle.by_key().get("color", ())) if is_own else []


def colour(index: int) -> Any:
    """Return the colour of the class or the curve with this number."""
    colours = own_colours() or CLASS_COLOURS
    return colours[index % len(colours)]


def ink() -> Any:
    """The colour of text."""
    return matplotlib.rcParams["text.color"]


def new_figure(width: float, height: float) -> Figure:
    """Make a figure of this size in inches. It grows if the font is over 10 points."""
    zoom = max(1, points(_FONT_SIZE) / 10)
    figure = Figure(figsize=(zoom * width, zoom * height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def panel_grid(count: int, *, most: int, height: float) -> tuple[Figure, list[Axes], int]:
    """A figure of `count` panels in even rows of at most `most`, and the number in a row."""
    rows = -(-count // most)
    columns = -(-count // rows)
    figure = new_figure(WIDTH if columns > 1 else 0.65 * WIDTH, rows * height + 0.3)
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)], columns


def wrapped(text: str, width: int) -> str:
    """Break a long name, and cut it after three lines."""
    wrapper = textwrap.TextWrapper(width, max_lines=3, placeholder="…")
    wrapper.wordsep_re = _BREAKS
    return wrapper.fill(text)


def shortened(text: str, length: int = 40) -> str:
    """Shorten a name to one line. Long names tend to differ at their ends, so the middle goes."""
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[: length // 2]}…{line[1 - length // 2 :]}"


def add_legend(figure: Figure, looks: Mapping[str, Mapping[str, Any]]) -> None:
    """Put a legend of labels and their lines' properties above the panels, and make room."""
    texts = [shortened(label) for label in looks]
    room = 15 * figure.get_figwidth() / points(1)
    longest = max(map(len, texts))
    fits = sum(len(text) + 6 for text in texts) <= room
    rows = 1 if fits else -(-len(texts) // max(1, int(room // (longest + 6))))
    figure.set_figheight(figure.get_figheight() + points(0.2) * rows)
    legend = figure.legend(
        [Line2D([], [], **properties) for properties in looks.values()],
        ["-"] * len(texts),
        loc="outside upper center",
        ncols=-(-len(texts) // rows),
        columnspacing=1.2,
        handletextpad=0.4,
    )
    _relabel(legend, texts)


def add_side_legend(ax: Axes, artists: Sequence[Any], labels: Sequence[str]) -> None:
    """Put a legend to the right of a panel."""
    legend = ax.legend(
        artists,
        ["-"] * len(labels),
        loc="center left",
        bbox_to_anchor=(1.02, 0.5),
        ncols=-(-len(labels) // 20),
        fontsize=points(7),
        labelspacing=0.3,
    )
    _relabel(legend, labels)


def _relabel(legend: Legend, labels: Sequence[str]) -> None:
    """Set the labels afterwards, since Matplotlib may drop one that starts with an underscore."""
    for artist, text in zip(legend.get_texts(), labels, strict=True):
        artist.set_text(text)


def message(sentences: Sequence[str]) -> Figure:
    """A figure that says why there is nothing to draw."""
    lines = textwrap.wrap(" ".join(sentences), 70)
    figure = new_figure(0.65 * WIDTH, 0.8 + 0.15 * len(lines))
    figure.text(0.5, 0.5, "\n".join(lines), ha="center", va="center")
    return figure


def save(figure: Figure, *paths: PathLike) -> None:
    """Write the figure atomically, in the format of each path's suffix."""
    # Laid out once, it is drawn once per file and not twice.
    if (engine := figure.get_layout_engine()) and figure.axes:
        engine.execute(figure)
    figure.set_layout_engine(None)
    for path in paths:
        undated = (
            {"metadata": _UNDATED[suffix]} if (suffix := Path(path).suffix) in _UNDATED else {}
        )
        with atomic_path(path) as scratch:
            figure.savefig(scratch, **undated)  # type: ignore[arg-type]
