"""A table of text, and how it is written as Markdown and as LaTeX."""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

# What one float of an upright page holds at a size that can be read.
_MAX_COLUMNS = 7
_MAX_ROWS = 36
_LATEX = {
    **{symbol: f"\\{symbol}" for symbol in "#$%&_{}"},
    # After a row's end these would be taken for its arguments.
    **{symbol: f"{{{symbol}}}" for symbol in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "†": r"$^\dagger$",
    "–": r"\textendash{}",
    "−": "$-$",
    "“": "``",
    "”": "''",
    "√": r"$\surd$",
    **{
        unicodedata.lookup(f"GREEK SMALL LETTER {name.upper()}"): f"$\\{name}$"
        for name in ("alpha", "beta", "gamma", "delta", "kappa", "mu", "sigma")
    },
}
_PDFLATEX_LETTERS = frozenset(
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĆćČčĚěĞğŁłŃńŐőŒœŘřŚśŞşŠšŰűŹźŻżŽž"
)


@dataclass(frozen=True)
class TableEntry:
    """The contents of one cell: our value, a `mark` in plain type, and the paper's value."""

    text: str
    bold: bool = False
    mark: str = ""
    paper: str = ""


Row = tuple[Sequence[str], Sequence[TableEntry]]


@dataclass(frozen=True)
class Table:
    """A table of plain text.

    Each row has labels, headed by `stubs`, and then entries, headed by `columns`.
    """

    stubs: Sequence[str]
    columns: Sequence[str]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    footer: Row | None = None
    caption: str = ""

    @property
    def flush_left(self) -> bool:
        """Whether to align left. Scores with errors are, since marks of any length follow them."""
        return any("±" in entry.text for _, entries in self.rows for entry in entries)

    @property
    def all_rows(self) -> list[Row]:
        return [*self.rows, *([self.footer] if self.footer else [])]

    def noting(self, *notes: str) -> "Table":
        """Return the table with further notes."""
        return replace(self, notes=[*self.notes, *notes])


def to_markdown(table: Table) -> str:
    """The caption, a pipe table and the notes."""
    parts = [_markdown(table.caption)]
    if table.rows:
        lines = [
            [_markdown(name) for name in (*table.stubs, *table.columns)],
            [":--"] * len(table.stubs)
            + [":--" if table.flush_left else "--:"] * len(table.columns),
        ]
        for labels, entries in without_repeats(table.all_rows):
            lines.append([*map(_markdown, labels), *map(_markdown_entry, entries)])
        parts.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join([*parts, " ".join(map(_markdown, table.notes))]) + "\n"


def to_latex(table: Table, label: str) -> str:
    """One float, or several where the table is too wide or too long for a page."""
    bodies = [
        _tabular(table, rows, columns)
        for columns in _even_slices(len(table.columns), _MAX_COLUMNS)
        for rows in _even_slices(len(table.all_rows), _MAX_ROWS)
    ] or [""]
    notes = " ".join(map(_latex, table.notes))
    floats = []
    for number, body in enumerate(bodies, start=1):
        # LaTeX numbers its tables itself.
        caption = _latex(re.sub(r"^Table \d+(, extended)?\. ", "", table.caption))
        part = f" Part {number} of {len(bodies)}." if len(bodies) > 1 else ""
        name = label if number == 1 else f"{label}-{number}"
        floats.append(
            f"\\begin{{table}}[htbp]\n\\centering\n\\caption{{{caption}{part}}}\n"
            f"\\label{{tab:{name}}}\n\\smallskip\n{body}"
            f"\\par\\smallskip\n\\parbox{{\\linewidth}}{{\\footnotesize {notes}}}\n\\end{{table}}\n"
        )
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\n".join(floats)


def _even_slices(count: int, most: int) -> list[slice]:
    parts = -(-count // most)
    return [slice(i * count // parts, (i + 1) * count // parts) for i in range(parts)]


def without_repeats(rows: Sequence[Row]) -> list[Row]:
    """Blank a row's first label where it repeats that of the row above."""
    shown: list[Row] = []
    above = None
    for labels, entries in rows:
        repeated = len(labels) > 1 and labels[0] == above
        shown.append((["" if repeated else labels[0], *labels[1:]], entries))
        above = labels[0]
    return shown


def _tabular(table: Table, row_slice: slice, columns: slice) -> str:
    rows, header = table.all_rows[row_slice], table.columns[columns]
    lines = [r"\toprule", " & ".join(map(_latex, (*table.stubs, *header))) + r" \\", r"\midrule"]
    for i, (labels, entries) in enumerate(without_repeats(rows)):
        if rows[i] is table.footer:
            lines.append(r"\midrule")
        elif i and len(labels) > 1 and labels[0]:
            lines.append(r"\addlinespace")
        lines.append(
            " & ".join([*map(_latex, labels), *map(_latex_entry, entries[columns])]) + r" \\"
        )
    body = "\n".join(lines)
    alignment = "l" * len(table.stubs) + ("l" if table.flush_left else "r") * len(header)
    return (
        "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{\\small%\n"
        "\\setlength{\\tabcolsep}{4pt}%\n"
        f"\\begin{{tabular}}{{{alignment}}}\n{body}\n"
        "\\bottomrule\n\\end{tabular}}\n"
    )


def _markdown_entry(entry: TableEntry) -> str:
    text = f"**{_markdown(entry.text)}**" if entry.bold else _markdown(entry.text)
    return text + entry.mark + (f" [{entry.paper}]" if entry.paper else "")


def _latex_entry(entry: TableEntry) -> str:
    text = _latex(entry.text).replace(r" $\pm$ ", r"\,$\pm$\,")
    paper = f" {{\\scriptsize[{_latex(entry.paper)}]}}" if entry.paper else ""
    return (f"\\textbf{{{text}}}" if entry.bold else text) + _latex(entry.mark) + paper


def _one_line(text: str) -> str:
    letters = unicodedata.normalize("NFC", text)
    return "".join(letter if letter.isprintable() else " " for letter in letters)


def _markdown(text: str) -> str:
    # Entities, unlike backslashes, keep HTML out in every dialect of Markdown.
    escaped = re.sub(r"([\\`*_\[\]|~$#])", r"\\\1", _one_line(text))
    return html.escape(escaped, quote=False)


def _latex(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", "".join(map(_latex_letter, _one_line(text))))


def _latex_letter(letter: str) -> str:
    if letter in _LATEX:
        return _LATEX[letter]
    if letter.isascii() or letter in _PDFLATEX_LETTERS:
        return letter
    # pdfLaTeX stops at a letter that it lacks, so it gets the code; XeLaTeX and LuaLaTeX set it.
    return f"\\ifdefined\\Umathchar {letter}\\else(U+{ord(letter):04X})\\fi{{}}"
