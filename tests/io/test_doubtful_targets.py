"""Labels and outcomes that would be misread: each is mended, or refused with its cause."""

import numpy as np
import pandas as pd
import pytest

from bagspace.io.in_memory import dataset_of

pytestmark = pytest.mark.filterwarnings("ignore::bagspace.io.ReadWarning")


def table(**columns):
    frame = pd.DataFrame(columns).rename(index="b{}".format)
    return frame.assign(f=np.random.default_rng(0).normal(size=len(frame))).to_csv(
        index_label="bag"
    )


@pytest.mark.parametrize("word", ["unknown", "Unknown", "equivocal", "n.d."])
def test_unknown_is_no_label(read, refused, word):
    text = table(label=["tumor", "normal"] * 5 + [word])
    refused(text, f"no label: 'b10'.*'{word}' is not a class unless classes=")
    assert read(text, keep="matched").left_out == {"no label": ("b10",)}
    assert read(text, classes=f"tumor,normal,{word}").y[-1] == word
    assert len(read(text, classes="tumor,normal").y) == 10


@pytest.mark.parametrize(
    ("usual", "rare"),
    [("tumor", "tumour"), ("normal", "nromal"), ("benign", "benigh"), ("non-tumor", "non tumor")],
)
def test_a_rare_misspelling_is_refused(read, refused, usual, rare):
    text = table(label=[usual, "other"] * 10 + [rare])
    refused(text, f"'{rare}' of 1 bag, such as 'b20'.* '{usual}', which 10 have")
    assert read(text, classes=[usual, "other", rare]).y[-1] == rare


@pytest.mark.parametrize(
    ("usual", "rare", "times"),
    [
        ("macro", "micro", 4),
        ("KIRC", "KIRP", 1),
        ("grade1", "grade2", 1),
        ("Stage II", "Stage III", 1),
        ("Luminal A", "Luminal B", 1),
        ("HER2+", "HER2-", 1),
        ("typical", "atypical", 1),
        ("active", "inactive", 1),
    ],
)
def test_classes_that_are_named_alike_are_classes(read, usual, rare, times):
    assert set(read(table(label=[usual] * 10 + [rare] * times)).y) == {usual, rare}


def test_dozens_of_whole_numbers_are_a_quantity(read):
    ages = 40 + np.arange(120) % 30
    data = read(table(age=ages), label="age")
    assert data.task == "regression" and "task='classification'" in data.notices[0]
    assert dataset_of(data.bags, ages, None, None, None).task == "regression"
    assert read(table(age=ages), label="age", task="classification").task == "classification"
    assert read(table(class_id=ages)).task == read(table(label=ages % 20)).task == "classification"


@pytest.mark.parametrize(
    ("option", "name"),
    [("event", "censorship"), ("event", "cens"), ("event", "is_alive"), ("censored", "OS_event")],
)
def test_a_flag_that_is_named_as_its_opposite_must_be_confirmed(read, refused, option, name):
    text, other = (
        table(months=[3, 5], **{name: [1, 0]}),
        "censored" if option == "event" else "event",
    )
    refused(text, f"give {other}='{name}'.*{option}='{name}=1'", time="months", **{option: name})
    confirmed = read(text, time="months", **{option: f"{name}=1"}).y["event"].tolist()
    assert confirmed == [option == "event", option != "event"]
    assert read(text, time="months", **{other: name}).y["event"].tolist() == confirmed[::-1]


@pytest.mark.parametrize("name", ["status", "uncensored", "not_censored"])
def test_names_that_do_not_say_censored(read, name):
    assert read(table(months=[3, 5], **{name: [1, 0]}), time="months", event=name).y["event"][0]


REGISTRY = table(
    vital_status=["Dead", "Alive"] * 3,
    days_to_death=[10, "'--", 30, "'--", 50, "'--"],
    days_to_follow_up=[5, 20, "'--", 40, 90, 60],
)


@pytest.mark.parametrize("keep", [None, "matched"])
def test_the_living_are_not_all_dropped(refused, keep):
    cause = "3 of the 3 bags without the event.*follow-up must lie in another column"
    refused(REGISTRY, cause, time="days_to_death", event="vital_status", keep=keep)


@pytest.mark.parametrize(
    "time", ["days_to_death,days_to_follow_up", ["days_to_follow_up", "days_to_death"]]
)
def test_time_takes_two_columns(read, time):
    data = read(REGISTRY, time=time, event="vital_status")
    assert (data.y["time"].tolist(), data.bags.n_features) == ([10, 20, 30, 40, 50, 60], 1)


def test_a_whole_class_is_not_dropped_unasked(read, refused):
    text = table(label=[*"abc"] * 3, patient=["p1", "p2", "", "p3", "p4", "", "p5", "p6", ""])
    options = {"group": "patient", "keep": "matched"}
    refused(text, "No bag of the class 'c' would be left, since 3 of them have no group", **options)
    assert len(read(text, classes="a,b", **options).y) == 6
