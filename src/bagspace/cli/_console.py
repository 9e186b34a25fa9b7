"""What the commands print with."""

from bagspace.utils.console import Advance, listed, plain, progress, say, show_table, tell

__all__ = ["Advance", "listed", "plain", "progress", "say", "show_table", "tell"]
