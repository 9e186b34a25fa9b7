"""The picture of explanations: a row per bag, with its instances, their marks and prototypes."""

from collections.abc import Sequence

from bagspace.models import _panels
from bagspace.models._explain import Explanation
from bagspace.models.wording import short, verdict
from bagspace.utils.files import PathLike
from bagspace.utils.style import WIDTH, add_notes, new_figure, save, style, wrapped

MOST_BAGS = 40
# The picture's width for one to four panels, in widths of a page.
_WIDTHS = {1: 0.8, 2: 1.2, 3: 1.5, 4: 1.9}
_LETTERS_PER_INCH = 13


def plot_explanations(explanations: Sequence[Explanation], path: PathLike) -> None:
    """Draw up to 40 bags, each on its own scale: a heat map where instances have coordinates.

    Of a bag with over 30 instances, it shows what sets the highest-scoring apart from the others.

    Parameters
    ----------
    explanations : list of Explanation
        From `explain_bags`.
    path : path
        Its suffix picks the format: .png, .pdf or .svg.
    """
    if not 0 < len(explanations) <= MOST_BAGS:
        raise ValueError(f"A picture holds 1 to {MOST_BAGS} bags, not {len(explanations)}")
    panels = [_panels.panels_of(why) for why in explanations]
    columns = [name for name in _panels.ORDER if any(name in of_bag for of_bag in panels)]
    height = 2.3 if explanations[0].coords is None else 2.9
    with style():
        figure = new_figure(WIDTH * _WIDTHS[len(columns)], height * len(explanations))
        rows = figure.subfigures(len(explanations), squeeze=False)[:, 0]
        for row, why, of_bag in zip(rows, explanations, panels, strict=True):
            row.suptitle(_title(why, figure.get_figwidth()), fontsize="large")
            for name, draw in of_bag.items():
                draw(row.add_subplot(1, len(columns), columns.index(name) + 1))
        if len(explanations) > 1:
            add_notes(figure, ["Each bag has its own scale: compare bags by the numbers."])
        save(figure, path)


def _title(why: Explanation, inches: float) -> str:
    name = short(why.bag, 70)
    if why.in_training:
        name = f"{short(why.bag, 30)} (in training, so its score is optimistic)"
    return f"{name}\n{wrapped(verdict(why), int(_LETTERS_PER_INCH * inches))}"
