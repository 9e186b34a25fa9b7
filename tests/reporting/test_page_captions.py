from synthetic_study import exported_study
from workflow_runner import Workdir

from bagspace.study.provenance.folder import ResultsFolder
from bagspace.study.provenance.summary import read_provenance


def test_snakemakes_report_has_the_pages_captions(tmp_path_factory, tmp_path):
    study, workdir = exported_study(tmp_path_factory.getbasetemp()), Workdir(tmp_path)
    workdir.config = read_provenance(study)["config"] | {"results": str(study)}
    ResultsFolder(study).claim(study.rglob("*"))  # No job has recorded these files.
    workdir.run("--report", "snakemake.html")
    report = (tmp_path / "snakemake.html").read_text(encoding="utf-8")
    page = (study / "report.html").read_text(encoding="utf-8")
    for words in ("Label noise", "The test labels stay as they are"):
        assert words in report
        assert words in page
    assert "Further experiments" in report
