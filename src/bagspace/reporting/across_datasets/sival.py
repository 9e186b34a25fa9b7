"""The MInD paper's claims about SIVAL, judged on six objects that the paper did not use.

Each object is a dataset, whose positive bags are the pictures of that object. A picture's instances
are its segments. The data does not say which segments are background.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

from bagspace.bags import Bags
from bagspace.distances import bag_distances
from bagspace.experiments import SivalClaims
from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.across_datasets.head_to_head import SIZE, differences, signed, whole_curves
from bagspace.reporting.context import Context, Results
from bagspace.reporting.looks import GUIDE, measure_look
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.names import ordered
from bagspace.reporting.report import Report
from bagspace.reporting.tables import NOTHING, fixed
from bagspace.utils import style

_MEASURES = ("minmin", "meanmin")
_SIDES = ("same", "other")
_DISTANCES = [f"{measure}_{side}" for measure in _MEASURES for side in _SIDES]
_COLUMNS = ["dataset", "bag", *_DISTANCES, "within", "share_of_others"]
# Two instances are near copies if their distance is at most this share of `within`.
_NEAR_COPY = 0.25

# A claim, whether it holds for each object, and the evidence in a few words.
Claim = tuple[str, pd.Series, str]


def add_sival_claims(view: SivalClaims, results: Results, report: Report) -> None:
    """Add the table of verdicts, and the table and the figure of each picture's nearest bags."""
    (verdicts, nearest), (figure,), context = view.tables, view.figures, results.context
    pictures = results.drawn_data(figure.name, text=["dataset", "bag"])
    if pictures is None:
        names = ordered("dataset", results.bags)
        parts = [nearest_bags(*results.bags[name]).assign(dataset=name) for name in names]
        pictures = pd.concat(parts) if parts else pd.DataFrame()
    pictures = pictures.reindex(columns=_COLUMNS).dropna(subset="minmin_other")
    shares = _shares(pictures)

    claims = [
        *_minmin_fails(results.scores_of(view.by_measure), context),
        *_instances_are_shared(shares),
        *_miles_leads(results.scores_of(view.along_curve), context),
    ]
    judged = [(claim, evidence, _verdict(holds)) for claim, holds, evidence in claims]
    data = pd.DataFrame(
        [(*case, claim, view.caveat) for claim, holds, _ in claims for case in holds.items()],
        columns=["dataset", "holds", "claim", "note"],
    )
    rows = [(labels, [TableEntry(verdict)]) for *labels, verdict in judged]
    table = Table(["Claim", "Evidence"], ["Verdict"], rows, [view.caveat, *_RULES])
    report.add_table(verdicts, data, table, context)
    if said := " ".join(f"“{claim}” {verdict}." for claim, _, verdict in judged):
        report.add_finding(verdicts, f"{view.caveat} {said}")

    report.add_table(nearest, shares.reset_index(), _shares_table(shares, context), context)
    report.add_figure(figure, partial(_draw, pictures, context), pictures, context)


def nearest_bags(bags: Bags, y: np.ndarray) -> pd.DataFrame:
    """For each positive bag, find how far away the nearest bag of each class is.

    `minmin_same` is the root of minmin to the nearest other positive bag, and `minmin_other` to the
    nearest negative bag. The columns of meanmin are alike. `within` is the median distance from an
    instance to the nearest other instance of its own bag, which gives a scale for "near".
    """
    is_positive = np.asarray(y) == 1
    own, found = np.flatnonzero(is_positive), {}
    for measure in _MEASURES:
        distances = np.sqrt(bag_distances(bags[own], bags, measure=measure))
        distances[np.arange(len(own)), own] = np.inf
        found[f"{measure}_same"] = distances[:, is_positive].min(axis=1)
        found[f"{measure}_other"] = distances[:, ~is_positive].min(axis=1)
    # Each instance's least distance within its bag is the zero to itself.
    within = [np.median(np.sort(cdist(bag, bag))[:, 1]) for bag in bags[own]]
    others = (~is_positive).sum() / (len(bags) - 1)
    return pd.DataFrame({"bag": bags.ids[own], **found, "within": within}).assign(
        share_of_others=others
    )


def _shares(pictures: pd.DataFrame) -> pd.DataFrame:
    """For each object, the percentage of its pictures of which each statement is true.

    `closest_pair` is the median of `minmin_other` as a percentage of `within`.
    """
    closest = pictures["minmin_other"]
    statements = {
        **{name: pictures[f"{name}_other"] < pictures[f"{name}_same"] for name in _MEASURES},
        "chance": pictures["share_of_others"],
        "near_copy": closest <= _NEAR_COPY * pictures["within"],
        "exact_copy": closest == 0,
    }
    truths = pd.DataFrame(statements, dtype=float).assign(dataset=pictures["dataset"])
    ratios = (closest / pictures["within"]).astype(float).groupby(pictures["dataset"]).median()
    return 100 * truths.groupby("dataset", sort=False).mean().assign(closest_pair=ratios)


