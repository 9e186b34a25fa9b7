"""Settings of the site, which `make site` builds with Sphinx from the repository's Markdown."""

from pathlib import Path

import bagspace

project, release = "bagspace", bagspace.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "tools.site",
]

# The whole repository is the source, so that a link is the same there and on the site.
root_doc = "README"
include_patterns = ["*.md", "docs/**", "data/*/tables/*.md"]
exclude_patterns = [".*", "build", "cache", "results", "site"]
source_suffix = {".md": "markdown", ".rst": "restructuredtext"}
myst_heading_anchors = 4
smartquotes = False  # They would turn --out into a dash.

default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
# One list holds all the parameters, so that several of them can share an entry.
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

copybutton_exclude = ".linenos, .gp, .go"  # Prompts and output are not copied.

html_theme = "furo"
html_title = "bagspace"
html_static_path = ["_site"]
html_css_files = ["site.css"]
html_search_scorer = str(Path(__file__).with_name("_site") / "scorer.js")
html_copy_source = html_show_copyright = False
