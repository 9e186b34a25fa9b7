"""The usual names of columns, and finding the columns that an option names."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from bagspace.io.errors import MissingColumnError, listed, quoted
from bagspace.io.input_table import InputTable
from bagspace.utils.messages import option

_ID = r"(_?(id|name|no|nr|num|number|idx|index))?"
_PERSON = rf"(patient|subject|case|donor|participant){_ID}"
# For each role, the patterns of its names, the most usual first. Two equally usual are ambiguous.
_USUAL = {
    "bag": [
        rf"bags?{_ID}|bag_?ids",
        rf"(molecule|mol|compound|slide|wsi|image|img|document|doc|recording){_ID}",
        rf"id|name|(sample|file){_ID}|{_PERSON}",
        r"smiles",
    ],
    "label": [
        r"(bag_?)?(labels?|class|target|y)|(label|class|target)_?\d+|class_?label",
        r"(?!instance_?label)(labels?_.+|.+_label)|class_?(id|name)|(is_)?(active|positive)"
        r"|activity|outcome|diagnosis|category",
    ],
    "instance": [
        rf"(instance|inst){_ID}",
        rf"(conformer|conformation|tile|patch|segment){_ID}|conf_?(id|name|no|num|idx)",
    ],
    "instance_label": [r"instance_?labels?"],
    # Bookkeeping that is never a measurement.
    "other": [
        rf"|unnamed(_\d+)?|idx|index|index_level_\d+|level_0|no|nr|(row|line|record){_ID}"
        rf"|.+_(id|idx)|(group|scaffold|batch|fold|split){_ID}"
    ],
}
_PATTERNS = {role: [re.compile(text) for text in texts] for role, texts in _USUAL.items()}
_CODE = r"(_?(id|name|no|nr|num|number|code|barcode|uu?id|key|identifier|submitter_id))?"
_SUBJECT = r"(patient|pt|subject|subj|case|donor|participant|individual|animal|mouse)"
_SUBJECT_ID = re.compile(
    rf"((meta|metadata|obs|sample|source|study)_)?{_SUBJECT}{_CODE}|pid|mrn|usubjid"
    rf"|.+_{_SUBJECT}_(id|no|nr|number|code|barcode|uu?id|identifier)"
)
_SCAFFOLD = re.compile(rf".*scaffold({_CODE}|_smiles)")
_GROUP = re.compile(rf"(.+_)?{_SUBJECT}{_CODE}|{_SUBJECT_ID.pattern}|.*scaffold(_.+)?")
_BATCH = re.compile(
    r"(.+_)?(batch|site|cent(er|re)|hospital|institution|lab|scanner|instrument|plate|run|study"
    rf"|cohort|source|provider|clinic|origin|tss){_CODE}"
)
_FOLD = re.compile(rf"(.+_|k|cv)?(folds?|splits?|partition){_CODE}(_?\d+)?")
_CLOCK = re.compile(r"(date_?)?time(_?(stamp|step|point|s|sec|secs|seconds|ms|us|min|minutes))?")
_METADATA = re.compile(
    r"(image_)?metadata_.+|(.+_)?(table|image|object)_?number|(cells|cytoplasm|nuclei)_parent_.+"
)
TRAIN, VALIDATION, TEST = "train", "validation", "test"
PARTS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev", "eval"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}


@lru_cache(maxsize=2**14)  # Each file of a folder has the same names.
def snake_case(name: str) -> str:
    """A name without its case and punctuation: "Bag ID" and "bagId" both give "bag_id"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=I[dD]$)", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", spaced.casefold()).strip("_")


def caseless(name: str) -> str:
    """A name without its case and spacing. Unlike `snake_case`, it tells logP+ from logP-."""
    return "_".join(name.casefold().split())


def name_rank(name: str, role: str) -> int | None:
    """How usual a name is for a role, 0 being most; None if it is not."""
    plain = snake_case(name)
    return next((i for i, usual in enumerate(_PATTERNS[role]) if usual.fullmatch(plain)), None)


def is_reserved(name: str) -> bool:
    """Whether the name says that a column is no feature."""
    plain = snake_case(name)
    return any(usual.fullmatch(plain) for patterns in _PATTERNS.values() for usual in patterns)


def only_ends_in_label(name: str) -> bool:
    """Whether a name is like disc_label or strat_label, which are often made from the target."""
    return name_rank(name, "label") == 1 and snake_case(name).endswith("_label")


def is_metadata(name: str) -> bool:
    """Whether CellProfiler and pycytominer use the name for a fact that is no measurement."""
    return bool(_METADATA.fullmatch(snake_case(name)))


def is_id(name: str) -> bool:
    """Whether the name is that of a column by which bags, patients or scaffolds are known."""
    return name_rank(name, "bag") is not None or is_group(name) or snake_case(name).endswith("_id")


