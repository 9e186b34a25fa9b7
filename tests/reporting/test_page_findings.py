import numpy as np
import pytest
from synthetic_scores import cell, join

from bagspace.reporting.build import compose_report
from bagspace.reporting.ranking import rank_methods
from bagspace.tasks.catalog import CLASSIFICATION, METRICS, Metric

WOBBLE = np.array([0.01, -0.01, 0.02, -0.02, 0.0])


def section_of(*cells, key="comparison", **context):
    return compose_report(key, context, scores=join(*cells)).section


def said(section):
    return " ".join(section.verdict)


def on_datasets(count, **means):
    return [
        cell(mean + WOBBLE, method=method, dataset=f"d{i}")
        for i in range(count)
        for method, mean in means.items()
    ]


def test_one_dataset_tells_significant_and_insignificant_leads_apart():
    # A plain paired t-test would call APR worse, with t = 3.5 against a critical 2.78.
    section = section_of(
        cell([0.9] * 5),
        cell(0.895 + WOBBLE, method="miles"),
        cell(0.875 + WOBBLE, method="apr"),
        cell(0.6 + WOBBLE, method="minimax"),
        cell([1, 1, 1, 1, "timeout"], method="em_dd"),
    )
    assert section.verdict == [
        "On Musk1, MInD has the highest AUC: 90.0 ± 0.0 out of 100.",
        "The lead over MILES and APR is not significant.",
        "The lead over Minimax is significant.",
        "Musk1 has no complete result for EM-DD.",
    ]
    assert [(names[0], cells[1].text) for names, cells in section.standings.rows] == [
        ("MInD", "best"),
        ("MILES", "not clearly worse"),
        ("APR", "not clearly worse"),
        ("Minimax", "worse"),
        ("EM-DD", "1 of 5 folds failed"),
    ]


@pytest.mark.parametrize(("mean", "warns"), [(0.55, True), (0.8, False)])
def test_a_winner_near_chance_is_called_so(mean, warns):
    section = section_of(cell(mean + 5 * WOBBLE), cell(0.4 + WOBBLE, method="apr"))
    assert ("guessing" in said(section)) == warns


@pytest.mark.parametrize(("reference", "is_beaten"), [("mind", True), ("miles", False)])
def test_wilcoxons_sentence_tells_when_the_reference_is_the_one_that_loses(reference, is_beaten):
    text = said(section_of(*on_datasets(9, miles=0.9, mind=0.8, apr=0.6), reference=reference))
    assert "from every other method." in text
    assert ("MInD ranks below MILES." in text) == ("ranks below" in text) == is_beaten


@pytest.mark.parametrize(("dataset", "is_said"), [("musk1", True), ("d0", False)])
def test_the_verdict_says_when_automil_was_developed_on_the_data(dataset, is_said):
    cells = [cell(0.9 + WOBBLE, method=name, dataset=dataset) for name in ("auto", "mind")]
    assert ("which flatters it" in said(section_of(*cells))) == is_said


def test_one_test_set_claims_no_significance():
    text = said(section_of(cell([0.9]), cell([0.6], method="apr"), fixed_test=["musk1"]))
    assert "no test of significance" in text
    assert "is significant" not in text


def test_pooled_repeats_claim_no_significance():
    pooled = {"folds": 2, "pooled": True}
    best, other = np.repeat([0.9] * 5, 2), np.repeat(0.6 + WOBBLE, 2)
    text = said(section_of(cell(best, **pooled), cell(other, method="apr", **pooled)))
    assert "With pooled predictions there is no test of significance" in text


def test_a_tie_has_no_single_winner():
    text = said(section_of(cell([1.0] * 3), cell([1.0] * 3, method="apr")))
    assert "MInD and APR share the highest AUC" in text


def test_nothing_is_concluded_if_every_fold_failed():
    section = section_of(cell(["error"] * 3), cell(["crashed"] * 3, method="apr"))
    assert "nothing to compare" in said(section)


