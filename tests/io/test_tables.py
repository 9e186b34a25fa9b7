"""One table, as different programs and people save it."""

import bz2
import csv
import gzip
import io
import lzma
import subprocess
import sys

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from bagspace.io import read_bags

CLEAN = "bag,label,f1,f2\ncafé,1,0.5,-1200\ncafé,1,1.25,3\n007,0,2,4.5\n"
BAGS = [("café", 1, [[0.5, -1200], [1.25, 3]]), ("007", 0, [[2, 4.5]])]
ROWS = [
    ["bag", "label", "f1", "f2"],
    ["café", 1, 0.5, -1200],
    ["café", 1, 1.25, 3],
    ["007", 0, 2, 4.5],
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "grouped digits": GERMAN.replace("-1200", "-1.200,00"),
    "spaces and a true minus": GERMAN.replace("-1200", "−1\u202f200"),
    "quoted thousands": CLEAN.replace("-1200", '"-1,200.0"'),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   "),
    "space before a quote": CLEAN.replace(",", ", ")
    .replace("0.5", '"0.5"')
    .replace("-1200", '"-1,200.0"'),
    "one row with a trailing delimiter": CLEAN.replace("-1200", "-1200,"),
    "padded": CLEAN.replace(",", " , "),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("é,1,1", "e\u0301,1,1"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Results, batch 3\n\nName,Ann\n" + CLEAN,
    "padded title": "Results,,,\n" + CLEAN,
    "two rows of headings": "Ids,,Values,Values\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "comments": "# made today\n" + CLEAN.replace("007", "# next, another\n007"),
    "note below": CLEAN + "\nSource: the lab\n",
    "header repeated": CLEAN.replace("007", "bag,label,f1,f2\n007"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "no last newline": CLEAN.rstrip(),
    "case and order": "F1,Class,f2,Bag ID\n0.5,1,-1200,café\n1.25,1,3,café\n2,0,4.5,007\n",
    "scattered": "bag,label,f1,f2\ncafé,1,0.5,-1200\n007,0,2,4.5\ncafé,1,1.25,3\n",
    "label once": CLEAN.replace("café,1,1.25", "café,,1.25"),
    "r row names": "bag,label,f1,f2\n1,café,1,0.5,-1200\n2,café,1,1.25,3\n3,007,0,2,4.5\n",
    "gz": gzip.compress(CLEAN.encode()),
    "bz2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if change:
        change(sheet)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet_file(**columns):
    parquet.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("form", SAME)
@pytest.mark.parametrize("name", ["bags.csv", "bags.txt.gz"])
def test_same_bags_as_from_the_clean_file(read, contents, form, name):
    assert contents(read(SAME[form], name)) == BAGS


def test_clean_file_gives_no_notice(read, write):
    data = read(CLEAN)
    assert data.notices == ()
    assert data.columns == {"bag": ("bag",), "label": ("label",), "features": ("f1", "f2")}
    bags, y = read_bags(str(write(CLEAN)))
    assert (bags.feature_names.tolist(), y.tolist()) == (["f1", "f2"], [1, 0])


def test_reading_a_csv_imports_no_other_format_or_learner(write):
    code = "import sys, bagspace; bagspace.read_bags(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, write(CLEAN)], capture_output=True, text=True
    )
    watched = {"pyarrow", "scipy", "sklearn", "h5py", "openpyxl"}
    assert watched & set(done.stdout.split()) == {"pyarrow"}


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["007", "7", "1e3", "NA", "=1+1", "<b>", "a,b;c", 'q"', "#1", "bag"]),
            st.floats(allow_nan=False, allow_infinity=False),
        ),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from([",.", ",,", ";,", ";.", "\t.", "\t,"]),
)
def test_round_trip(read, contents, rows, dialect):
    delimiter, mark = dialect
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
    writer.writerows([("bag", "f1"), *((name, repr(x).replace(".", mark)) for name, x in rows)])
    expected = [(n, None, [[x] for name, x in rows if name == n]) for n in dict(rows)]
    assert contents(read(text.getvalue(), decimal=mark)) == expected


def test_numbers_have_the_bits_that_python_gives_them(read):
    rng = np.random.default_rng(0)
    digits, powers = rng.integers(10**17, 10**18, (2000, 2)), rng.integers(-340, 290, 2000)
    cells = [f"{a}.{b}e{power}" for (a, b), power in zip(digits, powers, strict=True)]
    cells += ["-0", "9007199254740993", "2.2250738585072011e-308", "2.4703282292062328e-324"]
    values = read("bag,f1\n" + "".join(f"a,{cell}\n" for cell in cells)).bags.instances
    assert values.tobytes() == np.array([float(cell) for cell in cells]).tobytes()


