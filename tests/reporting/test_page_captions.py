from synthetic_study import exported_study
from workflow_runner import Workdir

from bagspace.reporting.catalog import REPORTS
from bagspace.reporting.page.caption import FOLDER, caption
from bagspace.study.provenance import read_provenance


def test_every_output_has_a_caption_and_every_caption_an_output():
    used = {
        caption(name).file for r in REPORTS.values() for name in r.outputs if "json" not in name
    }
    assert {file.stem for file in set(FOLDER.iterdir()) - used} == {
        "report",
        "unranked",
        "workflow",
    }


def test_snakemakes_report_has_the_pages_captions(tmp_path_factory, tmp_path):
    study, workdir = exported_study(tmp_path_factory.getbasetemp()), Workdir(tmp_path)
    workdir.config = read_provenance(study)["config"] | {"results": str(study)}
    workdir.run("--report", "snakemake.html")
    report = (tmp_path / "snakemake.html").read_text(encoding="utf-8")
    page = (study / "report.html").read_text(encoding="utf-8")
    for words in (caption("noise").title, "training labels is flipped"):
        assert words in report
        assert words in page
    assert "Further experiments" in report
