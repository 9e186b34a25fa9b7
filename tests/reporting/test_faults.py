"""A result that cannot be computed costs its own place in the report, and no more."""

import pandas as pd
import pytest
from synthetic_scores import grid

from bagspace.experiments import declared_experiments
from bagspace.reporting.across_datasets import comparison
from bagspace.reporting.build import compose_report
from bagspace.reporting.one_dataset.survival import has_log_rank_variance
from bagspace.reporting.page.build import write_page
from bagspace.utils import style

SCORES = grid("comparison", dataset=["musk1", "musk2"], method=["mind", "miles"])
PROVENANCE = {
    "study": "s",
    "finished": "2020-01-01",
    "config": {},
    "seeds": {"study": 0},
    "datasets": {},
    "environments": {},
    **{"bagspace": "1", "commit": None, "dirty": None, "python": "3", "packages": {}, "blas": ""},
    "hardware": {"cpu": "", "system": "", "cores": 1, "memory_gb": 1},
}


def fail(error):
    def failing(*_, **__):
        raise error

    return failing


@pytest.fixture
def forgiving(monkeypatch):
    monkeypatch.delenv("BAGSPACE_STRICT")


def test_a_failed_view_says_so_in_its_files_and_on_the_page(forgiving, monkeypatch, tmp_path):
    monkeypatch.setattr(comparison, "add_rank_figure", fail(ZeroDivisionError("no variance")))
    report = compose_report("comparison", {}, scores=SCORES)
    report.write(tmp_path)
    assert all((tmp_path / file).exists() for file in declared_experiments()["comparison"].outputs)
    assert "ZeroDivisionError: no variance" in (tmp_path / "tables/table5_extended.md").read_text()
    assert not report.section.verdict, "Half of a failed view was kept"

    write_page(tmp_path, {"comparison": report.section}, {"comparison": {}}, SCORES, PROVENANCE)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for anchor in ("table-table5_extended", "failures"):
        assert "could not be computed" in page.split(f'id="{anchor}"')[1].split("</section>")[0]


def test_a_figure_that_cannot_be_drawn_spares_the_others(forgiving, monkeypatch, tmp_path):
    report, saved = compose_report("comparison", {}, scores=SCORES), {}
    monkeypatch.setattr(style, "save", lambda figure, *paths: saved.update({paths[0].stem: figure}))
    report.figures["critical_difference"] = fail(ValueError("singular"))
    report.write(tmp_path)
    assert "singular" in saved["critical_difference"].texts[0].get_text()
    assert saved["critical_difference_extended"].axes and len(report.section.faults) == 1


def test_neither_a_test_nor_a_full_disk_is_forgiven(monkeypatch):
    monkeypatch.setattr(comparison, "add_rank_figure", fail(KeyError("a bug")))
    with pytest.raises(KeyError):
        compose_report("comparison", {}, scores=SCORES)
    monkeypatch.delenv("BAGSPACE_STRICT")
    monkeypatch.setattr(comparison, "add_rank_figure", fail(OSError("No space left")))
    with pytest.raises(OSError, match="No space"):
        compose_report("comparison", {}, scores=SCORES)


@pytest.mark.parametrize(
    ("times", "events", "expected"),
    [
        ([1, 2, 3, 4], [0, 0, 0, 0], False),
        ([1, 2, 3, 4], [0, 0, 1, 1], False),  # The low half has left before the first event.
        ([1, 4, 2, 4], [0, 1, 0, 1], False),  # All who are at risk have the event at once.
        ([1, 4, 2, 4], [0, 1, 0, 0], True),
        ([1, 2, 3, 4], [1, 0, 0, 0], True),
    ],
)
def test_the_log_rank_test_needs_variance(times, events, expected):
    bags = pd.DataFrame({"time": times, "event": events, "risk": ["low", "low", "high", "high"]})
    assert has_log_rank_variance(bags) == expected
