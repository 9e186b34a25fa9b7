"""The page as Chromium lays it out, for a user's dataset with awkward names in it."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from synthetic_scores import cell, grid, join
from synthetic_study import exported_study, finish, plan_of

TITLE = '<img src=x onerror="document.title=1"> **R&D** | [a](b) {{ 7*7 }}'
MESSAGE = "</pre><script>document.title=1</script> " + "long" * 100
# Phone, desktop, and A4 within its margins.
WIDTHS = {"phone": 360, "desktop": 1280, "print": 680}
FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)
MEASURE = """
onload = () => {
  const seen = {};
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument, all = (query) => [...page.querySelectorAll(query)];
    const overflows = (node) => node.scrollWidth > node.clientWidth + 1;
    seen[frame.name] = {
      text: page.body.innerText,
      headings: all("h2").map((node) => node.textContent),
      overflows: overflows(page.documentElement),
      scrolled: all(".scroll").filter(overflows).length,
      images: all("img").map((node) => node.naturalWidth),
      scripts: all("script").length,
      links: all("[src], [href]")
        .map((node) => node.getAttribute("src") ?? node.getAttribute("href"))
        .filter((to) => !to.startsWith("data:") && !page.getElementById(to.slice(1))),
      requests: frame.contentWindow.performance.getEntriesByType("resource").length,
    };
  }
  document.body.textContent = JSON.stringify(seen);
};
"""


def own_page(folder):
    (folder / "mine.csv").write_text("bag,label,x\n")
    methods = [f"a_method_with_a_long_name_{i}" for i in range(14)]
    plan = plan_of(
        results=str(folder),
        datasets=[{"name": "mine", "title": TITLE, "path": str(folder / "mine.csv")}],
        methods=["mind", *({"name": name, "method": "mind"} for name in methods)],
    )
    failed = cell([0.9] * 4 + ["error"], dataset="mine", message=MESSAGE)
    finish(plan, join(failed, grid("comparison", dataset=["mine"], method=methods)))
    return folder / "report.html"


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What each page measures at each width."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("chromium is not on PATH")
    folder = tmp_path_factory.mktemp("page")
    pages = {
        "own": own_page(folder),
        "study": exported_study(tmp_path_factory.getbasetemp()) / "report.html",
    }
    frames = []
    for name, path in pages.items():
        # The page must behave without its security policy, which would hide a fault.
        page = re.sub(r"<meta http-equiv[^>]*>", "", path.read_text(encoding="utf-8"))
        printed = page.replace("@media screen", "@media tty").replace("@media print", "@media all")
        for medium, width in WIDTHS.items():
            source = html.escape(printed if medium == "print" else page)
            frames.append(
                f'<iframe name="{name} {medium}" width={width} srcdoc="{source}"></iframe>'
            )
    harness = folder / "harness.html"
    harness.write_text(f"<meta charset=utf-8><script>{MEASURE}</script>{''.join(frames)}", "utf-8")
    command = [browser, *FLAGS, f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    dom = subprocess.run([*command, harness.as_uri()], capture_output=True, check=True, timeout=300)
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom.stdout.decode(), re.S)[1]))


def test_findings_come_first_and_only_a_benchmark_meets_the_paper(seen):
    order = [
        "Findings",
        "Tables",
        "Figures",
        "Against the paper",
        "Failures and skips",
        "Provenance",
    ]
    assert seen["study desktop"]["headings"] == order
    assert seen["own desktop"]["headings"] == [name for name in order if "paper" not in name]


def test_the_page_needs_no_other_file_and_its_links_and_figures_work(seen):
    for page in seen.values():
        assert (page["requests"], page["links"], page["scripts"]) == (0, [], 0)
        assert page["images"] and min(page["images"]) > 500


def test_a_users_text_stays_text(seen):
    text = seen["own desktop"]["text"]
    assert f"On {TITLE}, " in text
    assert f"\n{TITLE}\t" in text  # As the label of a table's row.
    assert MESSAGE in text


def test_failures_and_skips_are_named(seen):
    text = seen["study desktop"]["text"]
    assert "1 of 66 folds did not finish." in text
    assert "MILES: error in 1 fold (comparison: Musk1)" in text
    assert "leaves out APR on Elephant in the experiment “comparison”." in text
    assert "Nothing was skipped" in seen["own desktop"]["text"]


def test_only_tables_and_figures_scroll_sideways_and_none_in_print(seen):
    assert [name for name, page in seen.items() if page["overflows"]] == []
    assert seen["own phone"]["scrolled"] > 0
    assert seen["study desktop"]["scrolled"] == 0
    assert seen["own print"]["scrolled"] == seen["study print"]["scrolled"] == 0
