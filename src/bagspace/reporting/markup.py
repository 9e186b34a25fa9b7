"""A table of text, and how it is written as Markdown and as LaTeX."""

import html
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

# What one float of an upright page holds at a size that can be read.
_MAX_COLUMNS = 7
_MAX_ROWS = 36
_MAX_COMPACT_COLUMNS = 22
# The letters in a line of a compact table's labels, and of its headings where they are level.
_LABEL_LENGTH, _HEADING_LENGTH = 15, 10
_LONGEST_WORD = 18
# The share of an article's page that a letter of a caption takes, and a letter of a note.
_CAPTION_LETTER, _NOTE_LETTER = 3.1e-4, 1.9e-4
# A class defines \thetable, so these lines do nothing in a document that inputs the file.
_ALONE = (
    "% Compile this file with pdflatex, or \\input it after \\usepackage{booktabs,graphicx}.\n"
    "\\ifdefined\\thetable\\else\\documentclass{article}\\usepackage{booktabs,graphicx}"
    "\\pagestyle{empty}\\def\\bagspacefinish{\\end{document}}\\begin{document}\\fi\n",
    "\\csname bagspacefinish\\endcsname\n",
)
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
    "’": "'",
    "√": r"$\surd$",
    "★": r"$\star$",
    "²": "$^2$",
    **{
        unicodedata.lookup(f"GREEK SMALL LETTER {name.upper()}"): f"$\\{name}$"
        for name in ("alpha", "beta", "gamma", "delta", "kappa", "mu", "rho", "sigma")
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

    Each row has labels, headed by `stubs`, and then entries, headed by `columns`. The rows whose
    positions are `marked` have bold labels. A table that `is_compact` has short entries, so that a
    page holds many columns.
    """

    stubs: Sequence[str]
    columns: Sequence[str]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    footer: Row | None = None
    caption: str = ""
    marked: Sequence[int] = ()
    is_compact: bool = False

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
        for place, (labels, entries) in enumerate(without_repeats(table.all_rows)):
            names = (TableEntry(label, bold=place in table.marked) for label in labels)
            lines.append([*map(_markdown_entry, [*names, *entries])])
        parts.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join([*parts, " ".join(map(_markdown, table.notes))]) + "\n"


def to_latex(table: Table, label: str) -> str:
    """One float, or several where the table is too wide or too long for a page."""
    most = _MAX_COMPACT_COLUMNS if table.is_compact else _MAX_COLUMNS
    bodies = [
        _tabular(table, rows, columns)
        for columns in _even_slices(len(table.columns), most)
        for rows in _even_slices(len(table.all_rows), _MAX_ROWS)
    ] or [""]
    notes = " ".join(map(_latex, table.notes))
    # With a star, a float spans both columns of a page that has two.
    kind, places, size = "table", "htbp", r"\footnotesize"
    if _is_crowded(table):
        kind, places, size = "table*", "tp", r"\scriptsize"
    floats = []
    for number, body in enumerate(bodies, start=1):
        # LaTeX numbers its tables itself.
        caption = _latex(re.sub(r"^Table \d+(, extended)?\. ", "", table.caption))
        part = f" Part {number} of {len(bodies)}." if len(bodies) > 1 else ""
        name = label if number == 1 else f"{label}-{number}"
        floats.append(
            f"\\begin{{{kind}}}[{places}]\n\\centering\n\\caption{{{caption}{part}}}\n"
            f"\\label{{tab:{name}}}\n\\smallskip\n{body}"
            f"\\par\\smallskip\n\\parbox{{\\linewidth}}{{{size} {notes}}}\n\\end{{{kind}}}\n"
        )
    start, end = _ALONE if table.is_compact else ("% Needs \\usepackage{booktabs,graphicx}\n", "")
    return start + "\n".join(floats) + end


def _is_crowded(table: Table) -> bool:
    return table.is_compact and len(table.columns) > _MAX_COLUMNS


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
    headings = [*map(_latex, table.stubs), *(_heading(table, name) for name in header)]
    lines = [r"\toprule", " & ".join(headings) + r" \\", r"\midrule"]
    for i, (labels, entries) in enumerate(without_repeats(rows)):
        if rows[i] is table.footer:
            lines.append(r"\midrule")
        elif i and (i % 5 == 0 if _is_crowded(table) else len(labels) > 1 and labels[0]):
            lines.append(r"\addlinespace")
        names = (_label(table, name, row_slice.start + i) for name in labels)
        lines.append(" & ".join([*names, *map(_latex_entry, entries[columns])]) + r" \\")
    body = "\n".join(lines)
    alignment = "l" * len(table.stubs) + ("l" if table.flush_left else "r") * len(header)
    size, gap = r"\small", 4.0
    if _is_crowded(table):
        # LaTeX's usual bold is wider than plain type, and would widen every column.
        size = r"\normalsize\renewcommand{\textbf}[1]{{\fontseries{b}\selectfont#1}}"
        size += r"\renewcommand{\arraystretch}{0.92}"
        gap, alignment = max(1.7, 4 - 0.3 * (len(header) - 10)), f"@{{}}{alignment}@{{}}"
    tabular = (
        f"\\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{{size}%\n"
        f"\\setlength{{\\tabcolsep}}{{{gap:.2g}pt}}%\n"
        f"\\begin{{tabular}}{{{alignment}}}\n{body}\n\\bottomrule\n\\end{{tabular}}}}"
    )
    if table.is_compact:  # The caption and the notes must fit on the same page.
        words = _CAPTION_LETTER * len(table.caption) + _NOTE_LETTER * len(" ".join(table.notes))
        most = f"{max(0.4, 0.96 - words):.2f}\\textheight"
        height = f"\\ifdim\\totalheight>{most}{most}\\else\\totalheight\\fi"
        tabular = f"\\resizebox*{{!}}{{{height}}}{{{tabular}}}"
    return tabular + "\n"


def _heading(table: Table, text: str) -> str:
    """In a compact table, a heading stands upright or is broken, so as not to widen its column."""
    if not table.is_compact:
        return _latex(text)
    if _is_crowded(table):
        upright = _stacked(text, 3 * _HEADING_LENGTH, "c", "l")
        return f"\\multicolumn{{1}}{{c}}{{\\rotatebox{{90}}{{{upright}}}}}"
    return _stacked(text, _HEADING_LENGTH, "b", "r")


def _label(table: Table, text: str, row: int) -> str:
    # A long name would shrink the whole of a crowded table.
    length = _LABEL_LENGTH if _is_crowded(table) else 2 * _LABEL_LENGTH
    label = _stacked(text, length, "t", "l") if table.is_compact else _latex(text)
    return f"\\textbf{{{label}}}" if row in table.marked else label


def _stacked(text: str, length: int, anchor: str, side: str) -> str:
    """Break a text into lines of about `length` letters. Only a very long word is cut."""
    longest = min(_LONGEST_WORD, max(map(len, text.split()), default=0))
    lines = [_latex(line) for line in textwrap.wrap(_one_line(text), max(length, longest))]
    if len(lines) < 2:
        return "".join(lines)
    body = r"\\".join(lines)
    return f"\\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{body}\\end{{tabular}}"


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