def test_rows_keep_their_order_and_numbers_among_what_is_skipped(read, refused):
    lines = [f"a,ok,{value}.5" for value in range(40)]
    lines[10] = 'a,"two\nlines",10.5'
    lines[20] += ","
    lines[30] = '# a comment,"on\ntwo lines"\n\nbag,remark,f1\n' + lines[30]
    text = "A title\nbag,remark,f1\n" + "\n".join(lines)
    assert read(text).bags[0].ravel().tolist() == [value + 0.5 for value in range(40)]
    for cell in ("5.5", "15.5", "20.5", "35.5"):
        row = text[: text.index(f",{cell}")].count("\n") + 1
        refused(text.replace(f",{cell}", ",x"), f"row {row}, column 'f1'")


def test_ids_stay_as_they_are(read):
    ids = ["007", "7", "1e3", "NA", "=1+1", "<b>", "a_b&c", "../x", "$(x)"]
    data = read("bag,f1\n" + "".join(f"{name},{i}.5\n" for i, name in enumerate(ids)))
    assert (data.bags.ids.tolist(), data.y, data.notices) == (ids, None, ())


@pytest.mark.parametrize("ids", [("a", "A"), ("1", "1.0"), ("1", "１"), ("a", "#N/A")])
def test_suspicious_ids_are_kept_with_a_notice(read, ids):
    data = read("bag,f1\n{},5\n{},6\n".format(*ids))
    assert tuple(data.bags.ids) == ids
    assert repr(ids[1]) in data.notices[0]


def test_table_without_a_header(read, refused, contents):
    body = CLEAN.partition("\n")[2]
    refused(body, "has no header.*bag=")
    data = read(body, bag=1, label="2")
    assert (contents(data), data.bags.feature_names) == (BAGS, None)


def test_windows_1252_is_read_with_a_notice(read):
    assert "read as Windows-1252" in read(CLEAN.encode("cp1252")).notices[0]
    assert read(CLEAN.encode("cp1252"), encoding="cp1252").notices == ()


def test_other_encoding(read):
    assert read("bag,f1\nмир,1\n".encode("cp1251"), encoding="cp1251").bags.ids[0] == "мир"


@pytest.mark.parametrize(
    ("text", "as_point", "as_comma"),
    [("bag\tf1\na\t1,234\nb\t5\n", 1234, 1.234), ("bag;f1\na;1.234\nb;5\n", 1.234, 1234)],
)
def test_doubtful_mark_needs_the_option(read, refused, text, as_point, as_comma):
    refused(text, r"row 2, column 'f1'.*decimal=")
    assert read(text, decimal=".").bags[0][0, 0] == as_point
    assert read(text, decimal=",").bags[0][0, 0] == as_comma


