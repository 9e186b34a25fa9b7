"""The step that puts the targets' sections on one page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bagspace.reporting.page.build import write_page
from bagspace.reporting.page.section import Remarks, Section
from bagspace.reporting.scores import read_scores
from bagspace.study.provenance.summary import read_provenance
from bagspace.utils.files import read_typed


def assemble_page(
    folder: Path,
    sections: Sequence[str],
    contexts: Mapping[str, Mapping[str, Any]],
    scores: str,
    checks: Sequence[str] = (),
) -> None:
    """Write `report.html`.

    Each file of `sections` is named after its target. Each file of `checks` lies in a folder that
    is named after its dataset.
    """
    parts = {Path(file).stem: read_typed(file, Section) for file in sections}
    remarks = {Path(file).parent.name: read_typed(file, Remarks) for file in checks}
    write_page(folder, parts, contexts, read_scores(scores), read_provenance(folder), remarks)
