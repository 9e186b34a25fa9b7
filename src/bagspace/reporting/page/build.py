"""Putting the page together."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from bagspace.experiments import Output, declared_experiments
from bagspace.experiments.descriptions import SIZES
from bagspace.experiments.summary import SUMMARY
from bagspace.reporting.context import Context
from bagspace.reporting.markup import without_repeats
from bagspace.reporting.page.section import Captioned, Finding, Remarks, Section
from bagspace.utils.files import PathLike, write_text

# What the figures' small print wants on a screen.
_SCREEN_DPI = 125


@dataclass(frozen=True)
class _Picture:
    output: Output
    png: str
    width: int
    height: int


@dataclass(frozen=True)
class _Failure:
    """The folds of one method that ended in one way, with the commonest message."""

    method: str
    status: str
    count: int
    places: list[str]
    message: str
    other_messages: int


def write_page(
    folder: PathLike,
    sections: Mapping[str, Section],
    contexts: Mapping[str, Mapping[str, Any]],
    scores: pd.DataFrame,
    provenance: Mapping[str, Any],
    remarks: Mapping[str, Remarks] | None = None,
) -> None:
    """Write `report.html`, from each report's section and context and the figures in `folder`."""
    lead = next((part for part in sections.values() if part.opening), None)
    # One dataset's report says all that these would, and better.
    covered = (SUMMARY.name, SUMMARY.follows, SIZES.name) if lead else ()
    parts = [sections[n] for n in declared_experiments() if n in sections and n not in covered]
    each = {name: Context(**context) for name, context in contexts.items()}
    whole = max(each.values(), key=lambda context: len(context.titles))
    findings = [finding for part in parts for finding in part.findings]
    items = {key: item for part in parts for key, item in _items(Path(folder), part).items()}
    first = [items.pop(anchor) for part in parts for anchor in part.leading if anchor in items]
    if failed := int((scores["status"] != "ok").sum()):
        text = f"{failed:,} of {len(scores):,} folds did not finish."
        findings.insert(0, Finding("Failures", text, "failures"))
    by_title = [(whole.title("dataset", name), said) for name, said in (remarks or {}).items()]
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        without_repeats=without_repeats,
        datasets=list(whole.titles.values()),
        warnings=[(title, text) for title, said in by_title for text in said.warnings]
        + [("", text) for text in (lead.cautions if lead else ())],
        models=provenance.get("models", {}),
        notes=[(title, text) for title, said in by_title for text in said.notes],
        n_folds=len(scores),
        summary=next((part for part in parts if part.verdict), Section()),
        reproduced=next((part for part in parts if part.paper), Section()),
        findings=findings,
        first=first,
        tables=[item for item in items.values() if isinstance(item, Captioned)],
        lead=lead,
        results=[*map(_items(Path(folder), lead).get, lead.order)] if lead else [],
        figures=[item for item in items.values() if isinstance(item, _Picture)],
        failures=_failures(scores, whole),
        faults=list(dict.fromkeys(fault for part in sections.values() for fault in part.faults)),
        omissions=_omissions(whole, each),
        provenance=provenance,
        config=yaml.safe_dump(provenance["config"], sort_keys=False, allow_unicode=True),
    )
    write_text(Path(folder, "report.html"), page)


def _items(folder: Path, section: Section) -> dict[str, Captioned | _Picture]:
    """A section's tables and figures, by their anchors."""
    items: dict[str, Captioned | _Picture] = {f"table-{t.output.name}": t for t in section.tables}
    return items | {f"figure-{shown.name}": _picture(folder, shown) for shown in section.figures}


def _picture(folder: Path, output: Output) -> _Picture:
    path = folder / "figures" / f"{output.name}.png"
    with Image.open(path) as image:
        scale = _SCREEN_DPI / image.info["dpi"][0]
        width, height = (round(scale * side) for side in image.size)
    return _Picture(output, base64.b64encode(path.read_bytes()).decode(), width, height)


def _failures(scores: pd.DataFrame, context: Context) -> list[_Failure]:
    found = []
    failed = scores[scores["status"] != "ok"]
    for (method, status), folds in failed.groupby(["method", "status"], sort=False):
        messages = folds["message"].value_counts()
        places = [
            f"{experiment}: {', '.join(context.title('dataset', d) for d in names.unique())}"
            for experiment, names in folds.groupby("experiment", sort=False)["dataset"]
        ]
        title, commonest = context.title("method", method), messages.index[0]
        found.append(_Failure(title, status, len(folds), places, commonest, len(messages) - 1))
    return found


def _omissions(whole: Context, contexts: Mapping[str, Context]) -> list[str]:
    """Sentences on the datasets and pairs that the configuration leaves out."""
    sentences = replace(whole, excluded=(), published=()).omissions()
    for name, context in contexts.items():
        left_out = replace(context.about(name), skipped=(), published=()).omissions()
        sentences += [
            f"{sentence.removesuffix('.')} in the experiment “{name}”." for sentence in left_out
        ]
    return sentences
