import re

import pytest

from bagspace import learners
from bagspace.learners.catalog import builtin_methods
from bagspace.utils.files import project_file

PAGE = project_file("docs/explanation/learners.md").read_text(encoding="utf-8")


def test_the_examples_run():
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_every_export_is_described():
    families = {re.sub("(Regressor|Survival)$", "", name) for name in learners.__all__}
    assert [name for name in families if f"`{name}`" not in PAGE] == []


def test_the_table_of_methods_is_right():
    rows = [line.split("|")[1:-1] for line in PAGE.splitlines() if line.count("|") == 6][2:]
    table = {name.strip("` "): [cell.strip("` ") for cell in cells] for name, *cells in rows}
    assert table.keys() == builtin_methods().keys()
    for name, method in builtin_methods().items():
        class_name, *marks = table[name]
        assert method.estimator == f"bagspace.learners.{class_name}"
        model = getattr(learners, class_name)()
        facts = [bool(method.by_task), hasattr(model, "instance_scores"), model.needs_pos_label]
        assert [bool(mark) for mark in marks] == facts, name


@pytest.mark.parametrize("name", learners.__all__)
def test_a_docstring_describes_every_parameter(name):
    cls = getattr(learners, name)
    text = next(
        (base.__doc__ for base in cls.__mro__[:2] if "Parameters\n" in (base.__doc__ or "")), ""
    )
    entries = re.findall(r"^ *([\w, ]+?)(?: : .*)?$", text, re.MULTILINE)
    assert set(cls().get_params()) <= {word for entry in entries for word in entry.split(", ")}
