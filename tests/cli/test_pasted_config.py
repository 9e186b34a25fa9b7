from pathlib import Path

import pytest

from bagspace.study.config import ConfigError, load_config


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  ", "\xa0\xa0", "line 8: there is a non-breaking space"),
        (": ", ":\xa0", "line 2: there is a non-breaking space"),
        ("# A study", "```yaml\n# A study", "line 1: .*Remove the lines of ```"),
        ("name: example", "name: “example”", "line 3: .*typographic quotes"),
    ],
)
def test_what_comes_with_text_from_a_web_page_is_named(old, new, message):
    Path("pasted.yaml").write_text(Path("config.yaml").read_text().replace(old, new), "utf-8")
    with pytest.raises(ConfigError, match=message):
        load_config(["pasted.yaml"])


def test_a_quoted_number_stays_text_with_a_warning():
    Path("quoted.yaml").write_text(
        Path("config.yaml").read_text().replace("minmin}", "emd, C: '2'}")
    )
    with pytest.warns(UserWarning, match="line 19: '2' is in quotes"):
        assert load_config(["quoted.yaml"])["methods"][-1]["params"]["C"] == "2"