def test_few_datasets_show_no_difference():
    text = said(section_of(*on_datasets(2, mind=0.9, miles=0.8, apr=0.7)))
    assert "MInD has the best mean rank, 1.00" in text
    assert "does not show that the methods differ" in text
    assert "ahead" not in text


def test_many_datasets_separate_only_the_distant():
    # Over 8 datasets the critical difference of three methods is 1.17.
    section = section_of(*on_datasets(8, mind=0.9, miles=0.8, apr=0.7), published=["mind", "apr"])
    text = said(section)
    assert "puts the best ahead of only APR." in text
    assert "separates MInD from every other method." in text
    assert "Only MILES ★ ran here." in text
    assert "MILES is number 2 of 3" in text
    rows = [(names[0], *(c.text for c in cells)) for names, cells in section.standings.rows]
    assert rows[:2] == [
        ("MInD", "1.00", "90.0", "8 of 8"),
        ("MILES ★", "2.00", "80.0", "0 of 8"),
    ]


def test_an_experiment_is_averaged_where_every_option_finished():
    aucs = {
        "a": ([0.9] * 5, 0.6 + WOBBLE),
        "b": ([0.8] * 5, 0.795 + WOBBLE),
        "c": ([0.1] * 5, ["error"] * 5),
    }
    cells = [
        cell(values, experiment="miles_kernel", method="miles", dataset=name, value=kernel)
        for name, pair in aucs.items()
        for kernel, values in zip(("rbf", "linear"), pair, strict=True)
    ]
    text = section_of(*cells, key="miles_kernel").findings[-1].text
    assert text.startswith("The mean AUC on a and b is highest for RBF (85.0)")
    assert text.endswith("The lead is significant on 1 of the 2 datasets.")


def test_a_metric_brings_its_direction_its_scale_and_its_chance(monkeypatch):
    loss = Metric("loss", "Loss", "", "scores", False, scale=1, chance=0.7, bounds=(0, np.inf))
    monkeypatch.setitem(METRICS, "loss", loss)
    monkeypatch.setitem(vars(CLASSIFICATION), "metrics", (*CLASSIFICATION.metrics, loss))
    cells = [c.assign(loss=c["auc"]) for c in on_datasets(8, mind=0.9, miles=0.8, apr=0.7)]
    assert "APR has the best mean rank, 1.00" in said(section_of(*cells, metric="loss"))
    section = section_of(*cells[:3], metric="loss")
    assert section.verdict[0] == "On d0, APR has the lowest loss: 0.700 ± 0.007."
    assert "not clearly below the 0.7 that guessing gives" in said(section)
    assert [names[0] for names, _ in section.standings.rows] == ["APR", "MILES", "MInD"]


def test_a_table_without_a_significant_lead_has_no_finding():
    def findings(*means):
        cells = [
            cell(mean + np.roll(WOBBLE, i), experiment="sigma", value=i + 1)
            for i, mean in enumerate(means)
        ]
        return [finding.text for finding in section_of(*cells, key="sigma").findings]

    assert findings(0.9, 0.895, 0.89) == []
    assert findings(0.9, 0.895, 0.6)[0].endswith("The gap between those two is significant.")


def test_a_gap_is_counted_among_the_datasets_on_which_it_was_tested():
    means = {"d0": (0.9, 0.895, 0.6), "d1": (0.9, 0.901, 0.6)}
    cells = [
        cell(mean + np.roll(WOBBLE, i), experiment="sigma", value=i + 1, dataset=dataset)
        for dataset, row in means.items()
        for i, mean in enumerate(row)
    ]
    (finding,) = section_of(*cells, key="sigma").findings
    assert "The gap between those two is significant on the one dataset that" in finding.text


@pytest.mark.parametrize("own", [[], ["musk1"]])
def test_repeats_make_no_lead_significant(own):
    cells = cell([0.9] * 25, folds=5), cell(np.tile(0.88 + WOBBLE, 5), folds=5, method="apr")
    assert "The lead over APR is not significant." in said(section_of(*cells, own=own))
    assert not rank_methods(join(*cells))["worse"].any()
