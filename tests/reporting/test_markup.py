import shutil
import subprocess
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bagspace.reporting.markup import Table, TableEntry, to_latex, to_markdown

AWKWARD = ["=1+1", "<b>", "a_b&c", "$(x)", "[1]", "*x", r"\input{x}", "50% #1 ^~|", 'é数σ--"`\n']


@given(st.text("a<>&*_`|[]()\\~#$!;", min_size=1))
def test_markdown_shows_any_name_as_it_is(name):
    table = Table(["Dataset"], [name], [([name], [TableEntry("1")])], [name])
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(to_markdown(table))
    for tag in ("th", "td", "p"):
        assert f">{escape(name)}</{tag}>" in page


def test_a_large_table_is_split_and_loses_no_cell():
    rows = [([f"d{i}"], [TableEntry(f"c{i}x{j}y") for j in range(15)]) for i in range(40)]
    text = to_latex(Table(["Dataset"], [f"m{j}" for j in range(15)], rows, []), "t")
    assert text.count(r"\begin{table}") == 6
    assert all(text.count(cell.text) == 1 for _, cells in rows for cell in cells)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_with_any_name(tmp_path):
    cells = [TableEntry("95.0 ± 1.0", bold=True, mark="†", paper="93.4")] * len(AWKWARD)
    table = Table(["Dataset"], AWKWARD, [([name], cells) for name in AWKWARD], AWKWARD)
    body = to_latex(table, "a") + to_latex(Table([], [], [], ["Nothing."]), "b")
    (tmp_path / "a.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        f"\\begin{{document}}\n{body}\\end{{document}}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=batchmode", "a.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    log = (tmp_path / "a.log").read_text(errors="replace")
    assert done.returncode == 0, log[-1500:]
    assert "Overfull" not in log
