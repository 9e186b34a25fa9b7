import re

from bagspace import learners
from bagspace._files import project_file

PAGE = project_file("docs/learners.md").read_text(encoding="utf-8")


def test_the_examples_run():
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_every_export_is_described():
    assert [name for name in learners.__all__ if f"`{name}`" not in PAGE] == []
