"""The bags and the groups whose predictions were most wrong."""

import numpy as np
import pandas as pd

from bagspace.experiments import OfOneDataset, TableOutput
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.one_dataset.evidence import MethodFolds
from bagspace.reporting.one_dataset.subject import Subject, of_scored_methods
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT

_MOST_SHOWN = 10
_ERRORS = ["error_of_all", "error_of_best"]


@of_scored_methods
def add_errors(view: OfOneDataset, subject: Subject, report: Report) -> None:
    evidence, (of_bags, of_groups) = subject.evidence, view.tables
    each = pd.concat([_errors(subject, evidence.runs[m]) for m in subject.ranked], axis=1)
    known = {
        "bag": evidence.ids,
        "group": evidence.groups,
        "label": evidence.dataset.labels,
        "instances": evidence.dataset.bags.sizes,
    }
    bags = pd.DataFrame({name: values for name, values in known.items() if values is not None})
    errors = dict(zip(_ERRORS, (each.mean(axis=1), each.iloc[:, 0]), strict=True))
    surest_first = (
        _misplacement(subject).reindex(each.index).sort_values(ascending=False, kind="stable")
    )
    bags = _worst_first(bags.assign(**errors).loc[surest_first.index])
    titles = {"bag": "Bag", "group": "Group", "label": "Target", "instances": "Instances"}
    _add(report, of_bags, subject, bags, {k: v for k, v in titles.items() if k in bags})

    if evidence.group_numbers is None:
        report.add_nothing([of_groups], "No group has several bags.")
        return
    grouped = bags.groupby("group")
    groups = grouped[_ERRORS].mean().reset_index()
    groups.insert(1, "bags", grouped.size().to_numpy())
    _add(report, of_groups, subject, _worst_first(groups), {"group": "Group", "bags": "Bags"})


def _errors(subject: Subject, run: MethodFolds) -> pd.Series:
    """The mean error of each bag that was tested."""
    errors = np.concatenate([subject.evidence.target.errors(f.predictions) for f in run.folds])
    return pd.Series(errors).groupby(np.concatenate([fold.bags for fold in run.folds])).mean()


def _misplacement(subject: Subject) -> pd.Series:
    """How far the best method ranks each bag from its class. This orders bags with equal errors."""
    parts = []
    for fold in subject.best.folds:
        every = subject.evidence.target.per_class(fold.predictions).values()
        gaps = ((pd.Series(one.scores, fold.bags).rank(pct=True) - one.has).abs() for one in every)
        parts.append(sum(gaps, pd.Series(0.0, fold.bags)))
    return pd.concat(parts).groupby(level=0).mean()


def _worst_first(data: pd.DataFrame) -> pd.DataFrame:
    return data.sort_values(_ERRORS, ascending=False, kind="stable", ignore_index=True)


def _add(
    report: Report,
    output: TableOutput,
    subject: Subject,
    data: pd.DataFrame,
    titles: dict[str, str],
) -> None:
    target, wrong = subject.evidence.target, data[data[_ERRORS[0]] > 0]
    if "bags" in data:  # Groups of one bag are in the table of bags, and would crowd out the rest.
        wrong = wrong[wrong["bags"] > 1]
    form = "{:.0%}" if target.error_is_share else "{:.3g}"
    owners = ["all methods", subject.best_title][len(subject.ranked) == 1 :]
    rows = []
    for record in wrong.head(_MOST_SHOWN).to_dict("records"):
        name, *cells = (str(record[column]) or ABSENT for column in titles)
        errors = [record[column] for column in _ERRORS[-len(owners) :]]
        cells += [ABSENT if np.isnan(error) else form.format(error) for error in errors]
        rows.append(([name], [*map(TableEntry, cells)]))
    stub, *columns = titles.values()
    columns += [f"{target.error_title}: {owner}" for owner in owners]
    several = ", among those with several bags" if "bags" in data else ""
    notes = [] if subject.evidence.is_fixed else ["An error is the mean over all tests of a bag."]
    notes += [target.label_note] if target.label_note and "label" in titles else []
    if "label" in titles and target.per_class(subject.best.folds[0].predictions):
        notes.append("Among bags with the same error, the most misleading score comes first.")
    notes.append(f"The table shows the worst {len(rows)} of {len(data):,}{several}.")
    report.add_table(output, data, Table([stub], columns, rows, notes))
