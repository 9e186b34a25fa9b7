"""The reference of the commands, from their help, and of the config, from its schema."""

import inspect
import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import typer

from bagspace.cli._app import app
from bagspace.cli._reading import _PANELS as READING_PANELS
from bagspace.experiments import declared_experiments
from bagspace.reporting.names import in_prose
from bagspace.study.schema import config_schema

Schema = Mapping[str, Any]


class _Option(NamedTuple):
    """An option or an argument. Two commands share one if all these fields are equal."""

    flag: str
    spelling: str
    meaning: str
    panel: str | None


def commands_block() -> str:
    """A section for each command, and then the options that several of them share."""
    program: Any = typer.main.get_command(app)
    options = {name: [*_options(command)] for name, command in program.commands.items()}
    # The command with the most options decides their order.
    longest_first = sorted(options.values(), key=len, reverse=True)
    counts = Counter(option for own in longest_first for option in own if option.flag)
    shared = [option for option, count in counts.items() if count > 1]
    reading = [option for option in shared if option.panel in READING_PANELS]
    others = [option for option in shared if option not in reading]

    summaries = ((f"[`{n}`](#{n})", c.help.partition("\n")[0]) for n, c in program.commands.items())
    parts = [_table("Command", summaries), *_paragraphs(program.help)[2:]]
    for name, command in program.commands.items():
        own = options[name]
        summary, *rest = _paragraphs(command.help)
        parts += [f"## {name}", summary, _fenced("text", _usage(name, command)), *rest]
        if alone := [option for option in own if option not in shared]:
            parts.append(_option_table(alone))
        parts += _also_takes(own, others, reading)
    parts += ["## Shared options", _option_table(others), "## Reading options"]
    parts.append(
        "These options say how to read the bags. [Input files](file-formats.md) describes the "
        "formats."
    )
    for panel in READING_PANELS:
        parts += [f"### {panel}", _option_table(o for o in reading if o.panel == panel)]
    return _joined(parts)


def _options(command: Any) -> Iterator[_Option]:
    for part in command.params:
        if part.hidden:
            continue
        is_option = part.param_type_name == "option"
        flags = " / ".join([*part.opts, *part.secondary_opts]) if is_option else ""
        meaning = _as_markdown(part.help)
        if part.secondary_opts and part.default is not None:
            meaning += (
                f" The default is `{(part.opts if part.default else part.secondary_opts)[0]}`."
            )
        elif part.default is not None and part.default is not False:
            meaning += f" The default is `{str(part.default).removesuffix('.0')}`."
        spelling = f"{flags} {part.metavar or ''}".strip()
        yield _Option(part.opts[0] if is_option else "", spelling, meaning, part.rich_help_panel)


def _usage(name: str, command: Any) -> str:
    words = ["bagspace", name]
    for part in command.params:
        if part.param_type_name == "argument":
            words.append(part.metavar if part.required else f"[{part.metavar}]")
        elif part.required:
            words += [part.opts[0], part.metavar]
    has_options = any(part.param_type_name == "option" for part in command.params)
    return " ".join([*words, "[OPTIONS]"] if has_options else words)


def _paragraphs(help_text: str) -> list[str]:
    """Turn a help text into Markdown. In it, a paragraph that starts with \\b is preformatted."""
    paragraphs = []
    for paragraph in inspect.cleandoc(help_text).split("\n\n"):
        if not paragraph.startswith("\b\n"):
            paragraphs.append(_as_markdown(" ".join(paragraph.split())))
            continue
        lines = paragraph.removeprefix("\b\n")
        opening, _, rest = lines.partition("\n")
        if opening.endswith(":"):
            paragraphs.append(_as_markdown(opening))
            lines = textwrap.dedent(rest)
        paragraphs.append(_fenced("sh" if lines.startswith("bagspace ") else "text", lines))
    return paragraphs


def _as_markdown(text: str) -> str:
    """Outside backticks, mark each flag as code, and escape what Markdown would act on."""
    pieces = text.split("`")
    escaped = (re.sub(r"[*<\\]", r"\\\g<0>", piece) for piece in pieces[::2])
    pieces[::2] = [re.sub(r"--[a-z][a-z-]*", r"`\g<0>`", piece) for piece in escaped]
    return "`".join(pieces)


