"""What one target contributes to the page, in a form that is kept between jobs."""

from dataclasses import dataclass, field

from bagspace.experiments import Output
from bagspace.reporting.markup import Table


@dataclass(frozen=True)
class Finding:
    """A few sentences, and the anchor of their evidence on the page."""

    title: str
    text: str
    anchor: str


@dataclass(frozen=True)
class Remarks:
    """What could mislead in a dataset, and the choices that were made in reading it."""

    warnings: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Captioned:
    """A table, with the declaration that gives its title and caption."""

    output: Output
    table: Table


@dataclass
class Section:
    """One target's part of the page.

    `verdict` (sentences) and `standings` (a table) open the page. `paper` and `differing` are the
    tables that compare the study with the MInD paper. `faults` has a sentence for each result that
    could not be computed. `leading` has the anchors of the tables and figures that stand first on
    the page, in the place of the standings.

    The report of one dataset also has an `opening`, and leads the page. `order` lists the anchors
    of its tables and figures, and `absences` explains those that it lacks. Its `standings` and
    `cautions` are printed on the console.
    """

    tables: list[Captioned] = field(default_factory=list)
    figures: list[Output] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    verdict: list[str] = field(default_factory=list)
    standings: Table | None = None
    paper: Captioned | None = None
    differing: Table | None = None
    opening: list[str] = field(default_factory=list)
    order: list[str] = field(default_factory=list)
    leading: list[str] = field(default_factory=list)
    absences: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