_RULES = (
    "minmin fails for an object if it is significantly worse than meanmin.",
    "The two claims about its pictures hold if they are true of most of them.",
    "MILES beats MInD if its mean is better at every size, with no test of significance.",
)


def _minmin_fails(scores: pd.DataFrame, context: Context) -> list[Claim]:
    cells = summarize(scores, ["dataset"], ["value"], context)
    # Without a test there is no verdict, and the cells that were tested are either bold or worse.
    cells = cells[cells["bold"].astype(bool) | cells["worse"].astype(bool)]
    means = cells.pivot(index="dataset", columns="value", values="mean")
    means = means.reindex(columns=_MEASURES).dropna()
    if means.empty:
        return []
    is_worse = cells[cells["value"] == "minmin"].set_index("dataset")["worse"].astype(bool)
    minmin, meanmin = (context.shown(mean) for mean in means.mean())
    evidence = f"Its mean {context.scored_by.spoken} is {minmin}, and meanmin's is {meanmin}."
    return [("minmin fails on SIVAL", is_worse[ordered("dataset", means.index)], evidence)]


def _instances_are_shared(shares: pd.DataFrame) -> list[Claim]:
    if shares.empty:
        return []
    mean = {name: f"{share:.0f}%" for name, share in shares.mean().items()}
    return [
        (
            "By minmin, a picture's nearest bag shows another object",
            shares["minmin"] > 50,
            f"It does for {mean['minmin']} of pictures, and by meanmin for {mean['meanmin']}.",
        ),
        (
            "Pictures of different objects contain nearly the same instances",
            shares["near_copy"] > 50,
            f"{mean['near_copy']} of pictures have a near copy, and {mean['exact_copy']} an exact "
            "one.",
        ),
    ]


def _miles_leads(scores: pd.DataFrame, context: Context) -> list[Claim]:
    pairs = differences(scores.rename(columns={"value": SIZE}), "mind", "miles", context)
    if (leads := whole_curves(pairs, "lead")).empty:
        return []
    mean = signed(whole_curves(pairs, "difference").to_numpy().mean(), context)
    evidence = (
        f"MILES leads at {(leads > 0).to_numpy().sum()} of {leads.size} points, and the mean "
        f"difference is {mean}."
    )
    return [("MILES beats MInD along the whole learning curve", (leads > 0).all(axis=1), evidence)]


def _verdict(holds: pd.Series) -> str:
    if len(holds) == 1:
        return f"{'holds' if holds.all() else 'does not hold'} for the one object tested"
    count = "all" if holds.all() else f"{holds.sum() or 'none'} of the"
    return f"holds for {count} {len(holds)} objects"


_HEADINGS = {
    "minmin": "Another object, by minmin",
    "meanmin": "Another object, by meanmin",
    "chance": "Another object, by chance",
    "closest_pair": "Closest pair",
    "near_copy": "Near copy",
    "exact_copy": "Exact copy",
}


def _shares_table(shares: pd.DataFrame, context: Context) -> Table:
    rows = [
        ([context.title("dataset", str(name))], [TableEntry(fixed(row[k], 0)) for k in _HEADINGS])
        for name, row in shares.iterrows()
    ]
    notes = [
        "Another object: the percentage of pictures whose nearest bag shows another object.",
        "Closest pair: the least distance from a picture's instances to those of any other object, "
        "as a percentage of the usual distance between neighbouring instances within the picture. "
        "The table gives the median over the pictures.",
        "Near copy and exact copy: the percentage of pictures for which that is at most "
        f"{100 * _NEAR_COPY:g}%, a limit that we chose, and for which it is zero.",
        "The data does not mark the background, so it cannot show that a shared instance is "
        "background.",
    ]
    return Table(["Dataset"], [*_HEADINGS.values()], rows, notes)


def _draw(pictures: pd.DataFrame, context: Context) -> Figure:
    if pictures.empty:
        return style.message([NOTHING, *context.omissions()])
    objects = pictures.groupby("dataset", sort=False)
    figure, axes, columns = style.panel_grid(objects.ngroups, most=3, height=2.2)
    dot: dict[str, Any] = {"linestyle": "", "alpha": 0.7}
    looks = {name: measure_look(name) | dot for name in _MEASURES}
    limits = (0, 1.05 * pictures[_DISTANCES].replace(np.inf, np.nan).max(axis=None))
    for i, (ax, (name, own)) in enumerate(zip(axes, objects, strict=True)):
        ax.axline((0, 0), slope=1, **GUIDE)
        for measure, look in looks.items():
            ax.plot(own[f"{measure}_same"], own[f"{measure}_other"], **look, markersize=2.5)
        ax.set(xlim=limits, ylim=limits)
        ax.set_title(style.wrapped(context.title("dataset", str(name)), 80 // columns))
        ax.set_xlabel("Distance to the same object" if i + columns >= len(axes) else "")
        ax.set_ylabel("Distance to another object" if i % columns == 0 else "")
    style.add_legend(figure, looks)
    return figure