def _also_takes(
    own: Sequence[_Option], others: Sequence[_Option], reading: Sequence[_Option]
) -> Iterator[str]:
    if taken := [option.flag for option in others if option in own]:
        yield f"It also takes the [shared options](#shared-options) {_listed(taken)}."
    taken = [option.flag for option in reading if option in own]
    lacking = [option.flag for option in reading if option not in own]
    if len(taken) > len(lacking):
        exceptions = f" except {_listed(lacking)}" if lacking else ""
        yield f"It takes all the [reading options](#reading-options){exceptions}."
    elif taken:
        yield f"It also takes the [reading options](#reading-options) {_listed(taken)}."


def _option_table(options: Iterable[_Option]) -> str:
    return _table("Option", ((f"`{option.spelling}`", option.meaning) for option in options))


def config_block() -> str:
    """The top-level keys, those of each kind of entry, and each experiment with its settings."""
    schema = config_schema()
    parts = ["## Top-level keys", _table("Key", _keys(schema))]
    for rule in schema["properties"].values():
        if _has_own_section(entry := rule.get("items", {})):
            parts += [f"## {entry['title']}", entry["description"], _table("Key", _keys(entry))]
    return _joined(parts)


def experiments_block() -> str:
    """The settings that most experiments share, and then a section for each experiment."""
    sections = config_schema()["properties"]["experiments"]["properties"]
    rows = {name: [*_keys(section)] for name, section in sections.items()}
    counts = Counter(row for own in rows.values() for row in own)
    shared = [row for row, count in counts.items() if count > len(rows) / 2]
    parts = [_table("Key", shared)]
    for name, section in sections.items():
        sentences = [section["description"]]
        if key := declared_experiments()[name].implied_by:
            sentences.append(f"It runs without a section if the study has `{key}`.")
        if lacking := [row[0].strip("`") for row in shared if row not in rows[name]]:
            sentences.append(f"It does not take {_listed(lacking).replace(' and ', ' or ')}.")
        parts += [f"### {name}", " ".join(sentences)]
        if own := [row for row in rows[name] if row not in shared]:
            parts.append(_table("Key", own))
    return _joined(parts)


def _has_own_section(entry: Schema) -> bool:
    return "properties" in entry and "title" in entry


def _keys(schema: Schema, prefix: str = "") -> Iterator[tuple[str, str]]:
    """A row for each key of a mapping, followed by rows for the keys within it."""
    for key, rule in schema.get("properties", {}).items():
        yield f"`{prefix}{key}`", _meaning(rule, is_required=key in schema.get("required", ()))
        inner = rule.get("items", rule)
        if key != "experiments" and not _has_own_section(inner):
            yield from _keys(inner, f"{prefix}{key}.")


def _meaning(rule: Schema, *, is_required: bool) -> str:
    sentences = [rule["description"]]
    default = rule.get("default")
    choices = [*map(_as_yaml, rule.get("items", rule).get("enum", ()))]
    is_explained = all(f"`{choice}`" in rule["description"] for choice in choices)
    if not is_explained and default != choices:
        sentences.append(f"The choices are {_listed(choices)}.")
    if default not in (None, [], {}):
        sentences.append(f"The default is `{_as_yaml(default)}`.")
    return " ".join(["Required.", *sentences] if is_required else sentences)


def _as_yaml(value: Any) -> str:
    return json.dumps(value).replace('"', "")


def _listed(names: Iterable[str]) -> str:
    return in_prose(f"`{name}`" for name in names)


def _table(heading: str, rows: Iterable[tuple[str, str]]) -> str:
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in rows)
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *(f"| {line} |" for line in lines)])


def _fenced(language: str, code: str) -> str:
    return f"```{language}\n{code}\n```"


def _joined(parts: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False)
    return "\n\n".join(part if "\n" in part else wrapper.fill(part) for part in parts)
