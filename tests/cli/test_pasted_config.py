from pathlib import Path

import pytest

from bagspace.study.config import load_config


def test_a_config_copied_from_a_web_page():
    text = Path("config.yaml").read_text().replace("  ", "\xa0\xa0").replace(": ", ":\xa0")
    Path("pasted.yaml").write_text(f"```yaml\n{text}```\n", encoding="utf-8")
    assert load_config(["pasted.yaml"]) == load_config(["config.yaml"])


def test_a_quoted_number_stays_text_with_a_warning():
    Path("quoted.yaml").write_text(
        Path("config.yaml").read_text().replace("minmin}", "emd, C: '2'}")
    )
    with pytest.warns(UserWarning, match="line 19: '2' is in quotes"):
        assert load_config(["quoted.yaml"])["methods"][-1]["params"]["C"] == "2"
