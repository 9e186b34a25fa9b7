"""What `bagspace explain` prints of each bag."""

from typing import Any

from bagspace.io.errors import counted
from bagspace.models.explain import Explanation
from bagspace.models.marks import Marks
from bagspace.models.wording import reading_guide, signed
from bagspace.tasks.catalog import MULTILABEL
from bagspace.utils.console import first_few, say, show_table, tell

_MOST_PRINTED = 200
_SUMMARISED = "see below"


def show_explanations(found: list[Explanation], top: int) -> None:
    """Print each bag's `top` instances and prototypes, and how to read their values."""
    printed = found[:_MOST_PRINTED]
    rows = [_row(why, top) for why in printed]
    are_summarised = all(row["Instances"] == _SUMMARISED for row in rows)
    header = [name for name in rows[0] if name != "Instances" or not are_summarised]
    cells = ([row[name] for name in header] for row in rows)
    show_table(header, cells, right=[header.index("Score")])
    if len(found) > len(printed):
        say(f"... and {counted(len(found) - len(printed), 'more bag')}.")
    say()
    for sentence in reading_guide(found):
        say(sentence)
    _show_marks(printed, top)
    if seen := [why.bag for why in found if why.in_training]:
        tell(
            "warning",
            f"The model was trained on the instances of {counted(len(seen), 'bag')}, and "
            f"scores of training bags are optimistic: {first_few(seen)}",
        )


def _row(why: Explanation, top: int) -> dict[str, Any]:
    row = {"Bag": why.bag, "Predicted": why.label, "Score": f"{why.score:+.3f}"}
    if why.towards is None:
        row = {"Bag": why.bag, "Score": f"{why.score:.4g}"}
    if why.task == MULTILABEL.name:
        row["For"] = why.towards
    row["Instances"] = _instances(why, top)
    if len(why.prototype_ids):
        row["Prototypes"] = _drivers(
            why.prototype_ids, why.prototype_scores, why.top_prototypes(top)
        )
    if parts := why.covariate_scores:
        row["Covariates"] = _drivers(
            {name: name for name in parts},
            parts,
            sorted(parts, key=lambda name: -abs(parts[name]))[:top],
        )
    return row


def _instances(why: Explanation, top: int) -> str:
    if _has_names(why) and why.coords is None:
        return _SUMMARISED
    rows, highest = why.top_instances(top), why.instance_scores.argmax()
    text = _drivers(why.instance_ids, why.departures, rows)
    if highest in rows:
        return text
    # The lowest decided this bag, but the highest is what speaks most for the class.
    return f"{text}; highest: {_drivers(why.instance_ids, why.departures, [highest])}"


def _drivers(ids: Any, values: Any, chosen: Any) -> str:
    """List the `chosen` ids with their values, as in "c3 (+0.41), c1 (+0.12)"."""
    return ", ".join(f"{ids[index]} ({signed(values[index])})" for index in chosen)


def _show_marks(found: list[Explanation], top: int) -> None:
    rows = [_marks_row(why, why.marks, top) for why in found if why.marks and _has_names(why)]
    if not rows:
        return
    header = [name for name in rows[0] if any(row[name] for row in rows)]
    say()
    say("What sets each large bag's highest-scoring instances apart from its others:")
    show_table(header, ([row[name] for name in header] for row in rows))
    say()


def _has_names(why: Explanation) -> bool:
    """Whether any of a bag's marks has a name that a reader could know."""
    return bool(why.marks and (why.marks.annotations or why.has_feature_names))


def _marks_row(why: Explanation, marks: Marks, top: int) -> dict[str, str]:
    features = marks.features[:top] if why.has_feature_names else []
    return {
        "Bag": why.bag,
        "Top": f"{marks.n_top:,} of {len(why.instance_ids):,}",
        "Features (standard deviations)": ", ".join(
            f"{mark.name} ({mark.difference:+.1f})" for mark in features
        ),
        "Annotations (top vs others)": ", ".join(
            f"{mark.name}: {mark.value} ({100 * mark.top:.0f} % vs {100 * mark.others:.0f} %)"
            for mark in marks.annotations[:top]
        ),
    }