def is_group(name: str) -> bool:
    """Whether bags that share a value of this column are likely to resemble each other."""
    return bool(_GROUP.fullmatch(snake_case(name)))


def is_person(name: str) -> bool:
    """Whether the name is so surely that of a patient's id that even numbers under it are ids."""
    return bool(_SUBJECT_ID.fullmatch(snake_case(name)))


def is_scaffold(name: str) -> bool:
    """Whether the column names a molecule's scaffold, and does not merely describe it."""
    return bool(_SCAFFOLD.fullmatch(snake_case(name)))


def is_batch(name: str) -> bool:
    """Whether the name says where or how a bag was measured."""
    return bool(_BATCH.fullmatch(snake_case(name)))


def is_clock(name: str) -> bool:
    """Whether the name is that of a column which says when an instance was recorded."""
    return bool(_CLOCK.fullmatch(snake_case(name)))


def is_fold(name: str) -> bool:
    return bool(_FOLD.fullmatch(snake_case(name)))


def is_bookkeeping(name: str) -> bool:
    """Whether the name is that of an id, an index or a fold. "group" may well be a class."""
    is_usual = (is_reserved(name) and snake_case(name) != "group") or is_id(name)
    return is_usual or is_fold(name)


def are_split_names(words: Iterable[str]) -> bool:
    """Whether the words are just "train" and others such as "val" and "test", or are empty."""
    found = {snake_case(word) for word in set(words)} - {""}
    return TRAIN in map(PARTS.get, found) and found <= PARTS.keys()


def usual_columns(names: Sequence[str], role: str, among: Iterable[int] | None = None) -> list[int]:
    """The columns with the most usual name for a role."""
    among = range(len(names)) if among is None else among
    ranks = {
        index: found for index in among if (found := name_rank(names[index], role)) is not None
    }
    best = min(ranks.values(), default=None)
    return [index for index, found in ranks.items() if found == best]


def same_names(names: Sequence[str], wanted: str) -> list[int]:
    """The columns with exactly that name or, failing that, with it spelt another way."""
    if exact := [index for index, name in enumerate(names) if name == wanted.strip()]:
        return exact
    plain = snake_case(wanted)
    return [index for index, name in enumerate(names) if plain and snake_case(name) == plain]


def find_one(table: InputTable, wanted: str, keyword: str) -> int:
    found = same_names(table.names, wanted)
    if not found:
        raise missing_column(table, table.names, wanted, keyword)
    if len(found) > 1:
        raise table.repeated_name(wanted)
    return found[0]


def find_many(
    table: InputTable, names: Sequence[str], wanted: Sequence[str], keyword: str
) -> list[int]:
    """The columns that names, patterns such as "f*", or lists such as "a,b" stand for."""
    exact: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        exact.setdefault(name, []).append(index)
    chosen = []
    for part in split_lists(wanted, exact):
        found = exact.get(part) or matching(names, part)
        if not found:
            raise missing_column(table, names, part, keyword)
        chosen += found
    return list(dict.fromkeys(chosen))


def split_lists(entries: Iterable[str], known: Container[str]) -> Iterator[str]:
    """Cut each entry at its commas, unless it is a `known` name as it stands."""
    for entry in entries:
        yield from [entry] if entry in known else filter(None, map(str.strip, entry.split(",")))


def listed_names(entries: Iterable[str] | None) -> list[str]:
    """Every name that an option's entries may mean: each entry whole, and cut at its commas."""
    return [name for entry in entries or () for name in (entry, *entry.split(","))]


def is_named_in(entries: Sequence[str] | None, name: str) -> bool:
    """Whether an option names a column in full, which a pattern such as * does not."""
    return any(
        word == name or ("*" not in word and snake_case(word) == snake_case(name))
        for word in listed_names(entries)
    )


def matching(names: Sequence[str], wanted: str) -> list[int]:
    """The columns that one name or pattern stands for."""
    if "*" not in wanted:
        return same_names(names, wanted)
    pattern = wanted.casefold().replace("[", "[[]")
    return [index for index, name in enumerate(names) if fnmatchcase(name.casefold(), pattern)]


def missing_column(
    table: InputTable, names: Sequence[str], wanted: str, keyword: str
) -> ValueError:
    """The error for a column that the option `keyword` names, and that is not among `names`."""
    text = f"{table.path} has no column {quoted(wanted)}, which " + option(keyword) + " names"
    if keyword == "splits":
        text += ", and there is no such file or folder of splits"
    text += f". Its columns are {listed(names, 20)}"
    if table.load and names is table.names:
        text += ". To add columns to a folder's bags, give a " + option("label_table")
    return MissingColumnError(text, keyword)
