import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bagspace.utils.text import decode

WESTERN = ["é", "Müller", "ÄÖÜ", "µg", "°C", "€", "m²", "São João", "“x”", "±5", "día", "a", "0.5"]
OTHER = ["мир", "中文", "αβ", "Łódź", "हिन्दी", "😀"]


def tables(words, ends=("\n", "\r\n", "\r")):
    rows = st.lists(st.lists(st.sampled_from(words), min_size=1, max_size=3), max_size=4)
    return st.builds(
        lambda rows, mark, end: end.join(mark.join(row) for row in [["bag", "f1"], *rows]),
        rows,
        st.sampled_from(",;\t"),
        st.sampled_from(ends),
    )


@settings(max_examples=150, derandomize=True)
@given(tables(WESTERN, ["\n", "\r\n"]))
def test_short_windows_files_read_exactly(text):
    assert decode(text.encode("cp1252"), "a.csv")[0] == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@settings(max_examples=50, derandomize=True)
@given(text=tables(WESTERN + OTHER))
def test_short_unicode_files_read_exactly(encoding, text):
    assert decode(text.encode(encoding), "a.csv")[0] == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_in_a_long_file(encoding):
    text = "a,0.5\n" * 5000 + "é,1\n" + "a,0.5\n" * 3001
    assert decode(text.encode(encoding), "a.csv")[0] == text


def test_excels_csv_for_the_mac_reads_exactly():
    assert decode("bag\rMüller\r".encode("macroman"), "a.csv") == ("bag\rMüller\r", "Mac Roman")


def test_given_encoding_is_taken():
    assert decode("мир".encode("cp1251"), "a.csv", "cp1251") == ("мир", "cp1251")
    assert decode("мир".encode("utf-16-be"), "a.csv", "utf-16-be")[0] == "мир"
    assert decode("é".encode("utf-8-sig"), "a.csv", "utf-8")[0] == "é"
    assert decode(b"", "a.csv")[0] == ""


@pytest.mark.parametrize(
    ("raw", "encoding", "message"),
    [
        (b"bag,f1\na\0,12\n\n", None, "not a text file"),
        ("bag\n".encode("utf-16")[:-1], None, "truncated"),
        ("bag\n".encode("utf-32"), None, "not a text file in UTF-8, UTF-16 with a byte-order"),
        ("bag\n".encode("utf-16-be"), None, "UTF-16 with a byte-order mark"),
        ("é\n".encode() + "é\n".encode("cp1252"), None, "mixes UTF-8"),
        ("é\n".encode("cp1252"), "utf-8", "not utf-8"),
    ],
)
def test_faults_name_the_origin(raw, encoding, message):
    with pytest.raises(ValueError, match=f"^a.csv .*{message}"):
        decode(raw, "a.csv", encoding)


def test_jobs_can_import_it_cheaply():
    code = "import sys, bagspace.utils.text, bagspace.io; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"ftfy", "numpy", "pyarrow"} & set(done.stdout.split())
