"""The `bagspace` command. Each module holds one command, and imports what is heavy when it runs."""

from bagspace.cli._app import main

__all__ = ["main"]
