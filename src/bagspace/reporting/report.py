"""A target's tables and figures, ready to be written, and its section of the page."""

from collections.abc import Callable, Collection, Iterable, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from bagspace.experiments import PICTURE_FORMATS, Output, TableOutput, View
from bagspace.reporting.context import Context
from bagspace.reporting.faults import forgive
from bagspace.reporting.markup import Table, to_latex, to_markdown
from bagspace.reporting.page.section import Captioned, Finding, Section
from bagspace.reporting.tables import NOTHING, write_data
from bagspace.utils.files import write_json, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class Report:
    """The tables, figures and JSON documents of one target, by name.

    A figure is kept as the function that draws it. `data` has the contents of the CSV files, by
    their path without a suffix, such as "tables/noise".
    """

    tables: dict[str, Table] = field(default_factory=dict)
    figures: dict[str, Callable[[], "Figure"]] = field(default_factory=dict)
    data: dict[str, tuple[pd.DataFrame, Context | None]] = field(default_factory=dict)
    documents: dict[str, Any] = field(default_factory=dict)
    section: Section = field(default_factory=Section)
    _drawn: dict[str, Output] = field(default_factory=dict)

    def add_table(
        self,
        output: TableOutput,
        data: pd.DataFrame,
        table: Table,
        context: Context | None = None,
        *,
        on_page: bool = True,
    ) -> None:
        """Add a table and its CSV file. Given a context, its notes say what the study skipped."""
        notes = list(table.notes if table.rows else [NOTHING])
        if context is not None:
            notes += context.omissions()
        table = replace(table, caption=output.heading or output.caption, notes=notes)
        self.tables[output.name], self.data[f"tables/{output.name}"] = table, (data, context)
        if on_page and table.rows:
            self.section.tables.append(Captioned(output, table))
            self.section.order.append(f"table-{output.name}")

    def add_figure(
        self,
        output: Output,
        draw: Callable[[], "Figure"],
        data: pd.DataFrame,
        context: Context | None = None,
        *,
        notes: Iterable[str] = (),
        on_page: bool = True,
    ) -> None:
        """Add a figure and the CSV file of what it shows. `draw` is called when it is written.

        The `notes` join the caption, and so does what the context's study skipped.
        """
        sentences = [output.caption, *notes, *(context.omissions() if context else ())]
        output = replace(output, caption=" ".join(sentences))
        self.figures[output.name], self.data[f"figures/{output.name}"] = draw, (data, context)
        self._drawn[output.name] = output
        if on_page:
            self.section.figures.append(output)
            self.section.order.append(f"figure-{output.name}")

    def add_nothing(self, outputs: Iterable[Output], why: str) -> None:
        """Add tables and figures that only say why they are empty, and keep them off the page."""
        data = pd.DataFrame({"note": [why]})
        for output in outputs:
            if isinstance(output, TableOutput):
                self.add_table(output, data, Table([], [], []))
                self.tables[output.name] = replace(self.tables[output.name], notes=[why])
            else:
                self.add_figure(output, partial(_message, why), data, on_page=False)

    def add_finding(self, table: Output, text: str) -> None:
        """Put a sentence about a table on the page, unless the text is empty."""
        if text:
            self.section.findings.append(Finding(table.title, text, f"table-{table.name}"))

    def attempt(self, view: View, render: Callable[[], None]) -> None:
        """Run a view's `render`. If it fails, the view's outputs show the error instead."""
        before = {name: copy(part) for name, part in vars(self).items()}
        before["section"] = deepcopy(self.section)
        try:
            render()
        except Exception as error:
            vars(self).update(before)
            self.section.faults.append(why := _fault([*view.tables, *view.figures], error))
            self.add_nothing([*view.tables, *view.figures], why)
            self.documents |= {name: {"note": why} for name in view.documents}
            for table in view.tables:
                self.section.tables.append(Captioned(table, self.tables[table.name]))
                self.section.order.append(f"table-{table.name}")
            self.section.figures += view.figures
            self.section.order += [f"figure-{figure.name}" for figure in view.figures]

    def only(self, stem: str) -> "Report":
        """Return the report of one table or figure, such as "tables/table2_point_set"."""
        return replace(
            self,
            tables={name: item for name, item in self.tables.items() if f"tables/{name}" == stem},
            figures={key: draw for key, draw in self.figures.items() if f"figures/{key}" == stem},
            data={name: item for name, item in self.data.items() if name == stem},
            documents={},
        )

    def write(
        self,
        folder: Path,
        style: Any = None,
        *,
        skip: Collection[str] = (),
        each: Callable[..., Iterable[str]] = map,
    ) -> None:
        """Write every file, except those of the tables and figures whose stems are in `skip`.

        `each` takes the place of `map` over the figures, and may draw them in other processes.
        """
        for stem, (data, context) in self.data.items():
            if stem not in skip:
                write_data(folder / stem, data, context)
        for name, table in self.tables.items():
            if f"tables/{name}" not in skip:
                write_text(folder / f"tables/{name}.md", to_markdown(table))
                write_text(folder / f"tables/{name}.tex", to_latex(table, name))
        for name, document in self.documents.items():
            write_json(folder / f"tables/{name}.json", document)
        wanted = [name for name in self.figures if f"figures/{name}" not in skip]
        self.section.faults += filter(None, each(partial(self._draw, folder, style), wanted))

    def _draw(self, folder: Path, style: Any, name: str) -> str:
        """Write a figure's files, and return a sentence if it failed."""
        from bagspace.utils import style as _style  # A report of tables needs no Matplotlib.

        paths = [folder / f"figures/{name}.{end}" for end in PICTURE_FORMATS]
        with _style.style(style):
            try:
                _style.save(self.figures[name](), *paths)
            except Exception as error:
                _style.save(_message(why := _fault([self._drawn[name]], error)), *paths)
                return why
        return ""


def _fault(outputs: Sequence[Output], error: Exception) -> str:
    """Return a sentence that says that these outputs failed."""
    forgive(error)
    titles = " and ".join(dict.fromkeys(f"“{output.title}”" for output in outputs))
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return f"{titles} could not be computed ({cause})."


def _message(text: str) -> "Figure":
    from bagspace.utils import style as _style

    return _style.message([text])
