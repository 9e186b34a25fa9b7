"""How `compare` ends: with the ranking, its failures and the page's path."""

from pathlib import Path

from bagspace.utils.console import say, tell


def show_comparison(folder: Path) -> None:
    """Print the ranking, the failures and the page's path."""
    from bagspace.study.run.messages import SUMMARY_SECTION, read_failures, show_ranking

    show_ranking([folder / SUMMARY_SECTION])
    failures, is_any_ok = read_failures(folder)
    for text in failures:
        tell("warning", text)
    say(f"Report: {folder / 'report.html'}")
    if not is_any_ok:
        raise ValueError("Every fold failed")
