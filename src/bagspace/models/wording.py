"""What the numbers of an explanation mean, in words that hold for its task and its kind."""

from textwrap import fill

import numpy as np

from bagspace.models.explain import Explanation
from bagspace.models.marks import Floats, are_alike
from bagspace.tasks.catalog import MULTILABEL, REGRESSION, SURVIVAL
from bagspace.utils.style import shortened, wrapped

_LETTERS_PER_INCH = 13
_VALUES = {
    "contribution": "Contribution",
    "score": "Instance score",
    "alone": "Score as a bag of its own",
}


def heading(why: Explanation, inches: float) -> str:
    """The bag's name and its `verdict`, for a figure of this width."""
    name = short(why.bag, 70)
    if why.in_training:
        name = f"{short(why.bag, 30)} (in training, so its score is optimistic)"
    return f"{name}\n{wrapped(verdict(why), int(_LETTERS_PER_INCH * inches))}"


def sameness(values: Floats) -> str:
    """Say so if the instances hardly differ, which a scale fitted to the bag would hide."""
    if len(values) > 1 and are_alike(values):
        return f"Every instance has the value {values[0]:.3g}"
    is_narrow = 0 < np.ptp(values) < 0.01 * np.abs(values).max()
    return f"Instances differ by only {np.ptp(values):.2g}" if is_narrow else ""


def verdict(why: Explanation) -> str:
    """What was predicted, and how the bag's score bears on that."""
    score, towards = signed(why.score), short(why.towards)
    if why.task == REGRESSION.name:
        mean = f" (the training mean is {why.usual:.4g})" if why.usual else ""
        return f"predicted {why.score:.4g}{mean}"
    if why.task == SURVIVAL.name:
        return f"risk {score} (the higher, the sooner the event is expected)"
    predicted = f"predicted {short(why.label, 40) or 'no label'}"
    if why.task == MULTILABEL.name:
        return f"{predicted}, score for {towards} {score} (above 0 predicts it)"
    if why.threshold:
        return f"{predicted}, score {score} (above {signed(why.threshold)} predicts {towards})"
    if why.n_classes <= 2:
        return f"{predicted}, score {score} (above 0 speaks for {towards})"
    if why.label == why.towards:
        return f"{predicted}, score {score} (the highest of {why.n_classes} classes)"
    return f"{predicted}, not {towards}, whose score is {score}"


def value_label(why: Explanation) -> str:
    """Return the label for an axis of `departures`. Only a contribution's sign has a meaning."""
    name = _VALUES[why.kind] + (", beyond the mean" if why.usual else "")
    if why.kind == "contribution":
        sense = f"(above 0 raises {_raised(why)})"
    else:
        sense = f"(higher speaks more for {_favoured(why)})"
    return f"{name}\n{fill(sense, 37)}"


def reading_guide(found: list[Explanation]) -> list[str]:
    """Sentences that say how to read the scores and the instances' values of all these bags."""
    first = found[0]
    if first.towards is None:
        return _instance_guide(first, _favoured(first), _raised(first))
    towards = repr(first.towards)
    if any(why.towards != first.towards for why in found):
        towards = "the likeliest label" if first.task == MULTILABEL.name else "the predicted class"
    if first.task == MULTILABEL.name:
        scores = f"Scores are for {towards}, which is predicted where they are above 0."
    elif first.n_classes > 2:
        scores = (
            f"Scores are for {towards}. Of the {first.n_classes} classes, the one that scores "
            "highest is predicted, whatever the sign."
        )
    elif first.threshold:
        scores = f"A bag's score above the threshold of {first.threshold:.3g} predicts {towards}."
    else:
        scores = f"A bag's score above 0 speaks for {towards}."
    return [scores, *_instance_guide(first, towards, f"the score for {towards}")]


def _instance_guide(why: Explanation, favoured: str, raised: str) -> list[str]:
    ranking = f"The higher an instance's score, the more it speaks for {favoured}."
    sentences = {
        "contribution": [
            f"A contribution above 0 raises {raised}.",
            "The contributions of a bag's instances add up to its score.",
        ],
        "score": [ranking, "These scores are the method's own, and do not add up to the bag's."],
        "alone": [
            ranking,
            "This method does not score instances, so each is scored as a bag of its own.",
        ],
    }[why.kind]
    if why.usual:
        sentences.append(
            "Here and in the picture, the instances' values leave out the part that is due to the "
            f"training mean of {why.usual:.4g}."
        )
    return sentences


def _favoured(why: Explanation) -> str:
    return {REGRESSION.name: "a high value", SURVIVAL.name: "a high risk"}.get(
        why.task, short(why.towards)
    )


def _raised(why: Explanation) -> str:
    return {REGRESSION.name: "the prediction", SURVIVAL.name: "the risk"}.get(
        why.task, f"the score for {short(why.towards)}"
    )


def signed(value: float) -> str:
    """Format with a sign and two decimals. A small value gets two digits, to avoid "+0.00"."""
    return f"{value:+.2g}" if 0 < abs(value) < 0.1 else f"{value:+.2f}"


def short(name: object, length: int = 24) -> str:
    """Shorten an id or a label for a figure."""
    return shortened(str(name), length)
