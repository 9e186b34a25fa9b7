"""Errors and notes that name an option, which is `group=` in Python and `--group` in a shell."""

import shlex
from typing import Any, NamedTuple, Self

# The command has --compensate and --no-compensate. Other options are turned off by `none`.
_SWITCHES = ("compensate",)


class Option(NamedTuple):
    """An option that a message names, and perhaps a value to give it."""

    name: str
    value: str | int | None = None

    @property
    def keyword(self) -> str:
        return f"{self.name}={'' if self.value is None else repr(self.value)}"

    @property
    def flag(self) -> str:
        name = self.name.replace("_", "-")
        if self.value is None or self.value is True:
            return f"--{name}"
        if self.value is False:
            return f"--no-{name}" if name in _SWITCHES else f"--{name} none"
        return f"--{name} {shlex.quote(str(self.value))}"


class Message(str):
    """Text that keeps the options that it names among its `parts`. It reads as Python spells them.

    Join a message to other text with `+`. An f-string would make plain text of it.

    Examples
    --------
    >>> advice = "To treat them as unrelated, give " + option("group", False)
    >>> print(advice)
    To treat them as unrelated, give group=False
    >>> print(for_command(advice))
    To treat them as unrelated, give --group none
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *pieces: str | Option) -> Self:
        parts = tuple(part for piece in pieces for part in getattr(piece, "parts", [piece]))
        text = "".join(part.keyword if isinstance(part, Option) else part for part in parts)
        message = super().__new__(cls, text)
        message.parts = parts
        return message

    def __add__(self, other: str) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)


def option(name: str, value: str | int | None = None) -> Message:
    """The mention of an option, to be joined to the rest of a message with `+`."""
    return Message(Option(name, value))


def message_of(said: object) -> Message:
    """The text of an exception, a warning or a note, with the options that it names."""
    if isinstance(said, BaseException) and len(said.args) == 1:
        said = said.args[0] if isinstance(said.args[0], Message) else said
    return said if isinstance(said, Message) else Message(str(said))


def for_command(said: object) -> str:
    """The text of an exception, a warning or a note, with options as the command spells them."""
    parts = message_of(said).parts
    return "".join(part.flag if isinstance(part, Option) else part for part in parts)


def to_json(text: str) -> Any:
    """A message as a list of its parts, in which an option is a pair. Plain text stays as it is."""
    return text.parts if isinstance(text, Message) else text


def from_json(stored: Any) -> str:
    """Undo `to_json`."""
    if isinstance(stored, str):
        return stored
    return Message(*(part if isinstance(part, str) else Option(*part) for part in stored))