def test_semicolons_settle_a_doubtful_comma_with_a_notice(read):
    data = read("bag;f1\na;1,234\n")
    assert data.bags[0][0, 0] == 1.234
    assert "decimal=" in data.notices[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("bag,label,f1\n", "no rows of data"),
        ("bag,label\na,1\n", "has no numeric features"),
        (CLEAN[:-5], "row 4: this row has 3 cells, but the table has 4.*truncated"),
        (CLEAN + "00", "row 5: this row has 1 cell,"),
        (CLEAN.replace("1.25", "1,25"), "row 3: this row has 5 cells"),
        (CLEAN.replace("café,1,1", '"café,1,1'), "row 3: a quotation mark"),
        (CLEAN.replace("\nc", '\n"c', 1).replace("007", '007"'), "row 2: a quotation mark"),
        (CLEAN.replace("007", ""), "row 4, column 'bag': the bag id is empty"),
        (CLEAN + "Total,2,3.75,0\n", "row 5.*summary"),
        (CLEAN.replace("f2", "f1"), "several columns named 'f1'"),
        (GERMAN.replace("4,5", "4.5"), "row 4, column 'f2': '4.5' is not a number with"),
        (GERMAN.replace("-1200", "-1.200"), "row 2, column 'f2'.*decimal="),
        (gzip.compress(CLEAN.encode())[:-12], "truncated"),
        (CLEAN.encode("utf-16")[:-1], "truncated"),
        (CLEAN.encode("utf-16-be"), "with a byte-order mark.* give encoding="),
        (workbook(a=ROWS)[:900], "truncated"),
        (parquet_file(bag=["a"], f1=[1.0])[:-20], "truncated"),
        (bytes(range(256)), "not a text file"),
        (CLEAN.encode().replace("é,1,1".encode(), "é,1,1".encode("cp1252")), "mixes UTF-8"),
        (b"\xd0\xcf\x11\xe0 an old workbook", "Save it as plain .xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_faults_are_named(refused, content, message):
    refused(content, f"bags.csv.*{message}")


def test_missing_file(tmp_path, refused):
    refused(tmp_path / "nowhere.csv", "nowhere.csv does not exist")
    with pytest.raises(FileNotFoundError):
        read_bags(tmp_path / "nowhere.csv")


@pytest.mark.parametrize(
    "options",
    [{"decimal": ";"}, {"impute": "knn"}, {"format": "x"}, {"encoding": "x"}, {"bag": ["a", "b"]}],
)
def test_bad_option(refused, options):
    refused(CLEAN, f"^{next(iter(options))}=", **options)


def test_workbook(read, contents):
    offset = [["A title"], [], *([None, *row] for row in ROWS)]
    assert contents(read(workbook(notes=[["Read me"]], data=offset), "bags.xlsx")) == BAGS


def test_workbook_with_merged_cells_and_a_formatted_id(read, contents):
    def change(sheet):
        sheet.merge_cells("A2:A3")
        sheet["A4"], sheet["A4"].number_format = 7, "000"

    assert contents(read(workbook(change, data=ROWS), "bags.xlsx")) == BAGS


def test_workbook_tells_stored_numbers_from_typed_ones(read, refused):
    content = workbook(data=[["bag", "f1", "f2"], ["a", 1.234, "2.400"], ["a", "2,5", 7]])
    refused(content, "row 2, column 'f2'.*decimal=", "bags.xlsx")
    assert read(content, "bags.xlsx", decimal=",").bags[0].tolist() == [[1.234, 2400], [2.5, 7]]


def test_sheets(read, refused, contents, write):
    content = workbook(one=ROWS[:2], two=ROWS)
    refused(content, "'one', 'two'.*sheet=", "bags.xlsx")
    refused(content, "no sheet 'three'", "bags.xlsx", sheet="three")
    assert contents(read(content, "bags.xlsx", sheet="Two")) == BAGS
    bare = [[row[0], *row[2:]] for row in ROWS]
    path = write(workbook(rows=bare, labels=[row[:2] for row in ROWS]), "both.xlsx")
    assert contents(read(path, sheet="rows", label_table=path)) == BAGS


def test_parquet(read, refused, contents):
    columns = {name: list(values) for name, *values in zip(*ROWS, strict=True)}
    assert contents(read(parquet_file(**columns, __index_level_0__=[4, 9, 2]), "b.parquet")) == BAGS
    refused(parquet_file(bag=[1, 2], f1=[1, None]), "row 2, column 'f1': the cell is empty")


def test_parquet_embeddings_stay_float32(read, refused):
    lists = pa.array([[1, 2], [3, 4]], pa.list_(pa.float32()))
    bags = read(parquet_file(slide=[2**60 + 1, 2**60], embedding=lists)).bags
    assert bags.instances.dtype == np.float32
    assert bags.instances.tolist() == [[1, 2], [3, 4]]
    assert bags.ids.tolist() == [str(2**60 + 1), str(2**60)]
    refused(parquet_file(bag=[1, 2], e=[[1.0], [2.0, 3.0]]), "row 2, column 'e': .* 2 values")


def test_limits_refuse_before_parsing(refused, monkeypatch):
    large = gzip.compress(b"bag,f1\n" + b"a,x\n" * 300_000)
    monkeypatch.setenv("BAGSPACE_MEMORY_GB", "0.002")
    refused(large, "needs about.*Parquet")
    refused(parquet_file(bag=np.zeros(10**5), f1=np.zeros(10**5)), "needs about")
    monkeypatch.setattr("bagspace.io.limits.MAX_TEXT_BYTES", 10**5)
    refused(large, "more than the limit.*unpacked")
    monkeypatch.setattr("bagspace.io.limits.MAX_WORKBOOK_BYTES", 1000)
    refused(workbook(data=ROWS), "more than the limit.*unpacked")
