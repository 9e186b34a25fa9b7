import ast
import errno
import pickle
import re
from dataclasses import fields
from pathlib import Path

import pytest

import bagspace
from bagspace.io import Dataset, read_dataset
from bagspace.io.errors import reading
from bagspace.io.options import ReadOptions
from bagspace.io.read import read_quietly
from bagspace.utils.messages import for_command, option


@pytest.mark.parametrize(
    ("named", "in_python", "in_a_shell"),
    [
        (option("label_table"), "label_table=", "--label-table"),
        (option("label", False), "label=False", "--label none"),
        (option("keep", "matched"), "keep='matched'", "--keep matched"),
        (option("ignore", "$(a b)"), "ignore='$(a b)'", "--ignore '$(a b)'"),
        (option("max_instances", 1), "max_instances=1", "--max-instances 1"),
        (option("compensate", True), "compensate=True", "--compensate"),
        (option("compensate", False), "compensate=False", "--no-compensate"),
    ],
)
def test_an_option_has_two_spellings_and_other_text_has_one(named, in_python, in_a_shell):
    error = pickle.loads(pickle.dumps(ValueError("a/label=.csv: give " + named + ".")))
    assert str(error) == f"a/label=.csv: give {in_python}."
    assert for_command(error) == f"a/label=.csv: give {in_a_shell}."


def test_an_error_that_holds_another_message_keeps_the_options_of_both(tmp_path):
    (tmp_path / "a.csv").write_text("bag,label,f\na,x,1\nb,y,2\nc,unknown,3\n")
    with pytest.raises(ValueError, match=r"classes= names it.* keep='matched'") as caught:
        read_dataset(tmp_path / "a.csv")
    assert re.search("--classes names it.* --keep matched", for_command(caught.value))


def test_a_stored_notice_keeps_its_options(tmp_path):
    rows = (f"s{i},p{i // 2},{i % 2},{i * i % 7}.5\n" for i in range(20))
    (tmp_path / "a.csv").write_text("bag,patient,label,f\n" + "".join(rows))
    (dataset := read_quietly(tmp_path / "a.csv")).save(tmp_path / "a.npz")
    stored = Dataset.load(tmp_path / "a.npz")
    assert stored.notices == dataset.notices
    assert any(for_command(notice).endswith("give --group none") for notice in stored.notices)


def test_no_message_of_the_reader_spells_an_option_itself():
    spelt = re.compile(rf"\b({'|'.join(field.name for field in fields(ReadOptions))})=")
    files = list(Path(bagspace.__file__).parent.glob("io/**/*.py"))
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    assert texts
    assert [text for text in texts if spelt.search(text)] == []


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (BlockingIOError(), "is open in another program"),
        (MemoryError(), "The memory ran out"),
        (OSError(errno.ENOSPC, "No space left on device"), "cannot be read .No space left"),
        (OSError(errno.EACCES, "Permission denied"), "cannot be read .Permission denied"),
    ],
)
def test_a_fault_of_the_machine_is_not_blamed_on_the_file(tmp_path, error, cause):
    with pytest.raises(ValueError, match=f"^(?!.*damaged).*{cause}"), reading(tmp_path, "HDF5"):
        raise error
